//! JSON-RPC with one message a line, as in ACP, MCP and Codex.

use std::io::{BufRead, BufReader, Lines};
use std::path::Path;
use std::process::{ChildStdout, Command};

use deepcode_tests::{Process, Value, json};

pub(crate) struct Rpc {
    pub(crate) process: Process,
    lines: Lines<BufReader<ChildStdout>>,
    last_id: u64,
}

impl Rpc {
    pub(crate) fn spawn(command: &mut Command) -> Self {
        let (process, stdout) = Process::spawn_with_stdout(command);
        Self { process, lines: BufReader::new(stdout).lines(), last_id: 0 }
    }

    pub(crate) fn send(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.process.send(format!("{message}\n"));
    }

    pub(crate) fn receive(&mut self) -> Value {
        match self.lines.next() {
            Some(Ok(line)) => serde_json::from_str(&line).unwrap_or_default(),
            _ => panic!("the agent ended\n{}", self.process.printed()),
        }
    }

    pub(crate) fn request(&mut self, method: &str, params: Value) -> Value {
        self.request_watching(method, params, |_, _| ())
    }

    /// Shows `watch` the messages that come before the response.
    pub(crate) fn request_watching(
        &mut self,
        method: &str,
        params: Value,
        mut watch: impl FnMut(&Self, &Value),
    ) -> Value {
        self.last_id += 1;
        self.send(json!({"id": self.last_id, "method": method, "params": params}));
        loop {
            let mut message = self.receive();
            if message["id"] == self.last_id && message.get("method").is_none() {
                assert!(message.get("error").is_none(), "{method} failed: {message}");
                return message["result"].take();
            }
            watch(self, &message);
        }
    }
}

/// The last word that `--version` prints. The peers write to their home even for that.
pub(super) fn version(binary: &Path) -> String {
    let project = deepcode_tests::Project::unconnected();
    let printed = Process::spawn(project.command(binary).arg("--version")).finish().success();
    printed.stdout.split_whitespace().last().unwrap_or_default().to_owned()
}
