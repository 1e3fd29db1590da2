//! Commands run on pending edits, and the project stays as it is.
#![cfg(target_os = "linux")]

use std::collections::BTreeMap;

use deepcode_tests::*;

use crate::sandbox::{self, Kind};

const TRIAL: &str = "[A trial";

fn project() -> Project {
    sandbox::project(Kind::Bubblewrap)
}

fn allowing_commands(project: Project) -> Project {
    project.user_config(json!({"security": {"permissions": {"bash": "allow"}}}))
}

/// One turn for each list of calls.
fn turns<const N: usize>(turns: [Vec<Reply>; N]) -> Provider {
    Provider::start(turns.into_iter().flat_map(|calls| calls.into_iter().chain([say("Done.")])))
}

/// What the newest trial printed.
fn printed(provider: &Provider) -> String {
    let result = provider.results().pop().unwrap();
    result.split_once(TRIAL).unwrap_or_else(|| panic!("no trial: {result}")).0.trim_end().to_owned()
}

/// Every name, time, mode and byte, of `.git` too.
fn fingerprint(project: &Project) -> String {
    project.shell("find . -printf '%p %m %T@ %C@\\n' -type f -exec cksum {} + | sort")
}

fn check(session: &Session) -> Value {
    session.request("proposal/list", json!({}))["check"].clone()
}

/// `source` holds `answer0`, and the test wants `answer5`.
fn five_rounds(project: Project, source: &str, command: &str) {
    let round =
        |n: u32| [edit(source, &format!("answer{}", n - 1), &format!("answer{n}")), bash(command)];
    let provider = turns([(1..=5).flat_map(round).collect()]);
    let project = project.connect(&provider);
    let before = fingerprint(&project);
    let editor = project.editor().start();
    let session = editor.session();
    let turn = session.ask_and_answer("Go", "session");
    assert_eq!(turn.all("permissionRequested").len(), 1);
    let codes =
        turn.all("toolEnded").into_iter().filter_map(|ended| ended["facts"]["exitCode"].as_i64());
    assert_eq!(
        Vec::from_iter(codes.map(|code| code == 0)),
        [false, false, false, false, true],
        "{:#?}",
        provider.results()
    );
    assert_eq!(check(&session)["text"], format!("`{command}` passed on these changes"));
    assert_eq!(fingerprint(&project), before);
    session.accept_all();
    project.shell(command);
}

const MANIFEST: &str = "[package]\nname = \"sample\"\nedition = \"2021\"\n[workspace]\n";

#[test]
fn real_runners_take_five_rounds_with_one_question_in_rust() {
    let source =
        "pub const A: &str = \"answer0\";\n#[test] fn right() { assert!(A.ends_with('5')); }\n";
    five_rounds(
        project().file("Cargo.toml", MANIFEST).file("src/lib.rs", source),
        "src/lib.rs",
        "cargo test --lib",
    );
}

#[test]
fn real_runners_take_five_rounds_with_one_question_in_node() {
    let project = project()
        .file("package.json", r#"{"scripts": {"test": "node test.js"}}"#)
        .file("a.js", "module.exports = 'answer0';\n")
        .file("test.js", "require('assert').equal(require('./a'), 'answer5');\n");
    five_rounds(project, "a.js", "npm test");
}

#[test]
fn real_runners_take_five_rounds_with_one_question_in_python() {
    let project = project()
        .file("a.py", "A = 'answer0'\n")
        .file("test_a.py", "import a\ndef test_a():\n    assert a.A == 'answer5'\n");
    five_rounds(project, "a.py", "pytest");
}

/// `command` builds `source` and prints its word. Every version has the same size.
fn never_stale(project: Project, source: &str, command: &str) {
    let provider = turns([
        vec![write("notes", "pending\n"), edit(source, "one", "two"), bash(command)],
        vec![edit(source, "two", "six"), bash(command)],
        vec![bash(command)],
    ]);
    let project = allowing_commands(project.connect(&provider));
    assert_eq!(project.shell(command), "one\n");
    let editor = project.editor().start();
    let session = editor.session();
    for word in ["two", "six"] {
        session.ask("Go");
        assert_eq!(printed(&provider), word);
    }
    session.reject(
        session.hunks().iter().find(|hunk| string(&hunk["newText"]).contains("six")).unwrap(),
    );
    session.ask("Go");
    assert_eq!(printed(&provider), "one");
    assert_eq!(project.shell(command), "one\n");
}

fn rust_program() -> Project {
    project().file("Cargo.toml", MANIFEST).file("src/main.rs", "fn main() { println!(\"one\"); }\n")
}

fn made_by_make() -> Project {
    project()
        .file("Makefile", "out: in\n\trm -f out; cp in out\n")
        .file("in", "one\n")
        .file(".gitignore", "out\n")
}

#[test]
fn real_runners_never_use_a_stale_build() {
    never_stale(rust_program(), "src/main.rs", "cargo run -q");
    let elsewhere = rust_program();
    let target = elsewhere.path("../target");
    never_stale(elsewhere.env("CARGO_TARGET_DIR", target), "src/main.rs", "cargo run -q");
    never_stale(made_by_make(), "in", "make -s && cat out");
    never_stale(project().file("a.py", "print('one')\n"), "a.py", "python3 -c 'import a'");
}

#[test]
fn real_runners_rebuild_only_what_changed() {
    let provider = turns([vec![
        edit("part/src/lib.rs", "1", "2"),
        bash("cargo test"),
        edit("src/main.rs", "one", "two"),
        bash("cargo test"),
        bash("cargo test"),
    ]]);
    let package = |name: &str| format!("[package]\nname = \"{name}\"\nedition = \"2021\"\n");
    let project = allowing_commands(rust_program().connect(&provider))
        .file(
            "Cargo.toml",
            format!("{MANIFEST}[dependencies]\npart.path = \"part\"\nrest.path = \"rest\"\n"),
        )
        .file("part/Cargo.toml", package("part"))
        .file("part/src/lib.rs", "pub const A: u8 = 1;\n")
        .file("rest/Cargo.toml", package("rest"))
        .file("rest/src/lib.rs", "");
    project.shell("cargo test");
    let editor = project.editor().start();
    editor.session().ask("Go");
    let results = provider.results();
    let compiled = |result: &str| {
        ["rest", "part", "sample"].map(|name| result.contains(&format!("Compiling {name}")))
    };
    assert_eq!(
        [1, 3, 4].map(|at| compiled(&results[at])),
        [[false, true, true], [false, false, true], [false; 3]],
        "{results:#?}"
    );
}

#[test]
fn real_runners_are_not_misled_by_a_build_of_the_users_own() {
    let provider = turns([
        vec![edit("in", "one", "two"), bash("sh -c 'touch $TMPDIR/a'")],
        vec![bash("make -s && cat out")],
    ]);
    let project = allowing_commands(made_by_make().connect(&provider));
    let editor = project.editor().start();
    let session = editor.session();
    session.ask("Go");
    project.shell("make");
    session.ask("Go");
    assert_eq!(printed(&provider), "two");
}

#[test]
fn changes_to_sources_become_proposals_and_output_stays_private() {
    let line = "sed -i s/one/two/ a; rm b; mv old new; rm -r again; mkdir again; echo 2 > again/kept; \
        echo made > c; mkdir build; echo built > build/out; chmod +x pending";
    let provider = turns([
        vec![
            write("pending", "#!/bin/sh\necho ran\n"),
            bash(line),
            bash("printf 'a\\0' > image"),
            bash("./pending; cat a build/out again/*; ls"),
        ],
        vec![write("d", ""), bash("ls")],
    ]);
    let files = ["a", "b", "old/deep/file", "again/kept", "again/lost"];
    let project =
        files.iter().fold(allowing_commands(project().connect(&provider)), |project, file| {
            project.file(file, "one\n")
        });
    project.write(".gitignore", "/build\n");
    let before = fingerprint(&project);
    let editor = project.editor().start();
    let session = editor.session();
    session.ask("Go");
    assert_contains(
        &provider.results()[1],
        "became edits of yours: a, again/kept, again/lost, b, c, new/deep/file, old/deep/file.",
    );
    assert_contains(&provider.results()[2], "not text files: image.");
    assert_contains(&provider.results()[1], "cannot change modes: pending.");
    assert_eq!(
        printed(&provider),
        "ran\ntwo\nbuilt\n2\na\nagain\nbuild\nc\nimage\nnew\nold\npending"
    );
    assert_eq!(fingerprint(&project), before);

    session.accept_all();
    assert_eq!(
        project.shell("grep -r . * | sort"),
        "a:two\nagain/kept:2\nc:made\nnew/deep/file:one\npending:#!/bin/sh\npending:echo ran\n"
    );
    session.ask("Go");
    assert_lacks(printed(&provider), "build");
}

#[test]
fn a_move_that_cannot_be_proposed_loses_nothing() {
    let moves = [
        ("logo", "mv logo moved"),
        ("data", "gzip data"),
        ("data", "mkdir ignored && mv data ignored"),
        ("pending", "mv pending ignored"),
        ("data", "sh .hide"),
    ];
    for (file, line) in moves {
        let provider = turns([vec![write("pending", "new\n"), bash(line)]]);
        let project = allowing_commands(project().connect(&provider))
            .file("logo", "a\0")
            .file("data", "one\n")
            .file(".hide", "mv data a.pem")
            .file(".gitignore", "ignored\n");
        let editor = project.editor().start();
        let session = editor.session();
        session.ask("Go");
        assert_contains(&provider.results()[1], &format!("nothing is pending): {file}."));
        assert_eq!(check(&session), Value::Null, "{line}");
        session.accept_all();
        assert_eq!(project.shell("ls"), "data\nlogo\npending\n", "{line}");
    }
}

#[test]
fn what_a_trial_writes_is_judged_like_any_edit() {
    let secret = ["Zq7", "Wx9", "Kv3", "Jm5"].concat().repeat(2);
    let provider =
        turns([vec![write("a", "a\n"), bash("sh step"), bash("grep -r Zq7 --include=*.pem .")]]);
    let project = allowing_commands(project().connect(&provider))
        .file(".env", format!("SERVICE_TOKEN={secret}\n"))
        .file(
            "step",
            "cp .env notes; cp .env a.pem; echo {} > deepcode_config.json; touch .git/made",
        );
    let editor = project.editor().start();
    let session = editor.session();
    session.ask("Go");
    assert_contains(&provider.results()[1], "may not be edited: a.pem.");
    assert_contains(&provider.results()[1], ".git/made': Read-only file system");
    assert_eq!(printed(&provider), "[exit code 1]");
    // It ran with a file that the review does not hold.
    assert_eq!(check(&session), Value::Null);
    let flags: Vec<_> =
        session.hunks().iter().filter_map(|hunk| Some(hunk["flag"].as_str()?.to_owned())).collect();
    assert_eq!(flags.len(), 2);
    assert_contains(&flags[0], "notes gets a secret");
    assert_contains(&flags[0], "deepcode_config.json");
}

#[test]
fn what_must_be_real_asks_to_accept_first() {
    let leaving = call("bash", json!({"command": "touch made", "unsandboxed": true}));
    let calls = [
        bash("git add a"),
        bash("npm install"),
        bash("python3 -m pip install ."),
        bash("rm .git/index.lock"),
        leaving,
    ];
    let provider =
        turns([[write("a", "a\n")].into_iter().chain(calls).collect(), vec![bash("git add a")]]);
    let project = allowing_commands(project().connect(&provider));
    let editor = project.editor().start();
    let session = editor.session();
    let turn = session.ask_and_answer("Go", "deny");
    let first_choices = turn
        .all("permissionRequested")
        .into_iter()
        .map(|question| string(&question["choices"][0]["decision"]));
    assert_eq!(Vec::from_iter(first_choices), ["acceptAndRun"; 5]);
    session.ask_and_answer("Go", "acceptAndRun");
    assert_eq!(project.shell("git status --short"), "A  a\n");
}

#[test]
fn without_overlays_edits_are_accepted_first_and_doctor_says_why() {
    let old = project();
    let refusal = "case \"$*\" in *--overlay*) echo 'Unknown option' >&2; exit 1; esac";
    sandbox::before_bubblewrap(&old, refusal);
    for (project, why) in
        [(old, "Unknown option"), (sandbox::project(Kind::Landlock), "they need bubblewrap")]
    {
        let provider = turns([vec![write("a", "new\n"), bash("cp a b")]]);
        assert_contains(project.deepcode(&["doctor"]).stdout, why);
        let project = allowing_commands(project.connect(&provider));
        let editor = project.editor().start();
        assert_eq!(
            editor.session().ask_and_answer("Go", "acceptAndRun").all("permissionRequested").len(),
            1
        );
        assert_eq!(project.read("b"), "new\n");
    }
}

#[test]
fn the_check_turns_stale_with_the_text_and_one_action_runs_it_again() {
    let provider =
        turns([vec![write("a", "a\n"), write("b", "b\n"), write("c", "c\n"), bash("sh test")]]);
    let project = project().connect(&provider).file("test", "test -f c");
    let editor = project.editor().start();
    let session = editor.session();
    session.ask_and_answer("Go", "once");
    let state = || ["passed", "stale"].map(|field| check(&session)[field] == true);
    session.accept(&session.hunks()[0]);
    assert_eq!(state(), [true, false]);
    session.reject(&session.hunks()[1]);
    assert_eq!(state(), [true, true]);
    assert_contains(session.ask("/check").text_of("notice"), "`sh test` failed on these changes");
    assert_eq!(state(), [false, false]);
    editor.open("test");
    editor.replace("test", "c", "b");
    assert_eq!(state(), [false, true]);
    session.ask("/check");
    assert_eq!(state(), [true, false]);

    project.write("a", "changed by another program\n");
    while !state()[1] {
        session.next("proposalsChanged");
    }
}

#[test]
fn a_check_passes_beside_output_and_once_its_new_files_are_tested() {
    let line = "sh a && echo same > built/kept && echo new > built/out && echo made > b";
    let provider = turns([vec![write("a", "true\n"), bash(line)]]);
    let project = allowing_commands(project().connect(&provider))
        .file("built/kept", "same\n")
        .file(".gitignore", "built\n");
    project.shell("git init -q && git add -f built");
    let editor = project.editor().start();
    let session = editor.session();
    session.ask("Go");
    assert_eq!(check(&session)["passed"], false);
    session.ask("/check");
    assert_eq!(check(&session)["passed"], true, "{}", check(&session));
}

#[test]
fn no_check_passes_on_what_the_review_lacks() {
    for (lines, text) in [
        (&["sh test", "mkdir made && ls"][..], "`sh test` failed on these changes"),
        (&["sed -i s/bad/good/ image", "sh test"], "but with a change to image that cannot"),
        (&["chmod +x a", "./a"], "but with a change to a that cannot"),
        (&["ln -s a link", "sh link"], "but with a change to link that cannot"),
        (&["echo true > vendor/test", "sh vendor/test"], "but with a change to vendor/test that"),
        (&["rm -r vendor", "sh a"], "but with a change to vendor/test that cannot"),
        (&["sh a && echo false > b"], "but it created b, which it may not have tested"),
    ] {
        let calls = [write("a", "true\n")].into_iter().chain(lines.iter().map(|line| bash(line)));
        let provider = turns([calls.collect()]);
        let project = allowing_commands(project().connect(&provider))
            .file("image", "bad\0")
            .file("test", "grep -q good image")
            .file("vendor/test", "false")
            .file(".gitignore", "vendor\n");
        project.shell("git init -q && git add -f vendor");
        let editor = project.editor().start();
        let session = editor.session();
        session.ask("Go");
        assert_contains(string(&check(&session)["text"]), text);
        assert_eq!(check(&session)["passed"], false);
    }
}

#[test]
fn a_stock_editor_and_the_terminal_show_the_check() {
    let calls = || turns([vec![edit("a", "one", "two"), bash("sh test")]]);
    let provider = calls();
    let project = allowing_commands(project().connect(&provider))
        .file("a", "one\n")
        .file("test", "grep -q two a");
    assert_contains(
        project.deepcode(&["run", "Go"]).success().stderr,
        "`sh test` passed on these changes.",
    );

    let provider = calls();
    let project = project.connect(&provider);
    let editor = project.editor().stock().start();
    editor.open("a");
    editor.ask("Go");
    let wait_for_hint = |text: &str| {
        editor.wait_for_diagnostics_that("a", |hints| {
            hints.iter().any(|hint| string(&hint["message"]).contains(text))
        })
    };
    wait_for_hint("passed on these changes");
    editor.replace("a", "one\n", "one\nmore\n");
    wait_for_hint("passed on earlier text");
    editor.pick_action("a", &editor.range_of("a", "more"), "Run again");
    wait_for_hint("passed on these changes");
}

#[test]
fn the_user_types_saves_and_switches_branch_during_a_trial() {
    let line = "sed -i s/one/formatted/ typed saved switched calm; echo waiting; cat ../outside/go";
    for action in ["typed", "saved", "switched"] {
        let provider =
            turns([vec![write("new", "new\n"), bash("sh wait")], vec![bash("sh format")]]);
        let project = ["typed", "saved", "switched", "calm"]
            .iter()
            .fold(project(), |project, file| project.file(file, "one\n"));
        let project = allowing_commands(project.connect(&provider))
            .file("format", line)
            .file("wait", line.split_once("; ").unwrap().1);
        project.shell("mkfifo ../outside/go; git add .; git commit -qm a; git checkout -qb other; echo theirs > switched; git commit -qam b");
        let editor = project.editor().start();
        let session = editor.session();
        let during_a_trial = |text: &str| {
            session.start("Go");
            session.next("toolOutput");
            if action == "switched" {
                project.shell("git checkout -q -");
            } else {
                editor.splice(action, 0..0, text);
                if action == "saved" {
                    editor.save(action);
                }
                // A round trip, so that the server has taken that in.
                session.hunks();
            }
            project.write("../outside/go", "");
            session.finish().ended("completed");
        };
        if action == "switched" {
            project.shell("git checkout -q -");
        } else {
            editor.open(action);
        }
        during_a_trial("mine\n");
        while check(&session)["stale"] == false {
            session.next("proposalsChanged");
        }
        assert_eq!(check(&session)["stale"], true);

        during_a_trial("also ");
        assert_contains(
            provider.results().pop().unwrap(),
            &format!("someone else changed them meanwhile: {action}."),
        );
        session.accept_all();
        assert_eq!(project.read("calm"), "formatted\n");
        match action {
            "switched" => assert_eq!(project.read(action), "one\n"),
            _ => assert_eq!(editor.text(action), "also mine\none\n"),
        }
    }
}

#[test]
fn a_trial_that_writes_too_much_is_ended_and_dropped() {
    let provider =
        turns([vec![write("a", "a\n"), bash("truncate -s 33G big; sleep 600"), bash("ls")]]);
    allowing_commands(project().connect(&provider)).deepcode(&["run", "Go"]).success();
    assert_contains(&provider.results()[1], "wrote over 32 GB");
    assert_eq!(printed(&provider), "a");
}

#[test]
fn overlays_are_private_and_gone_after_a_crash_or_an_exit() {
    let provider = Provider::start([
        write("a", "a\n"),
        bash("echo started; sleep 600"),
        write("a", "a\n"),
        bash("ls"),
        say("Done."),
    ]);
    let project = allowing_commands(project().connect(&provider));
    let mut crashing = project.spawn(&["run", "--json", "Go"]);
    crashing.close_input();
    crashing.wait_for_stdout("toolOutput");
    crashing.kill();
    assert_eq!(project.shell("cd ~/.deepcode/scratch; stat -c %a .; ls | wc -l"), "700\n1\n");

    let editor = project.editor().start();
    editor.session().ask("Go");
    editor.quit();
    assert_eq!(project.shell("ls ~/.deepcode/scratch"), "");
}

/// Random edits, deletions, moves, typing, accepts and rejects, with a trial after each.
#[test]
fn a_command_reads_exactly_the_view() {
    const NAMES: [&str; 5] = ["a", "b é", "d/a", "d/e/f", "g/-h"];
    const LISTING: &str =
        "find . -name .git -prune -o -type f -exec grep -H '' {} + | LC_ALL=C sort";
    let next = std::sync::Arc::new(std::sync::Mutex::new(Vec::<Reply>::new()));
    let queue = next.clone();
    let provider = Provider::answering(move |request| {
        let reply = (!request.tool_names().is_empty()).then(|| queue.lock().unwrap().pop());
        reply.flatten().unwrap_or_else(|| say("Done."))
    });
    for seed in 0..4 {
        let mut random = fastrand::Rng::with_seed(seed);
        let project = allowing_commands(project().connect(&provider))
            .file("typed", "0\n")
            .file("a", "0\n")
            .file("d/a", "0\n");
        let editor = project.editor().start();
        let session = editor.session();
        editor.open("typed");
        let mut settled = BTreeMap::from([("a", 0), ("d/a", 0)]);
        let mut view = settled.clone();
        for step in 1..=25 {
            let (name, other) =
                (NAMES[random.usize(..NAMES.len())], NAMES[random.usize(..NAMES.len())]);
            let patch = |body: String| {
                call(
                    "apply_patch",
                    json!({"patch": format!("*** Begin Patch\n{body}\n*** End Patch")}),
                )
            };
            let change = match (random.u8(..9), view.get(name).copied()) {
                (0, _) => {
                    session.accept_all();
                    settled = view.clone();
                    None
                }
                (1, _) => {
                    session.reject_all();
                    view = settled.clone();
                    None
                }
                (2, Some(_)) => {
                    view.remove(name).map(|_| patch(format!("*** Delete File: {name}")))
                }
                (3, Some(_)) => view.remove(name).map(|_| bash(&format!("rm './{name}'"))),
                (4, Some(old)) if !view.contains_key(other) => {
                    view.remove(name);
                    view.insert(other, step);
                    Some(patch(format!(
                        "*** Update File: {name}\n*** Move to: {other}\n@@\n-{old}\n+{step}"
                    )))
                }
                (kind, old) => {
                    view.insert(name, step);
                    Some(match old {
                        _ if kind > 6 => bash(&format!("mkdir -p d/e g; echo {step} > '{name}'")),
                        Some(old) => edit(name, &old.to_string(), &step.to_string()),
                        None => write(name, &format!("{step}\n")),
                    })
                }
            };
            editor.splice("typed", 0..editor.text("typed").len(), &format!("{step}\n"));
            *next.lock().unwrap() = [bash(LISTING)].into_iter().chain(change).collect();
            session.ask("Go");
            let mut lines: Vec<_> = view
                .iter()
                .chain([(&"typed", &step)])
                .map(|(name, number)| format!("./{name}:{number}"))
                .collect();
            lines.sort();
            assert_eq!(
                printed(&provider),
                lines.join("\n"),
                "seed {seed}, step {step}: {:?}",
                provider.results().iter().rev().nth(1)
            );
        }
    }
}
