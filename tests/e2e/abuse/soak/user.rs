//! A user who acts at random in one session, and remembers what must not be lost.

use std::collections::BTreeSet;

use deepcode_tests::*;
use fastrand::Rng;

use super::{FILES, model};

const COMMANDS: &[&str] = &[
    "/background stop 1",
    "/check",
    "/compact",
    "/goal Finish\n--check true",
    "/goal clear",
    "/goal resume",
    "/plan",
    "/plan off",
    "/privacy",
];

pub(super) struct User<'a> {
    pub(super) editor: &'a Editor,
    pub(super) provider: &'a Provider,
    pub(super) random: &'a mut Rng,
    pub(super) session: Session<'a>,
    /// Each file and a word that was typed into it.
    pub(super) typed: Vec<(&'static str, String)>,
    pub(super) prompts: Vec<String>,
}

impl User<'_> {
    pub(super) fn step(&mut self) {
        let file = self.pick(&FILES);
        match self.random.u8(..100) {
            0..32 => self.type_in(file),
            32..47 => self.send("Work"),
            47..62 => self.wait_for_the_agent(),
            62..67 => self.try_to("turn/cancel", json!({})),
            67..82 => self.review(),
            82..86 => self.editor.save(file),
            86..88 => {
                self.editor.pause();
                self.editor.save(file);
                self.editor.close(file);
                self.editor.resume();
            }
            88..92 => {
                let method = self.pick(&["turn/undo", "turn/redo", "session/resume"]);
                self.try_to(method, json!({}));
            }
            92..97 => {
                let command = self.pick(COMMANDS);
                self.try_to("turn/start", json!({"text": command}));
            }
            97..99 => {
                self.have_the_model_asked(model::STALL);
                self.stop_the_agent();
            }
            _ => self.stop_reading(file),
        }
    }

    /// Checks what the session has left, and ends it.
    pub(super) fn leave(mut self) {
        self.stop_the_agent();
        self.session.reject_all();
        self.send(model::LOOK);
        self.wait_for_the_agent();
        let requests = self.provider.requests();
        let mut results =
            requests.iter().flat_map(|it| model::texts_after(it, model::LOOK, "tool"));
        let results = results.find(|it| it.len() == FILES.len()).expect("the files were read");
        for (file, seen) in FILES.iter().zip(results) {
            let lines = seen.lines().filter_map(|line| Some(line.split_once('\t')?.1));
            let text = self.editor.text(file);
            assert_eq!(Vec::from_iter(lines), Vec::from_iter(text.lines()), "{file}: {seen}");
        }
        for (file, word) in &self.typed {
            assert_contains(self.editor.text(file), word);
        }
        self.check_events();
        let ending = self.pick(&["session/close", "session/delete"]);
        self.session.request(ending, json!({}));
    }

    fn type_in(&mut self, file: &'static str) {
        let word = format!("<é{}>", self.typed.len());
        let (line, ending) = (self.random.u8(10..30), self.pick(&["", "", "\n"]));
        let start = format!("line {line};");
        self.editor.replace_last(file, &start, &format!("{word}{ending}{start}"));
        self.typed.push((file, word));
    }

    fn send(&mut self, word: &str) {
        let prompt = format!("{word} {}.", self.prompts.len());
        self.session.start(&prompt);
        self.prompts.push(prompt);
    }

    fn review(&mut self) {
        let hunks = self.session.hunks();
        let one = self.random.choice(&hunks).map(|hunk| [&hunk["hunkId"]]);
        let ids = one.filter(|_| self.random.bool());
        let method = self.pick(&["proposal/accept", "proposal/accept", "proposal/reject"]);
        let id = self.session.send_request(method, json!({"hunkIds": ids}));
        // The next key may fall before, during or after the edit.
        let file = self.pick(&FILES);
        self.type_in(file);
        assert_no_crash(&json!(self.editor.response(id)));
    }

    /// The agent goes on to its next step while the editor reads nothing.
    fn stop_reading(&mut self, file: &'static str) {
        self.stop_the_agent();
        let prompt = format!("{} {}.", model::FLOOD, self.prompts.len());
        self.editor.without_reading(|| {
            self.session.send_request("turn/start", json!({"text": prompt}));
            self.provider.wait_for_request(|request| {
                model::texts_after(request, &prompt, "tool").is_some_and(|it| !it.is_empty())
            });
            self.type_in(file);
        });
        self.prompts.push(prompt);
        self.wait_for_the_agent();
    }

    fn have_the_model_asked(&mut self, word: &str) {
        self.stop_the_agent();
        self.send(word);
        let prompt = self.prompts.last().unwrap();
        self.provider.wait_for_request(|it| it.texts("user").iter().any(|it| it.contains(prompt)));
    }

    fn stop_the_agent(&mut self) {
        self.session.request("turn/cancel", json!({}));
        self.wait_for_the_agent();
    }

    /// Answers its questions until no turn runs.
    fn wait_for_the_agent(&mut self) {
        while self.session.request("session/resume", json!({}))["runningTurn"].is_string() {
            let event = self.session.next_of(&["permissionRequested", "turnEnded"]);
            let choices = items(&event["choices"]).iter().map(|it| &it["decision"]);
            // Those that outlast the session would leave nothing to ask.
            let choices: Vec<_> = choices.filter(|it| *it != "always").collect();
            if let Some(decision) = self.random.choice(choices) {
                let answer = json!({"requestId": event["requestId"], "decision": decision});
                self.try_to("permission/answer", answer);
            }
        }
        // Events travel apart from responses, and this one comes after all that went before.
        self.session.start("/help");
        let is_help = |it: &Value| it["type"] == "notice" && string(&it["text"]).contains("/help");
        self.editor.next("deepcode/event", is_help);
        let end =
            self.session.events().into_iter().rfind(|it| it["type"] == "turnStarted").unwrap();
        self.editor.next("deepcode/event", |it| {
            it["type"] == "turnEnded" && it["turnId"] == end["turnId"]
        });
    }

    /// A request that may come at a bad moment, and be refused.
    fn try_to(&self, method: &str, params: Value) {
        assert_no_crash(&json!(self.editor.response(self.session.send_request(method, params))));
    }

    fn check_events(&self) {
        let (mut open, mut said, mut shown) = (BTreeSet::new(), String::new(), String::new());
        for event in self.session.events() {
            assert_no_crash(&event);
            let id = ["turnId", "callId", "requestId"].map(|key| string(&event[key])).concat();
            match string(&event["type"]) {
                "turnStarted" | "toolStarted" | "permissionRequested" => assert!(open.insert(id)),
                "turnEnded" | "toolEnded" | "permissionResolved" => assert!(open.remove(&id)),
                "userMessage" | "notice" => said += string(&event["text"]),
                "textDelta" => shown += string(&event["text"]),
                _ => {}
            }
            if event["type"] == "turnEnded" {
                let last = shown.rsplit_once("Answer ").filter(|_| event["reason"] == "completed");
                if let Some((_, rest)) = last {
                    let number = rest.split(':').next().unwrap().parse().unwrap();
                    assert_contains(&shown, &model::sentence(number));
                }
                shown.clear();
            }
        }
        assert!(open.is_empty(), "these never ended: {open:?}");
        // A prompt is taken up, or handed back.
        self.prompts.iter().for_each(|prompt| assert_contains(&said, prompt));
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.random.usize(..choices.len())]
    }
}

#[track_caller]
fn assert_no_crash(message: &Value) {
    ["fault in deepcode", "-32603"].iter().for_each(|sign| assert_lacks(message.to_string(), sign));
}
