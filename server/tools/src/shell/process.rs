//! Runs one program so that nothing it starts outlives it, its time limit, or this server.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::process::Command;

/// Runs its arguments beside a watcher, which ends the process group when standard input closes.
/// Only this server holds the other end of that pipe, so it also closes when the server is killed.
/// `TERM` comes a second before `KILL` so that programs such as git can remove their lock files.
const SUPERVISOR: &str = r#"
exec 3<&0 </dev/null
(trap '' TERM; { read -r _ <&3; kill -TERM 0; sleep 1; kill -KILL 0; } >/dev/null 2>&1 &)
exec "$@" 3<&-
"#;

/// How long the rest of a group has to tidy up, after a timeout has ended the shell.
const GRACE: Duration = Duration::from_millis(200);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    /// As in a shell, 128 and above stands for a signal.
    Exited(i32),
    TimedOut,
}

/// A command for [`run`], to which the caller adds the program and its arguments.
pub(crate) fn supervised(directory: &Path) -> Command {
    supervised_by(SUPERVISOR, "sh", directory)
}

/// `name` is the script's `$0`.
pub(super) fn supervised_by(script: &str, name: &str, directory: &Path) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script, name]).current_dir(directory).env_clear();
    // A session of its own is also a process group, and has no terminal to ask for a password on.
    #[expect(unsafe_code)]
    // SAFETY: one system call, which neither allocates nor locks.
    unsafe {
        command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?));
    }
    command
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
        ending = supervise(&mut command, timeout) => ending?,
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
        ending = supervise(&mut command, timeout) => ending?,
        Err(error) = output.follow() => return Err(error),
        Err(error) = errors.follow() => return Err(error),
    };
    output.drain().await?;
    errors.drain().await?;
    Ok(ending)
}

async fn supervise(command: &mut Command, timeout: Duration) -> io::Result<Ending> {
    let mut child = command.stdin(Stdio::piped()).spawn()?;
    let group = child.id().and_then(|id| Pid::from_raw(id.cast_signed()));
    let mut lifeline = child.stdin.take();
    let ending = match tokio::time::timeout(timeout, child.wait()).await {
        Ok(status) => {
            let status = status?;
            Ending::Exited(status.code().unwrap_or(128 + status.signal().unwrap_or(0)))
        }
        Err(_) => {
            lifeline.take();
            child.wait().await?;
            tokio::time::sleep(GRACE).await;
            Ending::TimedOut
        }
    };
    if let Some(group) = group {
        // While the watcher lives, the group's id cannot have gone to another process.
        let _ = rustix::process::kill_process_group(group, Signal::KILL);
    }
    Ok(ending)
}

/// The reading end of a command's output, and who takes it.
struct Tap<F>(pipe::Receiver, F);

impl<F: FnMut(&[u8])> Tap<F> {
    fn new(take: F) -> io::Result<(Self, io::PipeWriter)> {
        let (reader, writer) = io::pipe()?;
        Ok((Self(pipe::Receiver::from_owned_fd(reader.into())?, take), writer))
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

    /// Just what is there now: a process that left the group may go on writing for ever.
    async fn drain(&mut self) -> io::Result<()> {
        let (left, mut chunk) = (rustix::io::ioctl_fionread(&self.0)?, Vec::new());
        (&mut self.0).take(left).read_to_end(&mut chunk).await?;
        (self.1)(&chunk);
        Ok(())
    }
}
