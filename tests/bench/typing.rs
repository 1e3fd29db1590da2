//! Typing in a long file that is full of pending hunks.

use std::time::{Duration, Instant};

use deepcode_tests::{Editor, Provider, Session, call, json, range, say};

use crate::table::{Row, median};
use crate::{Bench, sample};

const HUNKS: usize = 200;
const LINES: usize = 50_000;
const KEYSTROKES: u32 = 501;

pub(crate) fn run(bench: &Bench) {
    let row = Row::time("`didChange` in 50,000 lines with 200 pending hunks").at_most(1.0, "");
    bench.solo([row], |deepcode| {
        let text: String = (0..HUNKS).map(|part| sample::source(part, LINES / HUNKS)).collect();
        let edit = |part| json!({"old_string": sample::marker(part), "new_string": "// Gone."});
        let edits: Vec<_> = (0..HUNKS).map(edit).collect();
        let provider = Provider::start([
            call("multi_edit", json!({"file_path": "long.rs", "edits": edits})),
            say("Done."),
        ]);
        let project =
            deepcode.guarded().project(&bench.project(0), &provider).file("long.rs", text);
        let editor = project.editor().start();
        editor.open("long.rs");
        let session = editor.session();
        session.ask("Edit it all over.");

        // A new first line moves every hunk.
        let press = |version| keystroke(&editor, &session, "long.rs", version, "\n");
        let time = median((1..=KEYSTROKES).map(press));

        let hunks = session.hunks();
        assert_eq!(hunks.len(), HUNKS);
        assert_eq!(hunks[0]["range"]["start"]["line"], LINES / HUNKS - 1 + KEYSTROKES as usize);
        [time]
    });
}

/// Types at the start of a file. A notification has no answer, so the time runs until the request
/// behind it has one.
pub(crate) fn keystroke(
    editor: &Editor,
    session: &Session,
    path: &str,
    version: u32,
    text: &str,
) -> Duration {
    let change = json!({
        "textDocument": {"uri": editor.uri(path), "version": version},
        "contentChanges": [{"range": range((0, 0), (0, 0)), "text": text}],
    });
    let started = Instant::now();
    editor.notify("textDocument/didChange", change);
    session.request("turn/cancel", json!({}));
    started.elapsed()
}
