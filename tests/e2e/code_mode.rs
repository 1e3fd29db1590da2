//! Programs that call tools.

use deepcode_tests::*;

pub(crate) fn program(code: &str) -> Reply {
    call("tools", json!({"tool": "code", "arguments": {"code": code}}))
}

/// Runs each program in a step of its own, and gives what the model was told of them.
fn results(project: &Project, access: &str, programs: &[&str]) -> Vec<String> {
    let provider = Provider::start(programs.iter().map(|it| program(it)).chain([say("Done.")]));
    project.clone().connect(&provider).deepcode(&["run", "--access", access, "Go"]).success();
    provider.results()
}

#[test]
fn a_change_to_many_files_takes_one_step_and_waits_for_review() {
    let rename = "const found = await tools.grep({pattern: 'old_name'});
        await Promise.all(found.map(async ({path}) =>
            tools.edit({file_path: path, old_string: 'old_name', new_string: 'new_name'})));
        return [found[0], tools.glob({pattern: '*.py'}).length];";
    let provider = Provider::start([program(rename), say("Done.")]);
    let project = Project::new(&provider);
    (0..310).for_each(|number| project.write(&format!("{number}.py"), "a\r\nold_name()\r\n"));
    let editor = project.editor().start();
    let session = editor.session();
    let turn = session.ask("Go");

    assert_eq!(
        provider.request(1).result(),
        "[{\"path\":\"0.py\",\"line\":2,\"text\":\"old_name()\"},310]\n\
         [312 calls, 310 edit, 1 glob, 1 grep, +310 -310. Edits of 310 files are pending the user's review.]"
    );
    assert!(!provider.request(0).tool_names().contains(&"code"));
    assert_eq!(turn.all("toolStarted").len(), 1);
    assert_contains(turn.text_of("toolOutput"), "edit 309.py: +1 -1\n");
    assert_eq!((session.hunks().len(), project.read("7.py")), (310, "a\r\nold_name()\r\n".into()));
    session.accept_all();
    assert_eq!(project.read("7.py"), "a\r\nnew_name()\r\n");
    session.request("turn/undo", json!({}));
    assert_eq!(project.read("7.py"), "a\r\nold_name()\r\n");
}

#[test]
fn a_file_that_is_read_and_written_back_keeps_all_else() {
    let text = |first| format!("\u{feff}{first}\r\n{}\n{}", "y".repeat(9000), "x\n".repeat(3000));
    let project = Project::unconnected().file("a", text("one"));
    let code = "tools.write({file_path: 'a', content: tools.read({file_path: 'a'}).replace('one', 'two')});
        return tools.read({file_path: 'a', offset: 3, limit: 2})";
    let told = results(&project, "full_access", &[code]);
    assert_eq!(told, ["x\nx\n\n[3 calls, 2 read, 1 write, +1 -1. Its edits are applied.]"]);
    assert_eq!(project.read("a"), text("two"));
}

#[test]
fn what_only_a_program_has_read_is_not_overwritten_by_the_model() {
    let typed = "tools.bash({command: 'echo typed >> a'}); tools.read({file_path: 'a'})";
    let provider = Provider::start([read("a"), program(typed), write("a", "two\n"), say("Done.")]);
    let project = Project::new(&provider).file("a", "one\n");
    project.deepcode(&["run", "--access", "full_access", "Go"]).success();
    assert_eq!(project.read("a"), "one\ntyped\n");
}

#[test]
fn rules_and_read_only_hold_inside_a_program() {
    let rules = json!({"security": {"permissions": {"read": {"private/*": "deny"}}}});
    let project = Project::unconnected().user_config(rules).file("private/a", "payroll");
    let told = results(
        &project,
        "read_only",
        &[
            "return tools.read({file_path: 'private/a'})",
            "try { tools.write({file_path: 'b', content: 'x'}) } catch {}; return 'All went well'",
            "\ntools.bash({command: 'echo x > b'})",
            "tools.code({code: ''})",
        ],
    );
    assert_contains(&told[0], "The program failed at line 1: Refused");
    assert_contains(&told[1], "[1 call, 1 write, 1 failed. The first failure: Refused");
    assert_contains(&told[2], "The program failed at line 2: Refused");
    assert_contains(&told[3], "cannot start another");
    assert!(!project.exists("b") && !told[0].contains("payroll"));
}

#[test]
fn a_preset_and_a_rule_can_each_take_programs_or_their_calls_away() {
    let denied = json!({"security": {"permissions": {"code": "deny"}}});
    let told = results(&Project::unconnected().user_config(denied), "full_access", &["return 1"]);
    assert_contains(&told[0], "Refused");

    let project = Project::unconnected()
        .file("~/.agents/presets/p.md", "---\ntools: read, code\n---\n")
        .user_config(json!({"agents": {"defaults": {"defaultPreset": "p"}}}));
    let told = results(&project, "full_access", &["tools.bash({command: 'true'})"]);
    assert_contains(&told[0], "The preset `p` has no tool `bash`");
}

#[test]
fn a_command_asks_and_shows_as_any_other() {
    let code =
        "try { tools.bash({command: 'touch m; exit 3'}) } catch (error) { return error.message }";
    let provider = Provider::start([program(code), say("Done.")]);
    let project = Project::new(&provider);
    let editor = project.editor().start();
    let turn = editor.session().ask_and_answer("Go", "once");
    assert_eq!(turn.all("permissionRequested")[0]["title"], "touch m; exit 3");
    let started: Vec<_> = turn.all("toolStarted").iter().map(|it| string(&it["tool"])).collect();
    assert_eq!(started, ["code", "bash"]);
    assert_contains(provider.request(1).result(), "[exit code 3]");
    assert!(project.exists("m"));
}

#[test]
fn a_program_sees_placeholders_and_its_edits_keep_the_secret() {
    let token = fake_token(1);
    let project = Project::unconnected().file("a.py", format!("token = \"{token}\"\n"));
    let code = "const text = tools.read({file_path: 'a.py'});
        tools.write({file_path: 'a.py', content: text.replace('token', 'auth')});
        let thrown; try { tools.bash({command: 'cat a.py; false'}) } catch (it) { thrown = it.message }
        const seen = [text, tools.grep({pattern: 'auth'})[0].text, tools.bash({command: 'cat a.py'}), thrown];
        return seen.map(it => [...it].join(' ')).join('\\n')";
    let told = results(&project, "full_access", &[code])[0].replace(' ', "");
    assert_eq!(told.lines().filter(|it| it.ends_with("»\"")).count(), 4, "{told}");
    assert_lacks(&told, &token[8..20]);
    assert_eq!(project.read("a.py"), format!("auth = \"{token}\"\n"));
}

#[test]
fn a_program_that_runs_away_fails_that_call_alone() {
    let endless = |code| call("code", json!({"code": code, "timeout": 0.2}));
    let patient = |code| call("code", json!({"code": code, "timeout": 120}));
    let cases = [
        (endless("for (;;) try { for (;;); } catch {}"), "endless loop"),
        (endless("[].indexOf.call({length: 2 ** 53}, 1)"), "endless loop"),
        (endless("for (;;) await 0"), "endless loop"),
        (patient("const all = []; for (;;) all.push(new ArrayBuffer(2e7))"), "256 MB"),
        (patient("const f = () => f() + 1; f()"), "stack"),
        (patient("for (;;) console.log('x'.repeat(1e4))"), "over 1 MB"),
        (patient("await new Promise(() => {})"), "nothing will settle"),
        (patient("\n\nlet = = 1"), "at line 3"),
        (patient("throw 'No.'"), "threw: No."),
        (patient("await import('os')"), "failed"),
        (patient("return [typeof require, typeof fetch, typeof std]"), "ed\",\"undefined\",\"un"),
        (
            patient("console.log('a', new Set([1])); return '\\ud800'"),
            "a [1]\n\u{fffd}\n[0 calls.]",
        ),
    ];
    let (calls, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    let provider = Provider::start(calls.into_iter().chain([say("Done.")]));
    Project::new(&provider).deepcode(&["run", "Go"]).success();
    assert_eq!(provider.results().len(), expected.len());
    provider.results().iter().zip(expected).for_each(|(told, part)| assert_contains(told, part));
}

#[test]
fn a_cancel_ends_the_program_and_keeps_its_edits() {
    let code = "tools.write({file_path: 'a', content: 'x'}); for (;;);";
    let provider = Provider::start([call("code", json!({"code": code, "timeout": 120}))]);
    let project = Project::new(&provider);
    let editor = project.editor().start();
    let session = editor.session();
    session.start("Go");
    session.next("toolOutput");
    assert_contains(string(&session.cancel().all("toolEnded")[0]["summary"]), "cancelled");
    assert_eq!(session.hunks().len(), 1);
}
