//! Runs one program so that nothing it starts outlives it, its time limit, or this server.

use std::io;
use std::time::Duration;

use deepcode_platform::processes::{self, PipeReader, Supervised};
use tokio::io::AsyncReadExt;
use tokio::process::Command;

/// How long the rest of a group has to tidy up, after a timeout has ended the shell.
const GRACE: Duration = Duration::from_millis(200);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    /// As in a shell, 128 and above stands for a signal.
    Exited(i32),
    TimedOut,
}

/// Hands standard output and error to `on_output`, in the order written. Dropping the future ends
/// the command.
pub(crate) async fn run(
    mut command: Command,
    timeout: Duration,
    on_output: impl FnMut(&[u8]),
) -> io::Result<Ending> {
    let (mut output, writer) = Tap::new(on_output)?;
    command.stdout(writer.try_clone()?).stderr(writer);
    let ending = tokio::select! {
        ending = supervise(command, timeout) => ending?,
        Err(error) = output.follow() => return Err(error),
    };
    output.drain().await?;
    Ok(ending)
}

/// Like [`run`], with standard error on its own.
pub(crate) async fn run_apart(
    mut command: Command,
    timeout: Duration,
    on_output: impl FnMut(&[u8]),
    on_error: impl FnMut(&[u8]),
) -> io::Result<Ending> {
    let ((mut output, stdout), (mut errors, stderr)) = (Tap::new(on_output)?, Tap::new(on_error)?);
    command.stdout(stdout).stderr(stderr);
    let ending = tokio::select! {
        ending = supervise(command, timeout) => ending?,
        Err(error) = output.follow() => return Err(error),
        Err(error) = errors.follow() => return Err(error),
    };
    output.drain().await?;
    errors.drain().await?;
    Ok(ending)
}

async fn supervise(mut command: Command, timeout: Duration) -> io::Result<Ending> {
    let mut running = Supervised::spawn(&mut command)?;
    let ending = match tokio::time::timeout(timeout, running.wait()).await {
        Ok(code) => Ending::Exited(code?),
        Err(_) => {
            running.stop();
            running.wait().await?;
            tokio::time::sleep(GRACE).await;
            Ending::TimedOut
        }
    };
    running.kill();
    Ok(ending)
}

/// The reading end of a command's output, and who takes it.
struct Tap<F>(PipeReader, F);

impl<F: FnMut(&[u8])> Tap<F> {
    fn new(take: F) -> io::Result<(Self, io::PipeWriter)> {
        let (reader, writer) = processes::pipe()?;
        Ok((Self(reader, take), writer))
    }

    /// The `Command` still holds the writing end, so the pipe never reports its end: a background
    /// process could hold it open anyway. Only the shell's exit counts.
    async fn follow(&mut self) -> io::Result<std::convert::Infallible> {
        let mut chunk = Vec::with_capacity(64 * 1024);
        loop {
            chunk.clear();
            self.0.read_buf(&mut chunk).await?;
            (self.1)(&chunk);
            // Under a flood of output, the time limit and a cancel still get their turn.
            tokio::task::yield_now().await;
        }
    }

    async fn drain(&mut self) -> io::Result<()> {
        (self.1)(&processes::rest_of(&mut self.0).await?);
        Ok(())
    }
}
