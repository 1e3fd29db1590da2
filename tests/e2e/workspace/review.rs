//! Reviewing proposals while the user goes on typing.

use deepcode_tests::*;

const TEXT: &str = "one\ntwo\nthree\nfour\nfive\n";

#[test]
fn unsaved_typing_and_an_edit_of_another_line_both_survive() {
    let provider = Provider::start([read("a"), edit("a", "five", "5"), say("Done.")]);
    let project = Project::new(&provider).file("a", TEXT);
    let editor = project.editor().start();
    editor.replace("a", "one", "zero\none");
    let session = editor.session();
    session.ask("Go");
    assert_contains(&provider.results()[0], "zero");

    editor.replace("a", "four\n", "four!\ntyped\n");
    assert_eq!(editor.slice("a", &session.hunks()[0]["range"]), "five\n");
    session.accept_all();
    assert_eq!(editor.text("a"), "zero\none\ntwo\nthree\nfour!\ntyped\n5\n");
    assert_eq!(project.read("a"), TEXT, "only the user saves their typing");
}

#[test]
fn typing_in_a_hunk_is_a_conflict_and_the_model_is_told() {
    let provider = Provider::start([edit("a", "two", "2"), say("Done."), say("I see.")]);
    let project = Project::new(&provider).file("a", TEXT);
    let editor = project.editor().start();
    let session = editor.session();
    session.ask("Go");

    editor.replace("a", "two", "mine");
    assert_contains(session.request_error("proposal/accept", json!({})), "has changed");
    assert_eq!(editor.text("a"), TEXT.replace("two", "mine"));
    assert_eq!(session.hunks()[0]["conflicted"], true);
    session.ask("And now?");
    assert_contains(provider.request(2).text(), "changed under this edit");
}

#[test]
fn after_a_rejection_the_model_sees_only_the_other_hunk_and_is_told() {
    let provider = Provider::start([
        edit("a", "one", "first"),
        edit("a", "five", "last"),
        say("Done."),
        read("a"),
        say("I see."),
    ]);
    let project = Project::new(&provider).file("a", TEXT);
    let editor = project.editor().start();
    let session = editor.session();
    session.ask("Go");
    let ids = [&session.hunks()[0]["hunkId"]];
    session.request("proposal/reject", json!({"hunkIds": ids, "comment": "Keep the top."}));
    session.ask("Look again");

    let request = provider.request(4);
    assert_contains(request.result(), "last");
    assert_lacks(request.result(), "first");
    assert_contains(request.texts("user").concat(), "-one\n+first\nTheir comment: Keep the top.");
}

#[test]
fn accepting_saves_a_clean_buffer_and_writes_a_closed_file() {
    let provider =
        Provider::start([edit("open", "two", "2"), edit("closed", "two", "2"), say("Done.")]);
    let project = Project::new(&provider).file("open", TEXT).file("closed", TEXT);
    let editor = project.editor().start();
    editor.open("open");
    let session = editor.session();
    session.ask("Go");
    assert_eq!([project.read("open"), project.read("closed")], [TEXT; 2]);
    session.accept_all();
    assert_eq!([project.read("open"), project.read("closed")], [&*TEXT.replace("two", "2"); 2]);
    assert!(!editor.is_open("closed") && !editor.is_unsaved("open"));
}

#[test]
fn two_sessions_never_overwrite_each_other() {
    let provider = Provider::start([
        edit("a", "two", "mine"),
        say("Done."),
        edit("a", "two", "theirs"),
        say("Done."),
    ]);
    let project = Project::new(&provider).file("a", TEXT);
    let editor = project.editor().start();
    let sessions = [editor.session(), editor.session()];
    sessions.iter().for_each(|session| _ = session.ask("Go"));
    sessions[0].accept_all();
    assert_contains(sessions[1].request_error("proposal/accept", json!({})), "has changed");
    assert_eq!(project.read("a"), TEXT.replace("two", "mine"));
}

#[test]
fn a_column_inside_a_character_or_past_the_line_is_clamped() {
    let (before, after, end) = ("Hello |🌍 World!", "Hello 🌍| World!", "Hello 🌍 World!|");
    for (encoding, expected) in [
        (Encoding::Utf8, [before, before, end]),
        (Encoding::Utf16, [before, after, end]),
        (Encoding::Utf32, [after, "Hello 🌍 |World!", end]),
    ] {
        let provider = Provider::start([read("a"), say("Done.")]);
        let project = Project::new(&provider).file("a", "Hello 🌍 World!\n".repeat(3));
        let editor = project.editor().encoding(encoding).start();
        editor.open("a");
        let insert = |at| json!({"range": range(at, at), "text": "|"});
        let changes = [(0, 7), (1, 8), (2, 999)].map(insert);
        let document = json!({"uri": editor.uri("a"), "version": 1});
        editor.notify(
            "textDocument/didChange",
            json!({"textDocument": document, "contentChanges": changes}),
        );
        editor.session().ask("Go");
        let result = provider.results().remove(0);
        let lines =
            result.lines().filter_map(|line| line.find("Hello").map(|start| &line[start..]));
        assert_eq!(Vec::from_iter(lines), expected, "{encoding:?}");
    }
}
