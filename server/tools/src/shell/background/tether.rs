//! The system's side of a background command: its pipes, and a watcher that ends all of it.

use std::hash::{BuildHasher, RandomState};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;
use std::{fs, io};

use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::process::{Child, Command};
use tokio_util::sync::CancellationToken;

use crate::shell::process;

/// As for any command, a watcher ends the process group when standard input closes. The command's
/// own input arrives in the place of standard error. `$0` is the [`Mark`].
const SUPERVISOR: &str = r#"
exec 3<&0 <&2 2>&1
end() { kill "$1" $(grep -lxzF "$0" /proc/[0-9]*/environ | cut -d/ -f3) 0; }
(trap '' TERM; exec >/dev/null 2>&1; { read -r _ <&3; end -TERM; sleep 1; end -KILL; } &)
export "$0"
exec "$@" 3<&-
"#;

/// A little more than the watcher takes to get to `KILL`.
const LAST_WORDS: Duration = Duration::from_secs(2);

pub(super) type Input = pipe::Sender;

/// A variable that a command hands down. Servers often start their workers in process groups of
/// their own, and on Linux this finds them all the same.
pub(super) struct Mark(String);

impl Mark {
    pub(super) fn new() -> Self {
        Self(format!("DEEPCODE_BACKGROUND={}", RandomState::new().hash_one(())))
    }

    /// A command for [`Tether::spawn`], to which the caller adds the program and its arguments.
    pub(super) fn supervised(&self, directory: &Path) -> Command {
        process::supervised_by(SUPERVISOR, &self.0, directory)
    }

    /// The files that the marked processes hold open for writing.
    pub(super) fn written_files(&self) -> Vec<PathBuf> {
        let inside = |folder| fs::read_dir(folder).into_iter().flatten().flatten();
        let is_marked = |process: &PathBuf| {
            let variables = fs::read(process.join("environ")).unwrap_or_default();
            variables.split(|byte| *byte == 0).any(|variable| variable == self.0.as_bytes())
        };
        (inside(PathBuf::from("/proc")).map(|process| process.path()).filter(is_marked))
            .flat_map(|process| inside(process.join("fd")))
            .filter(|link| link.metadata().is_ok_and(|it| it.permissions().mode() & 0o200 != 0))
            .flat_map(|link| fs::read_link(link.path()))
            .collect()
    }
}

/// A running command. Dropping it ends the command.
pub(super) struct Tether {
    child: Child,
    output: pipe::Receiver,
}

impl Tether {
    pub(super) fn spawn(mut command: Command) -> io::Result<(Self, Input)> {
        let ((output, its_output), (its_input, input)) = (io::pipe()?, io::pipe()?);
        let child = command.stdin(Stdio::piped()).stdout(its_output).stderr(its_input).spawn()?;
        let output = pipe::Receiver::from_owned_fd(output.into())?;
        Ok((Self { child, output }, Input::from_owned_fd(input.into())?))
    }

    /// Hands on the output until the shell exits or `stop` fires, and gives the exit code.
    pub(super) async fn follow(
        mut self,
        stop: &CancellationToken,
        mut on_output: impl FnMut(&[u8]),
    ) -> i32 {
        let (lifeline, closed) = (self.child.stdin.take(), CancellationToken::new());
        let relay = async {
            let mut chunk = Vec::with_capacity(64 * 1024);
            while self.output.read_buf(&mut chunk).await.is_ok_and(|length| length > 0) {
                on_output(&chunk);
                chunk.clear();
                tokio::task::yield_now().await;
            }
            closed.cancel();
            std::future::pending().await
        };
        let end = async {
            stop.run_until_cancelled(self.child.wait()).await;
            drop(lifeline);
            // Once nothing holds the pipe, the ports are free for the next start.
            let gone = futures::future::join(self.child.wait(), closed.cancelled());
            if tokio::time::timeout(LAST_WORDS, gone).await.is_err() {
                let _ = self.child.start_kill();
            }
            self.child.wait().await
        };
        let status = tokio::select! { status = end => status, never = relay => never };
        status.map_or(-1, |it| it.code().unwrap_or(128 + it.signal().unwrap_or(0)))
    }
}
