//! Random mixes of typing, agent edits, accepts and rejects, through the real binary.
//!
//! The model here is a list of unique lines, so the exact bytes are known after every step.
//! `DEEPCODE_TEST_SEQUENCES` sets how many seeds run.

use std::sync::mpsc::{Sender, channel};

use deepcode_tests::*;
use fastrand::Rng;

const LETTERS: [&str; 5] = ["a", "é", "🌍", "漢", "e\u{301}\u{2028}"];
const SEEDS_PER_SERVER: u64 = 10;

#[test]
fn no_typing_is_lost_no_other_byte_changes_and_both_sides_agree() {
    #[expect(clippy::disallowed_methods, reason = "a knob of this test, not a setting")]
    let count = std::env::var("DEEPCODE_TEST_SEQUENCES").map_or(30, |it| it.parse().unwrap());
    for first in (0..count).step_by(SEEDS_PER_SERVER as usize) {
        let (script, replies) = channel();
        let provider =
            Provider::answering(move |_| replies.try_recv().unwrap_or_else(|_| say("Done.")));
        let project = Project::new(&provider);
        let encoding = Encoding::ALL[(first / SEEDS_PER_SERVER % 3) as usize];
        let editor =
            project.editor().encoding(encoding).quirks([Quirk::AnswersBeforeDidChange]).start();
        for seed in first..first + SEEDS_PER_SERVER {
            let (rng, name, session) =
                (Rng::with_seed(seed), format!("seed-{seed}"), editor.session());
            let mut mix = Mix {
                rng,
                name,
                editor: &editor,
                session,
                script: &script,
                lines: Vec::new(),
                words: 0,
            };
            mix.lines = (0..8).map(|_| mix.line()).collect();
            project.write(&mix.name, mix.text());
            for _ in 0..12 {
                mix.step();
            }
            // What the server reads is the editor's text with the pending hunks.
            script.send(read(&mix.name)).unwrap();
            mix.session.ask("Read");
            let result = provider.requests().last().unwrap().result().to_owned();
            let shown: Vec<_> =
                result.lines().filter_map(|line| Some(&line[line.find('<')?..])).collect();
            assert_eq!(
                shown,
                Vec::from_iter(mix.lines.iter().flat_map(Line::shown)),
                "{}",
                mix.name
            );
            mix.session.reject_all();
            editor.close(&mix.name);
        }
    }
}

#[derive(Clone)]
struct Line {
    text: String,
    ending: &'static str,
    /// What the agent wants in its place.
    proposed: Option<Vec<String>>,
}

impl Line {
    fn shown(&self) -> Vec<String> {
        self.proposed.clone().unwrap_or_else(|| vec![self.text.clone()])
    }
}

struct Mix<'a> {
    rng: Rng,
    name: String,
    editor: &'a Editor,
    session: Session<'a>,
    script: &'a Sender<Reply>,
    lines: Vec<Line>,
    words: u32,
}

impl Mix<'_> {
    fn word(&mut self) -> String {
        self.words += 1;
        format!("<{}{}>", self.rng.choice(LETTERS).unwrap(), self.words)
    }

    fn line(&mut self) -> Line {
        Line { text: self.word(), ending: self.rng.choice(["\n", "\r\n"]).unwrap(), proposed: None }
    }

    fn text(&self) -> String {
        self.lines.iter().flat_map(|line| [&line.text, line.ending]).collect()
    }

    fn step(&mut self) {
        let index = self.rng.usize(..self.lines.len());
        match self.rng.u8(..6) {
            0 => self.type_in(index),
            1 => self.type_before(index),
            2 | 3 => self.propose(index),
            _ => self.settle(),
        }
        assert_eq!(self.editor.text(&self.name), self.text(), "{}", self.name);
    }

    fn type_in(&mut self, index: usize) {
        let (old, word) = (self.lines[index].text.clone(), self.word());
        let text = format!("{}{}", old.trim_end_matches('>'), &word[1..]);
        self.editor.replace(&self.name, &old, &text);
        self.lines[index] = Line { text, proposed: None, ..self.lines[index] };
    }

    fn type_before(&mut self, index: usize) {
        let (line, start) = (self.line(), self.text().find(&self.lines[index].text).unwrap());
        self.editor.splice(&self.name, start..start, &format!("{}{}", line.text, line.ending));
        self.lines.insert(index, line);
    }

    fn propose(&mut self, index: usize) {
        let new: Vec<_> = (0..self.rng.u8(1..3)).map(|_| self.word()).collect();
        let old = self.lines[index].shown().join("\n");
        self.script.send(edit(&self.name, &old, &new.join("\n"))).unwrap();
        self.session.ask("Edit");
        self.lines[index].proposed = Some(new);
    }

    fn settle(&mut self) {
        let Some(hunk) = self.rng.choice(self.session.hunks()) else { return };
        let old = string(&hunk["oldText"]).trim_end();
        if hunk["conflicted"] == true {
            let refusal =
                self.session.request_error("proposal/accept", json!({"hunkIds": [hunk["hunkId"]]}));
            return assert_contains(refusal, "has changed");
        }
        let index = self.lines.iter().position(|line| line.text == old).expect(&self.name);
        let (new, ending) = (self.lines[index].proposed.take().unwrap(), self.lines[index].ending);
        if self.rng.u8(..3) == 0 {
            return self.session.reject(&hunk);
        }
        self.session.accept(&hunk);
        self.lines.splice(
            index..=index,
            new.into_iter().map(|text| Line { text, ending, proposed: None }),
        );
    }
}
