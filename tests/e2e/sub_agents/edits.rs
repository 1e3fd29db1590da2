//! Sub-agents edit one set of proposals, and never over each other.

use super::*;

const TEXT: &str = "wait = 10\nname = a\n";

#[test]
fn their_edits_are_the_parents_to_review_and_to_undo() {
    let provider = scripts([
        (GO, vec![start(&["One", "Two"]), read("a.txt")]),
        ("One", vec![edit("a.txt", "wait = 10", "wait = 20")]),
        ("Two", vec![edit("a.txt", "name = a", "name = b"), write("b.txt", "new\n")]),
    ]);
    let project = Project::new(&provider).file("a.txt", TEXT);
    let editor = project.editor().start();
    let session = editor.session();
    assert!(!session.ask(GO).all("proposalsChanged").is_empty());
    assert_contains(last(&provider, GO).result(), "wait = 20");
    assert_eq!((session.proposals().len(), project.read("a.txt")), (2, TEXT.into()));

    session.accept_all();
    assert_eq!(project.read("a.txt"), "wait = 20\nname = b\n");
    assert_eq!(session.request("turn/undo", json!({}))["complete"], true);
    assert_eq!((project.exists("b.txt"), project.read("a.txt")), (false, TEXT.into()));
}

#[test]
fn a_hook_runs_once_the_user_accepts_their_edit_in_a_later_process() {
    let provider = scripts([(GO, vec![start(&["One"])]), ("One", vec![edit("a.txt", "10", "20")])]);
    let hook =
        json!({"matcher": "Edit", "hooks": [{"type": "command", "command": "cp a.txt seen"}]});
    let hooks = json!({"hooks": {"PostToolUse": [hook]}}).to_string();
    let project = Project::new(&provider).file("a.txt", TEXT).file("~/.deepcode/hooks.json", hooks);
    assert_contains(project.deepcode(&["run", GO]).success().stdout, "+wait = 20");
    assert!(!project.exists("seen"));
    project.deepcode(&["session", "accept"]).success();
    assert_eq!(project.read("seen"), "wait = 20\nname = a\n");
}

#[test]
fn commands_that_write_take_turns_and_are_undone_with_the_edits_between_them() {
    // It fails if another is running, and lasts long enough for one to begin.
    let alone = || bash("mkdir lock && echo more >> d.txt && seq 200000 > /dev/null && rmdir lock");
    let provider = scripts([
        (GO, vec![start(&["One", "Two", "Three"])]),
        ("One", vec![alone(), alone(), alone()]),
        ("Two", vec![alone(), edit("a.txt", "10", "20"), alone()]),
        ("Three", vec![write("c.txt", "new\n"), alone(), edit("a.txt", "= a", "= b")]),
    ]);
    let project = Project::new(&provider).file("a.txt", TEXT).file("d.txt", "");
    let project = project.user_config(json!({"security": {"accessPreset": "full_access"}}));
    let editor = project.editor().start();
    let session = editor.session();
    session.ask(GO);
    assert_eq!(project.read("d.txt"), "more\n".repeat(6));
    assert_eq!(project.read("a.txt"), "wait = 20\nname = b\n");

    let undone = session.request("turn/undo", json!({}));
    assert_eq!(undone["complete"], true, "{undone}");
    assert_eq!([project.read("a.txt"), project.read("d.txt")], [TEXT, ""]);
    assert!(!project.exists("c.txt"));
}

#[test]
fn the_second_to_change_the_same_lines_gets_a_conflict_and_can_redo_its_edit() {
    let patch = "*** Begin Patch\n*** Delete File: a.txt\n*** End Patch";
    let late = [
        edit("a.txt", "wait = 10", "wait = 20"),
        write("a.txt", "wait = 20\nname = a\n"),
        call("apply_patch", json!({"patch": patch})),
    ];
    for (late, access) in late.iter().flat_map(|it| [(it, "ask"), (it, "full_access")]) {
        let (has_read, has_edited) = (Gate::new(), Gate::new());
        let first = edit("a.txt", "wait = 10", "wait = 100").stall(&has_read);
        let redone = [read("a.txt"), edit("a.txt", "wait = 100", "wait = 120")];
        let provider = scripts([
            (GO, vec![start(&["First", "Second"])]),
            // That the first reads its own edit tells the second nothing.
            ("First", vec![first, read("a.txt")]),
            ("Second", [[read("a.txt"), late.clone().stall(&has_edited)], redone].concat()),
        ]);
        let project = Project::new(&provider).file("a.txt", TEXT);
        let project = project.user_config(json!({"security": {"accessPreset": access}}));
        let editor = project.editor().start();
        let session = editor.session();
        session.start(GO);
        provider.request(3);
        has_read.open();
        session.next("toolEnded");
        has_edited.open();
        session.finish().ended("completed");

        assert_contains(last(&provider, "Second").texts("tool")[1], "Conflict: another agent");
        session.accept_all();
        assert_eq!(project.read("a.txt"), "wait = 120\nname = a\n");
    }
}
