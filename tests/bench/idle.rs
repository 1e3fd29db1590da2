//! A server with nothing to do, after a turn that started all that it can keep running.

use std::time::Duration;
use std::{fs, thread};

use deepcode_tests::{Provider, assert_contains, bash, call, json, say};

use crate::Bench;
use crate::agents::Agent;
use crate::table::Row;

/// Longer than the runtime keeps its spare threads.
const SETTLING: Duration = Duration::from_secs(11);
const WATCHED: Duration = Duration::from_secs(5);

pub(crate) fn run(bench: &Bench) {
    bench.solo([Row::time("CPU time of an idle server in 5 s").at_most(0.0, "")], |deepcode| {
        let waits = json!({"command": "echo Up; sleep 600", "background": true, "until": "Up"});
        let provider = Provider::start([bash("touch watched"), call("bash", waits), say("Done.")]);
        let server = json!({"command": deepcode.binary(), "args": ["mcp", "serve"]});
        let (deepcode, project) =
            (deepcode.with_mcp_servers(json!({"other": server})), bench.project(100));
        let mut launched = deepcode.launch(&project, &provider);
        (launched.turn)("Start it.");
        assert_contains(provider.request(2).result(), "Up");

        thread::sleep(SETTLING);
        let before = nanoseconds(launched.process_id);
        thread::sleep(WATCHED);
        [nanoseconds(launched.process_id).abs_diff(before) as f64 / 1e6]
    });
}

/// How long the threads of a process have run.
fn nanoseconds(process: u32) -> u64 {
    let threads = fs::read_dir(format!("/proc/{process}/task")).unwrap().flatten();
    let times = threads.map(|thread| fs::read_to_string(thread.path().join("schedstat")).unwrap());
    times.map(|times| times.split(' ').next().unwrap().parse::<u64>().unwrap()).sum()
}
