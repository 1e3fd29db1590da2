//! The server's side of the engine's process, which holds it to its time.

use std::io;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde::Serialize;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio_util::sync::CancellationToken;

use super::Report;
use crate::ToolError;

/// The argument that makes our own binary the engine.
pub const ENGINE_COMMAND: &str = "code-engine";

/// For one call or result, which would otherwise move a memory bomb into the server.
const MAX_REPORT_MB: u64 = 32;

/// Dropping it ends the program.
pub(super) struct Process {
    _child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    limit: Duration,
    /// The time that calls and questions take is not the program's.
    computed: Duration,
}

impl Process {
    pub(super) fn start(limit: Duration) -> Result<Self, ToolError> {
        let spawn = |binary| {
            let mut command = Command::new(binary);
            command.arg(ENGINE_COMMAND).env_clear().kill_on_drop(true);
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()
        };
        let mut child = own_binary()
            .and_then(spawn)
            .map_err(|error| ToolError(format!("The program could not be started: {error}.")))?;
        let input = child.stdin.take().expect("it is piped");
        let output = BufReader::new(child.stdout.take().expect("it is piped"));
        Ok(Self { _child: child, input, output, limit, computed: Duration::ZERO })
    }

    /// Lets the program run until it has something to say.
    pub(super) async fn exchange(
        &mut self,
        message: &impl Serialize,
        cancel: &CancellationToken,
    ) -> Result<Report, ToolError> {
        let (started, left) = (Instant::now(), self.limit.saturating_sub(self.computed));
        let line = format!("{}\n", serde_json::json!(message));
        let report = cancel.run_until_cancelled(tokio::time::timeout(left, self.ask(line))).await;
        self.computed += started.elapsed();
        let fault = match report {
            Some(Ok(Ok(report))) => return Ok(report),
            Some(Ok(Err(error))) if error.kind() == io::ErrorKind::FileTooLarge => {
                format!(
                    "The program gave over {MAX_REPORT_MB} MB in one call or result. Give less."
                )
            }
            Some(Ok(Err(_))) => "The program crashed its engine. Use less memory or depth.".into(),
            Some(Err(_)) => format!(
                "The program was ended after computing for {} s. Look for an endless loop, or raise `timeout`.",
                self.limit.as_secs_f64()
            ),
            None => "The turn was cancelled during this program.".into(),
        };
        Err(ToolError(fault))
    }

    async fn ask(&mut self, line: String) -> io::Result<Report> {
        self.input.write_all(line.as_bytes()).await?;
        self.input.flush().await?;
        let (mut output, mut answer) = ((&mut self.output).take(MAX_REPORT_MB << 20), Vec::new());
        output.read_until(b'\n', &mut answer).await?;
        if output.limit() == 0 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        Ok(serde_json::from_slice(&answer)?)
    }
}

fn own_binary() -> io::Result<PathBuf> {
    // This link outlasts an upgrade that replaces the file of a running server.
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}
