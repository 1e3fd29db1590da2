//! What the model does, which every front end can ask for.

use std::cell::LazyCell;
use std::fs;
use std::time::{Duration, Instant};

use deepcode_tests::{
    Project, Provider, Reply, assert_contains, bash, call, edit, json, read, say, write,
};

use super::fronts::{ANSWER, FRONTS};
use super::{
    Cost, FILE, HUNKS, LINE, Size, TREE, file_for_hunks, long_file, long_line, make_hunks,
};
use crate::agents::Deepcode;
use crate::{Bench, sample, sessions, sub_agents};

const HISTORY: Size = Size { usual: 2_000_000, label: "2 → 20 MB" };
const OUTPUT: Size = Size { usual: 100_000_000, label: "0.1 → 1 GB" };
const PROGRAM: Size = Size { usual: 200, label: "200 → 2,000 files" };
const SUB_AGENTS: Size = Size { usual: 8, label: "8 → 80" };

const RENAME: &str = "for (const {path} of await tools.grep({pattern: '_REVISION'})) {
    const text = await tools.read({file_path: path});
    await tools.write({file_path: path, content: text.replace('_REVISION', '_VERSION')});
}";

pub(super) fn run(bench: &Bench) {
    in_a_file(bench);
    with_history(bench);
    let full = &bench.deepcode;

    bench.turns("Command output", OUTPUT, |bytes| {
        let command = format!("yes 'Compiling part 7 of the build' | head -c {bytes}; echo Built");
        Scene::new(full, bench.project(0), [bash(&command)], "Built")
    });
    for (name, deepcode) in [("Code mode, pending", &full.guarded()), ("Code mode, written", full)]
    {
        bench.turns(name, PROGRAM, |files| {
            Scene::new(
                deepcode,
                bench.project(files),
                [call("code", json!({"code": RENAME}))],
                &format!("+{files} -{files}"),
            )
        });
    }
    bench.scale("Sub-agents", SUB_AGENTS, FRONTS.len(), |count, front| {
        let provider = sub_agents::provider(count, |reply| reply);
        let (ended, peak) = (FRONTS[front].turn)(&full.project(&bench.project(0), &provider), None);
        (ended - provider.replied(&provider.request(0)), peak)
    });
}

pub(super) fn in_a_tree(bench: &Bench) {
    let trees = [1, 10].map(|by| {
        LazyCell::new(move || {
            let (project, files) = (bench.project(0), TREE.usual * by);
            (0..files).for_each(|number| {
                project.write(&sample::path(number), sample::source(number, 20))
            });
            // Read once, so that the first front end does not pay for that alone.
            project.shell("! grep -rq absent_word src; sync -f .");
            project
        })
    });
    let tree = |files: usize| {
        let project = Project::clone(&trees[usize::from(files > TREE.usual)]);
        project.shell("rm -f note.txt");
        project
    };
    let full = &bench.deepcode;
    let writes = |text: &str| bash(&format!("echo {text} > note.txt && cat note.txt"));

    bench.turns("Glob", TREE, |files| {
        Scene::new(full, tree(files), [call("glob", json!({"pattern": "*_777.rs"}))], "file_777.rs")
    });
    bench.turns("Grep", TREE, |files| {
        let grep = call("grep", json!({"pattern": r"FILE_777_\w+"}));
        Scene::new(full, tree(files), [grep], &sample::marker(777))
    });
    bench.turns("First checkpoint", TREE, |files| {
        Scene::new(full, tree(files), [writes("First")], "First")
    });
    bench.turns("Shell step that writes", TREE, |files| {
        Scene::new(full, tree(files), [writes("First"), writes("Second")], "Second")
    });
    // Only this front end keeps an edit pending while the user watches.
    bench.scale("Trial", TREE, 1, |files, front| {
        let tried = || bash("cat note.txt > $TMPDIR/note && cat $TMPDIR/note");
        let calls = [bash("touch $TMPDIR/note"), write("note.txt", "Pending\n"), tried(), tried()];
        Scene::new(&full.guarded(), tree(files), calls, "Pending").play(front)
    });
    bench
        .scale("`@` completion", TREE, 1, |files, _| super::editing::complete(bench, &tree(files)));
}

fn in_a_file(bench: &Bench) {
    let guarded = bench.deepcode.guarded();
    for (what, size, text) in [("file", FILE, long_file as fn(_) -> _), ("line", LINE, long_line)] {
        let job = |name: &str, call: Reply, expected: &str| {
            bench.turns(&format!("{name} a long {what}"), size, |bytes| {
                Scene::new(&guarded, bench.project_of(text(bytes)), [call.clone()], expected)
            });
        };
        job("Read", read("text.rs"), "1\tfn ");
        job("Grep", call("grep", json!({"pattern": r"END: \w+"})), "END: u32");
        job("Edit", edit("text.rs", "END: u32", "END: u64"), "(+1 -1)");
    }
    bench.turns("Propose hunks", HUNKS, |hunks| {
        let expected = format!("(+{} -{hunks})", 2 * hunks);
        Scene::new(&guarded, bench.project_of(file_for_hunks(hunks)), [make_hunks()], &expected)
    });
}

fn with_history(bench: &Bench) {
    // Near the end of the window, tokens are counted, which would burden the larger size alone.
    let full = &bench.deepcode.with_window(100 * HISTORY.usual);
    let stored = [1, 10].map(|by| {
        LazyCell::new(move || {
            let (project, id, file) = sessions::long(bench, HISTORY.usual * by);
            let text = fs::read(&file).unwrap();
            (project, id, file, text)
        })
    });
    let resumed = |bytes: usize, scene: &dyn Fn(Project) -> Scene| {
        let (project, id, file, text) = &*stored[usize::from(bytes > HISTORY.usual)];
        fs::write(file, text).unwrap();
        Scene { resumed: Some(id.clone()), ..scene(project.clone()) }
    };
    bench.turns("Resume a history, and send it", HISTORY, |bytes| {
        resumed(bytes, &|project| Scene::new(full, project, [], &sample::marker(1)))
    });
    bench.turns("Read step after a history", HISTORY, |bytes| {
        let reads = || [read(&sample::path(1)), read(&sample::path(0))];
        resumed(bytes, &|project| Scene::new(full, project, reads(), &sample::marker(0)))
    });
    bench.turns("Resume a history, and compact it", HISTORY, |bytes| {
        let cramped = full.with_window(bytes / 4);
        resumed(bytes, &|project| Scene {
            most_bytes: bytes / 2,
            ..Scene::new(&cramped, project, [], "")
        })
    });
}

impl Bench {
    fn turns(&self, name: &str, size: Size, scene: impl Fn(usize) -> Scene) {
        self.scale(name, size, FRONTS.len(), |size, front| scene(size).play(front));
    }
}

/// A turn. It is timed from its last call, or without any from the start of the process.
struct Scene {
    deepcode: Deepcode,
    project: Project,
    resumed: Option<String>,
    calls: Vec<Reply>,
    /// What the last request must hold, and how large it may be.
    expected: String,
    most_bytes: usize,
}

impl Scene {
    fn new(
        deepcode: &Deepcode,
        project: Project,
        calls: impl Into<Vec<Reply>>,
        expected: &str,
    ) -> Self {
        let (deepcode, calls, expected) = (deepcode.clone(), calls.into(), expected.into());
        Self { deepcode, project, resumed: None, calls, expected, most_bytes: usize::MAX }
    }

    fn play(self, front: usize) -> Cost {
        let last_call = self.calls.len().checked_sub(1);
        let script = self.calls.into_iter().chain([say(ANSWER)]);
        let provider = Provider::start(script.map(|reply| reply.usage(1000, 0, 20)));
        let project = self.deepcode.project(&self.project, &provider);
        let launched = Instant::now();
        let (ended, peak) = (FRONTS[front].turn)(&project, self.resumed.as_deref());

        let last = provider.requests().pop().unwrap();
        assert_contains(
            if last_call.is_some() { last.result() } else { last.text() },
            &self.expected,
        );
        assert!(last.bytes.len() <= self.most_bytes);
        let start = last_call.map_or(launched, |call| provider.replied(&provider.request(call)));
        // The provider reads a long request far more slowly than deepcode writes it.
        let timed = provider.all_requests().into_iter().filter(|request| request.arrived > start);
        let reading: Duration = timed.map(|it| provider.replied(&it) - it.arrived).sum();
        ((ended - start).saturating_sub(reading), peak)
    }
}
