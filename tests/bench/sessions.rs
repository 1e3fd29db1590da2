//! Listing many stored sessions, and resuming a long one.

use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use deepcode_tests::{Project, Provider, Value, items, json, read, say, string};

use crate::agents::Agent;
use crate::table::{Row, median};
use crate::{Bench, sample};

const SESSIONS: usize = 1000;
const LONG: usize = 10_000_000;
const READS_A_TURN: usize = 100;
const REPEATS: usize = 9;

pub(crate) fn run(bench: &Bench) {
    bench.solo([Row::time("List 1,000 sessions").at_most(20.0, "")], |deepcode| {
        let provider = Provider::start([say("Hello.")]);
        let project = bench.project(1).connect(&provider).with_binary(deepcode.binary());
        let id = first_turn(&project);
        let editor = project.editor().start();
        for _ in 1..SESSIONS {
            editor.session_with_id(&id).request("session/fork", json!({}));
        }
        [time_in_new_server(&project, "list", json!({}), |it| {
            items(&it["sessions"]).len() == SESSIONS
        })]
    });
    bench.solo([Row::time("Resume a session of 10 MB").at_most(100.0, "")], |_| {
        let (project, id, _) = long(bench, LONG);
        [time_in_new_server(&project, "resume", json!({"sessionId": id}), |it| {
            it["sessionId"] == *id
        })]
    });
}

/// A stored session of about this many bytes, with its id and its file.
pub(crate) fn long(bench: &Bench, bytes: usize) -> (Project, String, PathBuf) {
    let mut step = 0;
    let provider = Provider::answering(move |_| {
        step += 1;
        if step % READS_A_TURN == 0 { say("Read.") } else { read(&sample::path(step)) }
    });
    let project = bench.deepcode.project(&bench.project(READS_A_TURN), &provider);
    let id = first_turn(&project);
    // Repeating a turn's records is much quicker than sending the history thousands of times.
    let file = PathBuf::from(project.shell("ls ~/.deepcode/sessions/*/*.jsonl").trim());
    let stored = fs::read_to_string(&file).unwrap();
    let entries: String =
        stored.split_inclusive('\n').filter(|it| it.starts_with("{\"entry\"")).collect();
    let again = |turn| entries.replace(":\"call_", &format!(":\"call_{turn}_"));
    let more: String = (1..bytes.div_ceil(entries.len())).map(again).collect();
    fs::write(&file, stored + &more).unwrap();
    (project, id, file)
}

fn first_turn(project: &Project) -> String {
    let events = project.deepcode(&["run", "--json", "Go."]).success().json_lines();
    string(&events[0]["sessionId"]).to_owned()
}

fn time_in_new_server(
    project: &Project,
    verb: &str,
    params: Value,
    is_right: impl Fn(&Value) -> bool,
) -> f64 {
    median((0..REPEATS).map(|_| {
        let editor = project.editor().start();
        let start = Instant::now();
        let response = editor.request(&format!("deepcode/session/{verb}"), params.clone());
        let time = start.elapsed();
        assert!(is_right(&response));
        editor.quit();
        time
    }))
}
