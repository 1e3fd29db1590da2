//! All that the editor knows, and how it answers the server.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use url::Url;

use super::buffer::Buffer;
use super::{Encoding, Quirk};
use crate::{Process, string};

pub(super) struct State {
    pub(super) server: Process,
    pub(super) capabilities: Value,
    pub(super) quirks: Vec<Quirk>,
    pub(super) encoding: Encoding,
    pub(super) buffers: BTreeMap<PathBuf, Buffer>,
    /// The server's notifications and requests, in order.
    pub(super) received: Vec<Received>,
    pub(super) responses: HashMap<u64, Value>,
    pub(super) last_id: u64,
    /// Requests of the server that wait for [`super::Editor::resume`].
    pub(super) held: Option<Vec<Value>>,
    /// Notifications that wait for the answer they should have come before.
    pub(super) late: Option<Vec<Value>>,
    /// The user picks the first button whose title holds this.
    pub(super) button: Option<String>,
    pub(super) is_reading: bool,
    pub(super) disconnected: bool,
    pub(super) faults: Vec<String>,
}

pub(super) struct Received {
    pub(super) message: Value,
    /// Whether a `next` call has returned it.
    pub(super) taken: bool,
}

impl State {
    pub(super) fn has(&self, quirk: Quirk) -> bool {
        self.quirks.contains(&quirk)
    }

    pub(super) fn uri(&self, path: &Path) -> String {
        let uri = String::from(Url::from_file_path(path).unwrap());
        if self.has(Quirk::RawUris) {
            return uri;
        }
        uri.replace('+', "%2B").replace('[', "%5B").replace(']', "%5D")
    }

    pub(super) fn send(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.server.send(super::framed(&message.to_string()));
    }

    pub(super) fn notify(&mut self, method: &str, params: Value) {
        let message = json!({"method": method, "params": params});
        match &mut self.late {
            Some(late) => late.push(message),
            None => self.send(message),
        }
    }

    /// Loads a file unless it has a buffer. A missing file opens empty.
    pub(super) fn open(&mut self, path: &Path) -> &mut Buffer {
        if !self.buffers.contains_key(path) {
            let buffer = Buffer::load(&fs::read(path).unwrap_or_default(), self.encoding);
            let document = json!({
                "uri": self.uri(path),
                "languageId": "plaintext",
                "version": buffer.version,
                "text": buffer.text,
            });
            self.notify("textDocument/didOpen", json!({"textDocument": document}));
            self.buffers.insert(path.to_owned(), buffer);
        }
        self.buffers.get_mut(path).unwrap()
    }

    pub(super) fn close(&mut self, path: &Path) -> Option<Buffer> {
        let buffer = self.buffers.remove(path)?;
        self.notify("textDocument/didClose", json!({"textDocument": {"uri": self.uri(path)}}));
        Some(buffer)
    }

    pub(super) fn save(&mut self, path: &Path) {
        let buffer = self.open(path);
        fs::write(path, buffer.file()).unwrap();
        buffer.unsaved = false;
        self.notify("textDocument/didSave", json!({"textDocument": {"uri": self.uri(path)}}));
    }

    /// Makes the replacements one after another, and reports them in one `didChange`.
    pub(super) fn change(&mut self, path: &Path, replacements: Vec<(Range<usize>, String)>) {
        let (uri, step) = (self.uri(path), if self.has(Quirk::VersionsJump) { 3 } else { 1 });
        let buffer = self.open(path);
        let changes = replacements.into_iter().map(|(bytes, text)| buffer.replace(bytes, &text));
        let changes: Vec<Value> = changes.collect();
        buffer.version += step;
        let document = json!({"uri": uri, "version": buffer.version});
        let params = json!({"textDocument": document, "contentChanges": changes});
        self.notify("textDocument/didChange", params);
    }

    pub(super) fn receive(&mut self, message: Value) {
        if message.get("method").is_none() {
            // A parse error has no id. It is filed under 0, which no request uses.
            self.responses.insert(message["id"].as_u64().unwrap_or(0), message);
            return;
        }
        if message.get("id").is_some() {
            match &mut self.held {
                Some(held) => held.push(message.clone()),
                None => self.answer(&message),
            }
        }
        self.received.push(Received { message, taken: false });
    }

    pub(super) fn answer(&mut self, request: &Value) {
        self.late = self.has(Quirk::AnswersBeforeDidChange).then(Vec::new);
        let (id, method) = (&request["id"], string(&request["method"]));
        let response = match self.result(method, &request["params"]) {
            Some(result) => json!({"id": id, "result": result}),
            None => {
                self.faults.push(format!("the server asked for {method}, which was not offered"));
                json!({"id": id, "error": {"code": -32601, "message": "Method not found"}})
            }
        };
        self.send(response);
        self.late.take().into_iter().flatten().for_each(|message| self.send(message));
    }

    fn result(&mut self, method: &str, params: &Value) -> Option<Value> {
        let offers = |pointer| self.capabilities.pointer(pointer).is_some();
        Some(match method {
            "workspace/applyEdit" if offers("/workspace/applyEdit") => {
                match self.apply(&params["edit"]) {
                    Ok(()) => json!({"applied": true}),
                    Err(reason) => json!({"applied": false, "failureReason": reason}),
                }
            }
            "window/workDoneProgress/create" if offers("/window/workDoneProgress") => Value::Null,
            "window/showMessageRequest" if offers("/window/showMessage") => {
                let mut actions = crate::items(&params["actions"]).iter();
                let wanted = self.button.as_deref();
                json!(wanted.and_then(|it| actions.find(|a| string(&a["title"]).contains(it))))
            }
            // Helix does this too, though it does not say so.
            "window/showDocument" => {
                let path = path_of(&params["uri"]);
                json!({"success": path.map(|path| self.open(&path).version).is_some()})
            }
            "deepcode/document/save" if offers("/experimental/deepcode/save") => {
                let path = path_of(&params["uri"]).filter(|path| self.buffers.contains_key(path));
                json!({"saved": path.map(|path| self.save(&path)).is_some()})
            }
            "client/registerCapability" => Value::Null,
            _ => return None,
        })
    }
}

/// The file that a URI names, however it is escaped.
pub(super) fn path_of(uri: &Value) -> Option<PathBuf> {
    Url::parse(uri.as_str()?).ok()?.to_file_path().ok()
}
