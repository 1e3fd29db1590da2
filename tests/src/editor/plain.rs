//! What a user can do over plain LSP: commands, code actions, diagnostics, hovers and messages.

use serde_json::{Value, json};

use super::state::{State, path_of};
use super::{Editor, Quirk};
use crate::{items, string};

impl Editor {
    #[track_caller]
    pub fn execute(&self, command: &str, arguments: Value) -> Value {
        self.request(
            "workspace/executeCommand",
            json!({"command": command, "arguments": arguments}),
        )
    }

    /// Sends a prompt with `deepcode.ask`, and waits until its progress ends.
    #[track_caller]
    pub fn ask(&self, prompt: &str) {
        self.execute("deepcode.ask", json!([prompt]));
        self.wait_for_progress_end();
    }

    #[track_caller]
    pub fn wait_for_progress_end(&self) {
        self.next("$/progress", |progress| progress["value"]["kind"] == "end");
    }

    /// Waits for a `window/showMessage` that holds `part`, and returns its text.
    #[track_caller]
    pub fn wait_for_message(&self, part: &str) -> String {
        let shown = self.next("window/showMessage", |it| string(&it["message"]).contains(part));
        string(&shown["message"]).to_owned()
    }

    #[track_caller]
    pub fn wait_for_text_that(&self, path: &str, fits: impl Fn(&str) -> bool) {
        let file = self.path(path);
        self.wait(&format!("some text in {path}"), |state| {
            state.buffers.get(&file).filter(|buffer| fits(&buffer.text)).map(|_| ())
        });
    }

    /// Types `new` over the last place that holds `old`, even while the server edits the buffer.
    #[track_caller]
    pub fn replace_last(&self, path: &str, old: &str, new: &str) {
        let (file, mut state) = (self.path(path), self.state.get());
        let start = state.open(&file).text.rfind(old).expect("no such text");
        state.change(&file, vec![(start..start + old.len(), new.to_owned())]);
    }

    /// From now on, answers `showMessageRequest` with the button whose title holds `part`.
    /// Until then, such a question is dismissed.
    pub fn press(&self, part: &str) {
        self.state.get().button = Some(part.to_owned());
    }

    /// Waits until a file shows this many diagnostics, and returns them.
    #[track_caller]
    pub fn wait_for_diagnostics(&self, path: &str, count: usize) -> Vec<Value> {
        self.wait_for_diagnostics_that(path, |diagnostics| diagnostics.len() == count)
    }

    #[track_caller]
    pub fn wait_for_diagnostics_that(
        &self,
        path: &str,
        fit: impl Fn(&[Value]) -> bool,
    ) -> Vec<Value> {
        self.wait(&format!("diagnostics in {path}"), |state| {
            Some(self.diagnostics(state, path)).filter(|shown| fit(shown)).map(Vec::from)
        })
    }

    /// The Markdown shown at the start of `range`; empty if there is none.
    #[track_caller]
    pub fn hover(&self, path: &str, range: &Value) -> String {
        let params = json!({"textDocument": {"uri": self.uri(path)}, "position": range["start"]});
        let shown = self.request("textDocument/hover", params)["contents"].take();
        let formats =
            self.state.get().capabilities["textDocument"]["hover"]["contentFormat"].clone();
        assert!(shown["kind"] != "markdown" || items(&formats).contains(&shown["kind"]), "{shown}");
        string(&shown["value"]).to_owned()
    }

    /// The code actions for a range. `foreign` are other servers' diagnostics there, which reach
    /// a server only this way.
    #[track_caller]
    pub fn code_actions(&self, path: &str, range: &Value, foreign: &[Value]) -> Vec<Value> {
        let line = |range: &Value, end: &str| range[end]["line"].as_u64();
        let mut diagnostics = self.diagnostics(&self.state.get(), path).to_vec();
        diagnostics.retain(|it| {
            line(&it["range"], "start") <= line(range, "end")
                && line(range, "start") <= line(&it["range"], "end")
        });
        diagnostics.extend_from_slice(foreign);
        let params = json!({
            "textDocument": {"uri": self.uri(path)},
            "range": range,
            "context": {"diagnostics": diagnostics},
        });
        let actions = items(&self.request("textDocument/codeAction", params)).to_vec();
        let takes = self.state.get().capabilities["textDocument"]["codeAction"].clone();
        let are_commands = actions.iter().all(|action| action["command"].is_string());
        assert!(are_commands || takes["codeActionLiteralSupport"].is_object(), "{actions:?}");
        actions
    }

    /// Runs the first code action at `range` whose title holds `part`.
    #[track_caller]
    pub fn pick_action(&self, path: &str, range: &Value, part: &str) {
        let actions = self.code_actions(path, range, &[]);
        match actions.iter().find(|action| string(&action["title"]).contains(part)) {
            Some(action) => self.run_action(action),
            None => panic!("no action is called {part:?}: {:#}", json!(actions)),
        }
    }

    #[track_caller]
    pub fn run_action(&self, action: &Value) {
        let refused = action.get("edit").is_some_and(|edit| self.apply(edit).is_err());
        if refused && !self.state.get().has(Quirk::RunsCommandAfterRefusedEdit) {
            return;
        }
        // A bare Command may stand in for a CodeAction.
        let command = if action["command"].is_string() { action } else { &action["command"] };
        if let Some(name) = command["command"].as_str() {
            self.execute(name, json!(items(&command["arguments"])));
        }
    }

    fn diagnostics<'a>(&self, state: &'a State, path: &str) -> &'a [Value] {
        let file = Some(self.path(path));
        let newest = state.received.iter().rev().map(|it| &it.message).find(|message| {
            message["method"] == "textDocument/publishDiagnostics"
                && path_of(&message["params"]["uri"]) == file
        });
        newest.map_or(&[], |message| items(&message["params"]["diagnostics"]))
    }
}
