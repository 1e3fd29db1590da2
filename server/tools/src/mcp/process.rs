//! A server's program, and what it prints besides its messages.

use std::process::Stdio;
use std::sync::Arc;

use deepcode_config::{Config, McpServer};
use deepcode_platform::names;
use deepcode_platform::processes::Group;
use parking_lot::Mutex;
use tokio::io::AsyncRead;
use tokio::process::{Child, ChildStdin, Command};
use tokio::task::JoinHandle;
use tokio_util::io::InspectReader;
use tokio_util::sync::CancellationToken;

use crate::shell::variables;

const KEPT_BYTES: usize = 4096;
const SHOWN_LINES: usize = 6;
/// A banner on standard output is common. This much between two messages is not one.
const MAX_NOISE: usize = 256 << 10;

/// Dropping it ends the program and all that it started.
pub(super) struct Process {
    /// Never waited for, so that its id stays that of the group.
    _child: Child,
    group: Group,
    printed: Arc<Mutex<Vec<u8>>>,
    errors: JoinHandle<()>,
}

impl Process {
    /// `lost` is cancelled if the program floods its output with other things than messages.
    pub(super) fn start(
        program: &str,
        settings: &McpServer,
        config: &Config,
        lost: CancellationToken,
    ) -> Result<(Self, (impl AsyncRead + Send + Unpin + use<>, ChildStdin)), String> {
        let expand = |path| config.environment.expand_tilde(path);
        let folder =
            config.project_root.join(settings.cwd.as_deref().map(expand).unwrap_or_default());
        let find = |name: &str| config.environment.find_program(name);
        let mut command = Command::new(names::startable(expand(program.as_ref()), find));
        command
            .args(&settings.args)
            .current_dir(&folder)
            .env_clear()
            .envs(variables::for_command(config))
            .envs(settings.env.iter().map(|(name, value)| (name, value.expose())))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let (mut child, group) = Group::spawn(&mut command).map_err(|error| {
            format!(
                "`{program}` cannot run in {}: {error}. Check its `command` and `cwd`.",
                folder.display()
            )
        })?;
        let (Some(input), Some(output), Some(errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three are piped")
        };
        let printed = Arc::<Mutex<Vec<u8>>>::default();
        let kept = printed.clone();
        let mut errors = InspectReader::new(errors, move |bytes| keep(&kept, bytes));
        let errors = tokio::spawn(async move {
            let _ = tokio::io::copy(&mut errors, &mut tokio::io::sink()).await;
        });
        let output = InspectReader::new(output, watch_for_noise(printed.clone(), lost));
        Ok((Self { _child: child, group, printed, errors }, (output, input)))
    }

    /// Ends the program, and gives the last lines that it printed as the end of a sentence.
    pub(super) async fn last_words(mut self) -> String {
        self.group.terminate();
        let _ = tokio::time::timeout(std::time::Duration::from_millis(200), &mut self.errors).await;
        let printed = self.printed.lock();
        let text = String::from_utf8_lossy(&printed);
        // A line that lost its start could show the end of a secret.
        let whole = text.lines().skip((printed.len() == KEPT_BYTES).into());
        let lines: Vec<_> = whole.filter(|line| !line.trim().is_empty()).collect();
        match &lines[lines.len().saturating_sub(SHOWN_LINES)..] {
            [] => String::new(),
            last => format!(" It printed:\n{}", anstream::adapter::strip_str(&last.join("\n"))),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.group.terminate();
        self.errors.abort();
    }
}

fn watch_for_noise(printed: Arc<Mutex<Vec<u8>>>, lost: CancellationToken) -> impl FnMut(&[u8]) {
    let (mut is_line_start, mut is_message, mut noise) = (true, false, 0);
    move |bytes| {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            if is_line_start {
                is_message = piece.starts_with(b"{");
            }
            is_line_start = piece.ends_with(b"\n");
            noise = if is_message { 0 } else { noise + piece.len() };
            if !is_message {
                keep(&printed, piece);
            }
        }
        if noise > MAX_NOISE {
            lost.cancel();
        }
    }
}

fn keep(printed: &Mutex<Vec<u8>>, bytes: &[u8]) {
    let mut printed = printed.lock();
    printed.extend(bytes);
    let excess = printed.len().saturating_sub(KEPT_BYTES);
    printed.drain(..excess);
}
