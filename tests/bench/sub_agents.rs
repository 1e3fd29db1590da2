//! Eight sub-agents at once, against a provider that takes a second to answer each.

use std::thread;
use std::time::{Duration, Instant};

use deepcode_tests::{Gate, Provider, Reply, json, say};

use crate::Bench;
use crate::agents::{Agent, Deepcode};
use crate::table::{Row, median};

const COUNT: usize = 8;
const DELAY: Duration = Duration::from_secs(1);
const REPEATS: usize = 5;
const MB_IN_A_MIB: f64 = 1.048_576;

pub(crate) fn run(bench: &Bench) {
    let rows = [
        Row::time("Eight sub-agents, with a provider that takes 1 s").at_most(1200.0, ""),
        Row::new("Memory that each sub-agent adds", "MB").at_most(2.0, ""),
    ];
    bench.solo(rows, |deepcode| {
        let (_, alone) = turn(bench, deepcode, 0);
        let (times, peaks): (Vec<_>, Vec<_>) =
            (0..REPEATS).map(|_| turn(bench, deepcode, COUNT)).unzip();
        let most = peaks.into_iter().fold(0.0, f64::max);
        [median(times), (most - alone) * MB_IN_A_MIB / COUNT as f64]
    });
}

/// The time from the prompt to the end of a turn that starts `count`, and the peak memory in MiB.
fn turn(bench: &Bench, deepcode: &Deepcode, count: usize) -> (Duration, f64) {
    let provider = provider(count, slowly);
    let mut launched = deepcode.launch(&bench.project(1), &provider);
    let start = Instant::now();
    let answer = (launched.turn)("Share out the work.");
    assert_eq!((answer.text.as_str(), provider.requests().len() > count), ("Done.", true));
    (answer.ended - start, launched.peak_memory())
}

/// Starts `count` sub-agents in one reply. Their own replies go through `deliver`.
pub(crate) fn provider(count: usize, deliver: fn(Reply) -> Reply) -> Provider {
    Provider::answering(move |request| {
        let answers = request.texts("tool");
        if request.prompt().starts_with("Part") {
            deliver(say("Part done."))
        } else if answers.len() == count {
            assert!(answers.iter().all(|it| *it == "Part done."), "{answers:?}");
            say("Done.")
        } else {
            let task = |number| json!({"task": format!("Part {number}")});
            (0..count).fold(Reply::new(), |reply, number| reply.call("agent", task(number)))
        }
    })
}

/// Each reply is timed from its own request, so that waiting in line would show.
fn slowly(reply: Reply) -> Reply {
    let gate = Gate::new();
    let reply = reply.stall(&gate);
    thread::spawn(move || {
        thread::sleep(DELAY);
        gate.open();
    });
    reply
}
