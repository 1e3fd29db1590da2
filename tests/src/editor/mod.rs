//! A strict fake editor: the connection to `deepcode lsp`, and the buffers.
//!
//! A thread answers the server's requests as they come, so a test only plays the user.

mod apply;
mod buffer;
mod builder;
mod plain;
mod session;
mod state;

use std::io::{self, BufRead, BufReader};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;

use serde_json::{Value, json};

use self::buffer::Buffer;
pub use self::buffer::{Encoding, range};
pub use self::builder::{EditorBuilder, Quirk};
pub use self::session::{Session, Turn};
use self::state::State;
use crate::watched::{Watched, report_faults};
use crate::{Outcome, Process, project};

/// Kills the server when dropped, and then fails the test if the server broke the protocol.
///
/// Paths are relative to the project. A file is opened when its buffer is first needed.
pub struct Editor {
    root: PathBuf,
    state: Arc<Watched<State>>,
    /// The result of `initialize`.
    pub initialized: Value,
}

impl Editor {
    fn connect(builder: &EditorBuilder) -> Self {
        let EditorBuilder { project, capabilities, quirks, .. } = builder;
        let (server, stdout) =
            Process::spawn_with_stdout(project.command(project.binary()).arg("lsp"));
        let state = State {
            server,
            capabilities: capabilities.clone(),
            quirks: quirks.clone(),
            encoding: Encoding::Utf16,
            buffers: Default::default(),
            received: Vec::new(),
            responses: Default::default(),
            last_id: 0,
            held: None,
            late: None,
            button: None,
            is_reading: true,
            disconnected: false,
            faults: Vec::new(),
        };
        let state = Arc::new(Watched::new(state));
        let listener = state.clone();
        thread::spawn(move || listen(BufReader::new(stdout), &listener));
        Self { root: project.root().to_owned(), state, initialized: Value::Null }
    }

    #[track_caller]
    fn start(builder: EditorBuilder) -> Self {
        let mut editor = Self::connect(&builder);
        let uri = |path: &PathBuf| editor.state.get().uri(path);
        let folder = |path| json!({"uri": uri(path), "name": "folder"});
        let params = json!({
            "processId": std::process::id(),
            "clientInfo": {"name": builder.name},
            "rootUri": uri(&editor.root),
            "workspaceFolders": builder.folders.iter().map(folder).collect::<Vec<_>>(),
            "capabilities": builder.capabilities,
        });
        editor.initialized = editor.request("initialize", params);
        let chosen = &editor.initialized["capabilities"]["positionEncoding"];
        if let Some(encoding) = Encoding::ALL.into_iter().find(|it| chosen == it.name()) {
            editor.state.get().encoding = encoding;
        }
        editor.notify("initialized", json!({}));
        editor
    }

    // Buffers.

    pub fn uri(&self, path: &str) -> String {
        self.state.get().uri(&self.path(path))
    }

    pub fn open(&self, path: &str) {
        self.buffer(path, |_| ());
    }

    /// Closes a buffer and drops its unsaved text.
    #[track_caller]
    pub fn close(&self, path: &str) {
        self.state.get().close(&self.path(path)).expect("the file is not open");
    }

    pub fn save(&self, path: &str) {
        self.state.get().save(&self.path(path));
    }

    pub fn is_open(&self, path: &str) -> bool {
        self.state.get().buffers.contains_key(&self.path(path))
    }

    pub fn is_unsaved(&self, path: &str) -> bool {
        self.buffer(path, |buffer| buffer.unsaved)
    }

    pub fn text(&self, path: &str) -> String {
        self.buffer(path, |buffer| buffer.text.clone())
    }

    #[track_caller]
    pub fn wait_for_text(&self, path: &str, text: &str) {
        let file = self.path(path);
        self.wait(&format!("{path} to hold {text:?}"), |state| {
            state.buffers.get(&file).filter(|buffer| buffer.text == text).map(|_| ())
        });
    }

    /// Types `new` over the one place that holds `old`. Only what differs counts as typed, so
    /// `replace(path, "a\n", "a\nb\n")` is an insertion.
    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        let bytes = self.buffer(path, |buffer| buffer.find(old));
        let head = shared_length(old.chars(), new.chars());
        let tail = shared_length(old[head..].chars().rev(), new[head..].chars().rev());
        self.splice(path, bytes.start + head..bytes.end - tail, &new[head..new.len() - tail]);
    }

    /// Types `text` over these bytes of the buffer.
    pub fn splice(&self, path: &str, bytes: Range<usize>, text: &str) {
        self.state.get().change(&self.path(path), vec![(bytes, text.to_owned())]);
    }

    /// The LSP range of the one place that holds `part`.
    #[track_caller]
    pub fn range_of(&self, path: &str, part: &str) -> Value {
        self.buffer(path, |buffer| buffer.range(buffer.find(part)))
    }

    /// The text in an LSP range.
    #[track_caller]
    pub fn slice(&self, path: &str, range: &Value) -> String {
        self.buffer(path, |buffer| buffer.text[buffer.bytes(range).unwrap()].to_owned())
    }

    /// Applies a WorkspaceEdit as if the server had sent it.
    pub fn apply(&self, edit: &Value) -> Result<(), String> {
        self.state.get().apply(edit)
    }

    // The wire.

    pub fn notify(&self, method: &str, params: Value) {
        self.state.get().notify(method, params);
    }

    /// Sends a request that must succeed, and returns its result.
    #[track_caller]
    pub fn request(&self, method: &str, params: Value) -> Value {
        match self.response(self.send_request(method, params)) {
            Ok(result) => result,
            Err(error) => panic!("{method} failed: {error}"),
        }
    }

    /// Sends a request that must fail, and returns the error's message.
    #[track_caller]
    pub fn request_error(&self, method: &str, params: Value) -> String {
        match self.response(self.send_request(method, params)) {
            Ok(result) => panic!("{method} succeeded: {result}"),
            Err(error) => crate::string(&error["message"]).to_owned(),
        }
    }

    /// Sends a request without waiting, and returns its id.
    pub fn send_request(&self, method: &str, params: Value) -> u64 {
        let mut state = self.state.get();
        state.last_id += 1;
        state.send(json!({"id": state.last_id, "method": method, "params": params}));
        state.last_id
    }

    /// Waits for a request's result or error. Id 0 gives the answer to an unreadable message.
    #[track_caller]
    pub fn response(&self, id: u64) -> Result<Value, Value> {
        let mut response = self.wait("a response", |state| state.responses.remove(&id));
        match response.get_mut("error") {
            Some(error) => Err(error.take()),
            None => Ok(response["result"].take()),
        }
    }

    /// Writes bytes to the server as they are, with no header.
    pub fn send_raw(&self, bytes: impl Into<Vec<u8>>) {
        self.state.get().server.send(bytes);
    }

    /// The params of every notification or request with this method that the server has sent.
    pub fn received(&self, method: &str) -> Vec<Value> {
        let state = self.state.get();
        let messages = state.received.iter().map(|received| &received.message);
        messages.filter(|it| it["method"] == method).map(|it| it["params"].clone()).collect()
    }

    /// Waits for a message with this method whose params fit, and returns them. Each message is
    /// returned once, oldest first.
    #[track_caller]
    pub fn next(&self, method: &str, fits: impl Fn(&Value) -> bool) -> Value {
        let mut seen = 0;
        self.wait(method, |state| {
            let from = std::mem::replace(&mut seen, state.received.len());
            let found = state.received[from..].iter_mut().find(|received| {
                let message = &received.message;
                !received.taken && message["method"] == method && fits(&message["params"])
            })?;
            found.taken = true;
            Some(found.message["params"].clone())
        })
    }

    /// Leaves the server's requests unanswered until [`Editor::resume`], so that a test can act
    /// while one is on its way.
    pub fn pause(&self) {
        self.state.get().held.get_or_insert_default();
    }

    pub fn resume(&self) {
        self.state.update(|state| {
            state.held.take().into_iter().flatten().for_each(|request| state.answer(&request));
        });
    }

    /// Reads at most one more message until `act` is done, as an editor that is frozen.
    pub fn without_reading(&self, act: impl FnOnce()) {
        self.state.get().is_reading = false;
        act();
        self.state.update(|state| state.is_reading = true);
    }

    /// Drops the messages so far, which a long run would otherwise search again and again.
    pub fn forget(&self) {
        self.state.get().received.clear();
    }

    // The process.

    pub fn server_id(&self) -> u32 {
        self.state.get().server.id()
    }

    /// Ends the server as LSP prescribes, and asserts that it exits cleanly.
    #[track_caller]
    pub fn quit(self) -> Outcome {
        self.request("shutdown", Value::Null);
        self.notify("exit", Value::Null);
        self.wait_for_exit().success()
    }

    /// Closes the server's input, as an editor that crashes does.
    pub fn hang_up(&self) {
        self.state.get().server.close_input();
    }

    #[track_caller]
    pub fn wait_for_exit(self) -> Outcome {
        self.wait("the server to exit", |state| state.disconnected.then_some(()));
        self.state.get().server.wait()
    }

    fn path(&self, path: &str) -> PathBuf {
        project::resolve(&self.root, path)
    }

    fn buffer<T>(&self, path: &str, look: impl FnOnce(&Buffer) -> T) -> T {
        look(self.state.get().open(&self.path(path)))
    }

    /// Gives up at once when the server is gone, and shows what it said last.
    #[track_caller]
    fn wait<T>(&self, what: &str, mut find: impl FnMut(&mut State) -> Option<T>) -> T {
        let found = self.state.wait(|state| {
            let found = find(state);
            (found.is_some() || state.disconnected).then_some(found)
        });
        if let Some(found) = found.flatten() {
            return found;
        }
        let state = self.state.get();
        let last = state.received[state.received.len().saturating_sub(12)..].iter();
        let last: String = last.map(|it| format!("{:.600}\n", it.message.to_string())).collect();
        let cause = if state.disconnected { "the server ended" } else { "time ran out" };
        let (faults, printed) = (state.faults.join("\n"), state.server.printed());
        panic!("{cause} while waiting for {what}\n{faults}\nlast messages:\n{last}{printed}");
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let mut state = self.state.get();
        state.server.kill();
        report_faults("editor", &state.faults);
    }
}

fn listen(mut stdout: impl BufRead, state: &Watched<State>) {
    loop {
        state.wait(|state| state.is_reading.then_some(()));
        match read_message(&mut stdout) {
            Ok(message) => state.update(|state| state.receive(message)),
            Err(error) => {
                return state.update(|state| {
                    state.disconnected = true;
                    if error.kind() != io::ErrorKind::UnexpectedEof {
                        state
                            .faults
                            .push(format!("the server wrote something else than LSP: {error}"));
                    }
                });
            }
        }
    }
}

fn read_message(stdout: &mut impl BufRead) -> io::Result<Value> {
    let mut length = 0;
    loop {
        let mut line = String::new();
        stdout.read_line(&mut line)?;
        match line.strip_suffix('\n').ok_or(io::ErrorKind::UnexpectedEof)?.split_once(": ") {
            Some(("Content-Length", it)) => length = it.trim().parse().map_err(io::Error::other)?,
            Some(("Content-Type", _)) => {}
            _ if line == "\r\n" => break,
            _ => return Err(io::Error::other(line)),
        }
    }
    let mut body = vec![0; length];
    stdout.read_exact(&mut body)?;
    serde_json::from_slice(&body).map_err(io::Error::other)
}

/// A message with its header, for [`Editor::send_raw`].
pub fn framed(body: &str) -> String {
    format!("Content-Length: {}\r\n\r\n{body}", body.len())
}

/// The bytes that two runs of characters share at their start.
fn shared_length(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
    one.zip(other).take_while(|(one, other)| one == other).map(|(it, _)| it.len_utf8()).sum()
}
