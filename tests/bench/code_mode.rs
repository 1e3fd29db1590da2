//! One step in which a program finds and edits many files.

use deepcode_tests::{Provider, assert_contains, call, json, say};

use crate::Bench;
use crate::agents::{Agent, Deepcode};
use crate::table::{Row, median};

const FILES: usize = 200;
const RUNS: usize = 5;

const PROGRAM: &str = "for (const {path, text} of tools.grep({pattern: 'const FILE_'}))
    tools.edit({file_path: path, old_string: text, new_string: text.replace('= 1', '= 2')})";

pub(crate) fn run(bench: &Bench) {
    let rows = ["Code mode: 200 files edited, pending", "Code mode: 200 files edited and written"];
    bench.solo(rows.map(|name| Row::time(name).at_most(200.0, "")), |deepcode| {
        [&deepcode.guarded(), deepcode].map(|it| median((0..RUNS).map(|_| step(bench, it))))
    });
}

fn step(bench: &Bench, deepcode: &Deepcode) -> std::time::Duration {
    let provider = Provider::start([call("code", json!({"code": PROGRAM})), say("Done.")]);
    let project = bench.project(FILES);
    (deepcode.launch(&project, &provider).turn)("Do the work.");
    assert_contains(provider.request(1).result(), &format!("+{FILES} -{FILES}"));
    provider.request(1).arrived - provider.replied(&provider.request(0))
}
