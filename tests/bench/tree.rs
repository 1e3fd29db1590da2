//! Steps in a large repository: 20,000 files of about 7.8 kB.

use std::time::Instant;

use deepcode_tests::{Process, Project, assert_contains};

use crate::agents::Job;
use crate::steps::{Task, edit, shell, walk};
use crate::table::{Row, median};
use crate::{Bench, sample, verdicts};

const FILES: usize = 20_000;
const STEPS: usize = 15;

pub(crate) fn run(bench: &Bench) {
    let grep_row = Row::time("Grep step in 20,000 files").charted();
    let shell_rows = [
        Row::time("Shell step in 20,000 files").share(5),
        Row::time("First shell step of a session in 20,000 files"),
    ];
    let writing_rows = [
        Row::time("Shell step that writes, in 20,000 files").share(5),
        Row::time("First such step, with the first checkpoint of 20,000 files"),
    ];
    let sandbox_row = Row::time("Shell step in the sandbox in 20,000 files");
    let trial_row = Row::time("Shell step as a trial in 20,000 files");
    if !bench.wants(&[grep_row, shell_rows[0], shell_rows[1], sandbox_row, trial_row])
        && !bench.wants(&writing_rows)
        && !bench.wants(&verdicts::ROWS)
    {
        return;
    }
    let project = bench.project(FILES);
    // Writing back what was just created would otherwise compete with the first agent.
    project.shell("sync -f .");

    bench.solo(verdicts::ROWS, |_| verdicts::measure(&project));
    let grep_row = grep_row.at_most(ripgrep(&project), " (`rg` alone)");
    bench.race([grep_row], |agent| [walk(agent, &project, (0..STEPS).map(grep)).median()]);
    for (rows, task) in [(shell_rows, shell as fn(usize) -> Task), (writing_rows, writing)] {
        bench.race(rows, |agent| {
            let commands = walk(agent, &project, (0..STEPS).map(task));
            [commands.median(), median([commands.steps[0].time])]
        });
    }
    bench.solo([sandbox_row], |deepcode| {
        [walk(&deepcode.guarded(), &project, (0..STEPS).map(shell)).median()]
    });
    bench.solo([trial_row], |deepcode| {
        let rounds = (0..STEPS).flat_map(|number| [edit(number), trial(number)]);
        // This waits for the first checkpoint, which has its own row.
        let first = (Job::Shell { command: "touch $TMPDIR/found".into() }, String::new());
        let steps = walk(&deepcode.guarded(), &project, [first].into_iter().chain(rounds)).steps;
        [median(steps.iter().skip(2).step_by(2).map(|step| step.time))]
    });
}

/// More than a known read-only command, and it succeeds only on the pending edit.
fn trial(number: usize) -> Task {
    let command =
        format!("grep REVISION {} > $TMPDIR/found && cat $TMPDIR/found", sample::path(number));
    (Job::Shell { command }, "u32 = 2".into())
}

/// `expr` alone is known to only read, and so needs no checkpoint.
fn writing(number: usize) -> Task {
    let command = format!("expr {number} + 7000000 > sum.txt && echo Wrote sum {number}");
    (Job::Shell { command }, format!("Wrote sum {number}"))
}

/// One hit in the whole tree, so that no search can stop early.
fn grep(number: usize) -> Task {
    (Job::Grep { pattern: pattern(number) }, sample::marker(number))
}

fn pattern(number: usize) -> String {
    format!(r"FILE_{number}_\w+")
}

fn ripgrep(project: &Project) -> f64 {
    median((0..STEPS).map(|number| {
        let started = Instant::now();
        let found =
            Process::spawn(project.command("rg").args(["-n", &pattern(number), "."])).finish();
        let time = started.elapsed();
        assert_contains(found.stdout, &sample::marker(number));
        time
    }))
}
