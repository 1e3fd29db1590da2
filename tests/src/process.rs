//! A child process whose output can be waited on, and which never outlives its test.

use std::io::{ErrorKind, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Arc, mpsc};
use std::thread;

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};

use crate::watched::Watched;

pub struct Process {
    child: Child,
    input: Option<mpsc::Sender<Vec<u8>>>,
    output: Arc<Watched<Output>>,
}

#[derive(Default)]
struct Output {
    stdout: Stream,
    stderr: Stream,
    exited: bool,
}

#[derive(Default)]
struct Stream {
    bytes: Vec<u8>,
    closed: bool,
}

/// How a process ended.
#[derive(Debug)]
pub struct Outcome {
    /// `None` when a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Process {
    /// Starts a command with all three streams piped.
    pub fn spawn(command: &mut Command) -> Self {
        let (process, stdout) = Self::spawn_with_stdout(command);
        process.output.update(|output| output.stdout.closed = false);
        collect(stdout, process.output.clone(), |output| &mut output.stdout);
        process
    }

    /// Like [`Process::spawn`], for a caller that reads standard output itself.
    pub fn spawn_with_stdout(command: &mut Command) -> (Self, ChildStdout) {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command
            .spawn()
            .unwrap_or_else(|error| panic!("cannot start {:?}: {error}", command.get_program()));
        let output = Arc::new(Watched::<Output>::default());
        output.update(|output| output.stdout.closed = true);
        collect(child.stderr.take().unwrap(), output.clone(), |output| &mut output.stderr);

        // A thread of its own writes, so that a full pipe never blocks the test.
        let (input, queue) = mpsc::channel::<Vec<u8>>();
        let mut stdin = child.stdin.take().unwrap();
        thread::spawn(move || queue.iter().try_for_each(|bytes| stdin.write_all(&bytes)));

        // The child is left unreaped, so its id stays ours to signal.
        let (pid, watcher) = (Pid::from_child(&child), output.clone());
        thread::spawn(move || {
            let _ = waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
            watcher.update(|output| output.exited = true);
        });

        let stdout = child.stdout.take().unwrap();
        (Self { child, input: Some(input), output }, stdout)
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Writes to standard input. A process that no longer reads gets nothing.
    pub fn send(&self, bytes: impl Into<Vec<u8>>) {
        let _ = self.input.as_ref().expect("standard input is closed").send(bytes.into());
    }

    pub fn close_input(&mut self) {
        self.input = None;
    }

    /// What Ctrl+C does.
    pub fn interrupt(&self) {
        kill_process(Pid::from_child(&self.child), Signal::INT).unwrap();
    }

    /// Ends the process with no chance to clean up, as a crash would.
    pub fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }

    /// Waits until standard output holds `part`, and returns all of it so far.
    #[track_caller]
    pub fn wait_for_stdout(&self, part: &str) -> String {
        let stdout = self.output.wait(|output| {
            let stdout = output.stdout.text();
            (stdout.contains(part) || output.stdout.closed).then_some(stdout)
        });
        match stdout {
            Some(stdout) if stdout.contains(part) => stdout,
            _ => panic!("{part:?} was never printed\n{}", self.printed()),
        }
    }

    /// Waits for a whole line of standard output that holds `part`.
    #[track_caller]
    pub fn wait_for_line(&self, part: &str) -> String {
        let found = self.output.wait(|Output { stdout, .. }| {
            let text = stdout.text();
            let mut lines = text.split_inclusive('\n');
            let line = lines.rfind(|line| line.ends_with('\n') && line.contains(part));
            (line.is_some() || stdout.closed).then(|| line.map(String::from))
        });
        found.flatten().unwrap_or_else(|| panic!("{part:?} was never printed\n{}", self.printed()))
    }

    /// Waits for the process to end by itself. Standard input stays as it is.
    #[track_caller]
    pub fn wait(&mut self) -> Outcome {
        let texts = self.output.wait(|Output { stdout, stderr, exited }| {
            (*exited && stdout.closed && stderr.closed).then(|| (stdout.text(), stderr.text()))
        });
        let Some((stdout, stderr)) = texts else {
            panic!("the process did not end\n{}", self.printed())
        };
        Outcome { code: self.child.wait().unwrap().code(), stdout, stderr }
    }

    /// Closes standard input and waits for the end.
    #[track_caller]
    pub fn finish(mut self) -> Outcome {
        self.close_input();
        self.wait()
    }

    /// Everything printed so far, for a failure message.
    pub fn printed(&self) -> String {
        let output = self.output.get();
        format!("stdout:\n{}\nstderr:\n{}", output.stdout.text(), output.stderr.text())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

impl Stream {
    fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }
}

fn collect(
    mut pipe: impl Read + Send + 'static,
    output: Arc<Watched<Output>>,
    stream: fn(&mut Output) -> &mut Stream,
) {
    thread::spawn(move || {
        let mut chunk = [0; 16 * 1024];
        loop {
            match pipe.read(&mut chunk) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Ok(0) | Err(_) => return output.update(|output| stream(output).closed = true),
                Ok(read) => output.update(|output| stream(output).bytes.extend(&chunk[..read])),
            }
        }
    });
}

impl Outcome {
    /// Asserts the exit code, and shows the output when it is another.
    #[track_caller]
    pub fn exited(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn success(self) -> Self {
        self.exited(0)
    }

    /// Standard output as one JSON value a line.
    #[track_caller]
    pub fn json_lines(&self) -> Vec<serde_json::Value> {
        let parse =
            |line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}"));
        self.stdout.lines().map(parse).collect()
    }
}
