//! What the user does in an editor, which only LSP carries.

use std::time::{Duration, Instant};

use deepcode_tests::{
    Editor, Project, Provider, Reply, Session, assert_contains, edit, items, json, range, say,
};

use super::{Cost, FILE, HUNKS, LINE, file_for_hunks, long_file, long_line, make_hunks};
use crate::Bench;
use crate::agents::peak_memory;
use crate::table::median;
use crate::typing::keystroke;

const FILE_NAME: &str = "text.rs";
const KEYSTROKES: u32 = 21;

pub(super) fn run(bench: &Bench) {
    for (what, size, text) in [("file", FILE, long_file as fn(_) -> _), ("line", LINE, long_line)] {
        let change = || edit(FILE_NAME, "END: u32", "END: u64");
        bench.scale(&format!("Type in a long {what}"), size, 1, |bytes, _| {
            review(bench, text(bytes), change(), |_, editor, session| {
                editor.open(FILE_NAME);
                typical_key(|version| keystroke(editor, session, FILE_NAME, version, "x"))
            })
        });
        bench.scale(&format!("Accept in a long {what}"), size, 1, |bytes, _| {
            review(bench, text(bytes), change(), |project, _, session| {
                let time = timed(|| session.accept_all());
                assert!(project.read(FILE_NAME).ends_with("END: u64 = 1;\n"));
                time
            })
        });
    }

    let job = |name, act: &dyn Fn(usize, &Project, &Editor, &Session) -> Duration| {
        bench.scale(name, HUNKS, 1, |hunks, _| {
            review(bench, file_for_hunks(hunks), make_hunks(), |project, editor, session| {
                act(hunks, project, editor, session)
            })
        });
    };
    let accepted = |project: &Project| project.read(FILE_NAME).matches("_VERSION").count();
    job("List hunks", &|hunks, _, _, session| timed(|| assert_eq!(session.hunks().len(), hunks)));
    job("Type above hunks", &|_, _, editor, session| {
        editor.open(FILE_NAME);
        typical_key(|version| keystroke(editor, session, FILE_NAME, version, "\n"))
    });
    job("Accept all hunks", &|hunks, project, _, session| {
        let time = timed(|| session.accept_all());
        assert_eq!(accepted(project), hunks);
        time
    });
    job("Accept each hunk in turn, for one", &|hunks, project, _, session| {
        let time = accept_each(session);
        assert_eq!(accepted(project), hunks);
        time / hunks as u32
    });
    job("Undo hunks that were accepted in turn", &|hunks, project, _, session| {
        accept_each(session);
        let time = timed(|| _ = session.request("turn/undo", json!({})));
        assert!(project.read(FILE_NAME) == file_for_hunks(hunks));
        time
    });
    bench.scale("Type above hunks, until a plain editor has their hints", HUNKS, 1, |hunks, _| {
        hints(bench, hunks)
    });
}

pub(super) fn complete(bench: &Bench, tree: &Project) -> Cost {
    let provider = Provider::start([]);
    let editor = bench.deepcode.project(tree, &provider).editor().start();
    let (session, mut menu) = (editor.session(), json!(null));
    let time = timed(|| menu = session.request("prompt/complete", json!({"text": "@file_9876."})));
    assert_contains(items(&menu["suggestions"])[0].to_string(), "/file_9876.rs");
    (time, peak_memory(editor.server_id()).unwrap())
}

/// Has `change` proposed for a file of this text. `act` gives the time of what it then does.
fn review(
    bench: &Bench,
    text: String,
    change: Reply,
    act: impl FnOnce(&Project, &Editor, &Session) -> Duration,
) -> Cost {
    let provider = Provider::start([change, say("Done.")]);
    let project = bench.deepcode.guarded().project(&bench.project_of(text), &provider);
    let editor = project.editor().start();
    let session = editor.session();
    session.ask("Edit it.");
    (act(&project, &editor, &session), peak_memory(editor.server_id()).unwrap())
}

fn accept_each(session: &Session) -> Duration {
    session.hunks().iter().map(|hunk| timed(|| session.accept(hunk))).sum()
}

fn hints(bench: &Bench, hunks: usize) -> Cost {
    let provider = Provider::start([make_hunks(), say("Done.")]);
    let project = bench.project_of(file_for_hunks(hunks));
    let editor = bench.deepcode.guarded().project(&project, &provider).editor().stock().start();
    editor.open(FILE_NAME);
    editor.ask("Edit it.");
    editor.wait_for_diagnostics(FILE_NAME, hunks);
    let time = typical_key(|typed| {
        let first = range((9 + typed, 0), (0, 0))["start"].take();
        timed(|| {
            editor.splice(FILE_NAME, 0..0, "\n");
            editor
                .wait_for_diagnostics_that(FILE_NAME, |hints| hints[0]["range"]["start"] == first);
        })
    });
    (time, peak_memory(editor.server_id()).unwrap())
}

fn typical_key(press: impl FnMut(u32) -> Duration) -> Duration {
    Duration::from_secs_f64(median((1..=KEYSTROKES).map(press)) / 1000.0)
}

fn timed(act: impl FnOnce()) -> Duration {
    let start = Instant::now();
    act();
    start.elapsed()
}
