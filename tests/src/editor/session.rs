//! What one of our own clients does: sessions, turns, approvals and proposals.

use std::cell::Cell;

use serde_json::{Value, json};

use super::Editor;
use crate::{items, string};

const EVENT: &str = "deepcode/event";

pub struct Session<'a> {
    editor: &'a Editor,
    pub id: String,
    /// How many events went into earlier [`Turn`]s.
    reported: Cell<usize>,
}

/// The events of one turn, up to its `turnEnded`.
#[derive(Debug)]
pub struct Turn {
    pub events: Vec<Value>,
}

impl Editor {
    /// Opens a new session.
    #[track_caller]
    pub fn session(&self) -> Session<'_> {
        self.session_with_id(string(&self.request("deepcode/session/new", json!({}))["sessionId"]))
    }

    /// A handle on a session that exists. Nothing is sent.
    pub fn session_with_id(&self, id: &str) -> Session<'_> {
        Session { editor: self, id: id.to_owned(), reported: Cell::new(0) }
    }
}

impl Session<'_> {
    /// Runs a turn that must complete with no question.
    #[track_caller]
    pub fn ask(&self, text: &str) -> Turn {
        self.try_ask(text).ended("completed")
    }

    /// Runs a turn that must raise no question, however it ends.
    #[track_caller]
    pub fn try_ask(&self, text: &str) -> Turn {
        self.start(text);
        let event = self.next_of(&["permissionRequested", "turnEnded"]);
        assert_eq!(event["type"], "turnEnded", "the test expects no question: {event}");
        self.turn_up_to(&event)
    }

    /// Runs a turn that must complete, and gives every question this decision.
    #[track_caller]
    pub fn ask_and_answer(&self, text: &str, decision: &str) -> Turn {
        self.start(text);
        loop {
            let event = self.next_of(&["permissionRequested", "turnEnded"]);
            if event["type"] == "turnEnded" {
                return self.turn_up_to(&event).ended("completed");
            }
            self.decide(&event, decision);
        }
    }

    /// Starts a turn and returns at once.
    #[track_caller]
    pub fn start(&self, text: &str) {
        self.request("turn/start", json!({"text": text}));
    }

    /// Waits for the turn to end.
    #[track_caller]
    pub fn finish(&self) -> Turn {
        self.turn_up_to(&self.next("turnEnded"))
    }

    /// Cancels the turn and waits for it to end.
    #[track_caller]
    pub fn cancel(&self) -> Turn {
        self.request("turn/cancel", json!({}));
        self.finish()
    }

    /// Waits for the next question, answers it and returns it.
    #[track_caller]
    pub fn answer(&self, decision: &str) -> Value {
        let question = self.next("permissionRequested");
        self.decide(&question, decision);
        question
    }

    #[track_caller]
    pub fn decide(&self, question: &Value, decision: &str) {
        let params = json!({"requestId": question["requestId"], "decision": decision});
        self.request("permission/answer", params);
    }

    /// Waits for an event of this type. Each is returned once, oldest first.
    #[track_caller]
    pub fn next(&self, kind: &str) -> Value {
        self.next_of(&[kind])
    }

    /// Every event so far.
    pub fn events(&self) -> Vec<Value> {
        self.editor.received(EVENT).into_iter().filter(|it| it["sessionId"] == self.id).collect()
    }

    #[track_caller]
    pub fn proposals(&self) -> Vec<Value> {
        items(&self.request("proposal/list", json!({}))["proposals"]).to_vec()
    }

    /// The hunks of every proposal.
    #[track_caller]
    pub fn hunks(&self) -> Vec<Value> {
        self.proposals().iter().flat_map(|proposal| items(&proposal["hunks"])).cloned().collect()
    }

    #[track_caller]
    pub fn accept(&self, hunk: &Value) {
        self.request("proposal/accept", json!({"hunkIds": [hunk["hunkId"]]}));
    }

    #[track_caller]
    pub fn reject(&self, hunk: &Value) {
        self.request("proposal/reject", json!({"hunkIds": [hunk["hunkId"]]}));
    }

    #[track_caller]
    pub fn accept_all(&self) {
        self.request("proposal/accept", json!({}));
    }

    #[track_caller]
    pub fn reject_all(&self) {
        self.request("proposal/reject", json!({}));
    }

    /// Calls `deepcode/METHOD` for this session, which must succeed.
    #[track_caller]
    pub fn request(&self, method: &str, params: Value) -> Value {
        self.editor.request(&format!("deepcode/{method}"), self.params(params))
    }

    /// Calls `deepcode/METHOD` for this session, which must fail, and returns the message.
    #[track_caller]
    pub fn request_error(&self, method: &str, params: Value) -> String {
        self.editor.request_error(&format!("deepcode/{method}"), self.params(params))
    }

    /// Calls `deepcode/METHOD` for this session, and returns the id for [`Editor::response`].
    pub fn send_request(&self, method: &str, params: Value) -> u64 {
        self.editor.send_request(&format!("deepcode/{method}"), self.params(params))
    }

    fn params(&self, mut params: Value) -> Value {
        params["sessionId"] = self.id.as_str().into();
        params
    }

    /// Waits for an event of any of these types.
    #[track_caller]
    pub fn next_of(&self, kinds: &[&str]) -> Value {
        self.editor.next(EVENT, |event| {
            event["sessionId"] == self.id && kinds.contains(&string(&event["type"]))
        })
    }

    /// The turn that a `turnEnded` event closes.
    pub fn turn_up_to(&self, end: &Value) -> Turn {
        let mut events = self.events().split_off(self.reported.get());
        events.truncate(events.iter().position(|event| event == end).unwrap() + 1);
        self.reported.set(self.reported.get() + events.len());
        Turn { events }
    }
}

impl Turn {
    /// Asserts why the turn ended.
    #[track_caller]
    pub fn ended(self, reason: &str) -> Self {
        let end = self.events.last().unwrap();
        assert_eq!(end["reason"], reason, "{end}");
        self
    }

    /// Asserts that the turn failed, and returns what the user is told.
    #[track_caller]
    pub fn error(self) -> String {
        string(&self.ended("failed").events.last().unwrap()["error"]).to_owned()
    }

    /// The answer.
    pub fn text(&self) -> String {
        self.text_of("textDelta")
    }

    /// The `text` of every event of this type, such as `notice`, joined.
    pub fn text_of(&self, kind: &str) -> String {
        self.all(kind).into_iter().map(|event| string(&event["text"])).collect()
    }

    /// The events of this type.
    pub fn all(&self, kind: &str) -> Vec<&Value> {
        self.events.iter().filter(|event| event["type"] == kind).collect()
    }
}
