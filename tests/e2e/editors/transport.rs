//! The LSP connection: order, load, cancellation, bad messages and endings.
//!
//! Each test stands for something that tower-lsp gets wrong when left to itself.

use deepcode_tests::*;

/// An editor that holds back its answers, and a session whose accept will wait for one.
fn with_waiting_edit(test: impl FnOnce(&Editor, &Session)) -> Editor {
    let provider = Provider::start([edit("a.txt", "one", "1"), say("Done.")]);
    let project = Project::new(&provider).file("a.txt", "one\n");
    let editor = project.editor().start();
    editor.open("a.txt");
    let session = editor.session();
    session.ask("Use a digit.");
    editor.pause();
    test(&editor, &session);
    editor
}

#[test]
fn changes_apply_in_order_however_fast_they_come() {
    let provider = Provider::start([read("a.txt"), say("Seen.")]);
    let project = Project::new(&provider).file("a.txt", "");
    let editor = project.editor().start();

    // Any two of these in the wrong order leave another text.
    for number in 0..1000 {
        editor.splice("a.txt", 0..0, &format!("x{}", number % 10));
        editor.splice("a.txt", 0..1, "");
    }
    editor.session().ask("Read it.");
    assert_contains(&provider.results()[0], &"9876543210".repeat(100));
}

#[test]
fn a_change_without_a_range_replaces_the_whole_text() {
    let provider = Provider::start([read("a.txt"), say("Seen.")]);
    let project = Project::new(&provider).file("a.txt", "stale\n");
    let editor = project.editor().start();
    editor.open("a.txt");

    let document = json!({"uri": editor.uri("a.txt"), "version": 1});
    let change = json!({"textDocument": document, "contentChanges": [{"text": "fresh\n"}]});
    editor.notify("textDocument/didChange", change);
    editor.session().ask("Read it.");
    assert_contains(&provider.results()[0], "fresh");
    assert_lacks(&provider.results()[0], "stale");
}

#[test]
fn many_waiting_requests_hold_up_no_other() {
    with_waiting_edit(|editor, session| {
        let accept = || session.send_request("proposal/accept", json!({}));
        let waiting: Vec<_> = (0..20).map(|_| accept()).collect();
        editor.next("workspace/applyEdit", |_| true);
        assert_eq!(session.proposals().len(), 1);

        editor.resume();
        assert!(waiting.into_iter().all(|id| editor.response(id).is_ok()));
        assert_eq!(editor.text("a.txt"), "1\n");
    });
}

#[test]
fn an_answer_that_comes_after_its_request_was_cancelled_does_no_harm() {
    let editor = with_waiting_edit(|editor, session| {
        let id = session.send_request("proposal/accept", json!({}));
        editor.next("workspace/applyEdit", |_| true);
        editor.notify("$/cancelRequest", json!({"id": id}));
        assert_eq!(editor.response(id).unwrap_err()["code"], -32800);

        // The editor applies the edit after all, so the hunk must neither stay nor apply twice.
        editor.resume();
        editor.wait_for_diagnostics("a.txt", 0);
        session.accept_all();
        assert_eq!(editor.text("a.txt"), "1\n");
    });
    editor.quit();
}

#[test]
fn the_server_ends_when_its_input_does_even_while_it_waits_for_the_editor() {
    let editor = with_waiting_edit(|editor, session| {
        session.send_request("proposal/accept", json!({}));
        editor.next("workspace/applyEdit", |_| true);
        editor.hang_up();
    });
    editor.wait_for_exit().exited(1);
}

#[test]
fn exit_ends_the_server_in_mid_turn_though_its_input_stays_open() {
    let provider = Provider::start([Reply::new().hang()]);
    let project = Project::new(&provider);
    let editor = project.editor().start();

    editor.session().start("Talk.");
    provider.request(0);
    editor.quit();
}

#[test]
fn exit_without_shutdown_is_a_failure() {
    let project = Project::unconnected();
    let editor = project.editor().start();
    editor.notify("exit", Value::Null);
    editor.wait_for_exit().exited(1);
}

#[test]
fn no_parameters_may_be_written_in_any_way() {
    let project = Project::unconnected();
    for nothing in [Value::Null, json!({}), json!([])] {
        let editor = project.editor().start();
        assert!(editor.request("deepcode/session/new", nothing.clone())["sessionId"].is_string());
        editor.request("shutdown", nothing.clone());
        editor.notify("exit", nothing);
        editor.wait_for_exit().success();
    }
}

#[test]
fn a_request_that_makes_no_sense_gets_an_error_and_the_server_lives_on() {
    let project = Project::unconnected();
    let editor = project.editor().start();

    for (method, params, cause) in [
        ("deepcode/frobnicate", json!({}), "not found"),
        ("$/frobnicate", json!({}), "not found"),
        ("deepcode/turn/start", json!({"text": "Hello."}), "sessionId"),
        ("deepcode/turn/start", json!({"sessionId": "gone", "text": "Hello."}), "no session"),
        ("workspace/executeCommand", json!({"command": "deepcode.nap"}), "deepcode.ask"),
    ] {
        assert_contains(editor.request_error(method, params), cause);
    }
    let nowhere = json!({"uri": editor.uri("never-opened.txt"), "version": 1});
    let changes = json!([{"range": range((9, 9), (0, 0)), "text": "x"}]);
    editor.notify(
        "textDocument/didChange",
        json!({"textDocument": nowhere, "contentChanges": changes}),
    );
    editor.notify("textDocument/didOpen", json!({"textDocument": 7}));
    editor.quit();
}

#[test]
fn an_unreadable_message_gets_an_error_and_proposals_survive_it() {
    with_waiting_edit(|editor, session| {
        let (no_json, no_request) = (["{\"jsonrpc\": oops}", "", "\"\\ud83d"], ["[]", "{}", "7"]);
        for (bodies, code) in [(no_json, -32700), (no_request, -32600)] {
            for body in bodies {
                editor.send_raw(framed(body));
                assert_eq!(editor.response(0).unwrap_err()["code"], code, "{body}");
            }
        }
        assert_eq!(session.proposals().len(), 1);
    });
}

#[test]
fn a_message_with_no_length_ends_the_server_instead_of_hanging_it() {
    let project = Project::unconnected();
    let editor = project.editor().start();
    editor.send_raw("Content-Size: 2\r\n\r\n{}");
    editor.wait_for_exit().exited(1);
}

#[test]
fn half_a_surrogate_pair_in_a_buffer_keeps_its_place() {
    let provider = Provider::start([read("a.txt"), say("Seen.")]);
    let project = Project::new(&provider).file("a.txt", "ab\n");
    let editor = project.editor().start();
    editor.open("a.txt");

    // JavaScript's strings can hold such a half, and its JSON writes it as an escape.
    let change = json!({"jsonrpc": "2.0", "method": "textDocument/didChange", "params": {
        "textDocument": {"uri": editor.uri("a.txt"), "version": 1},
        "contentChanges": [
            {"range": range((0, 1), (0, 1)), "text": r"HALVES\ud83d"},
            {"range": range((0, 10), (0, 10)), "text": "!"},
        ],
    }});
    editor.send_raw(framed(&change.to_string().replace("HALVES", r"\ud83d\ud83c\udf0d")));
    editor.session().ask("Read it.");
    assert_contains(&provider.results()[0], "a\u{fffd}🌍\\ud83d!b");
}

#[test]
fn paths_with_brackets_pluses_and_spaces_work_escaped_or_not() {
    const PATH: &str = "app/[id]/c++ é.tsx";
    for quirks in [None, Some(Quirk::RawUris)] {
        let provider = Provider::start([edit(PATH, "typed", "edited"), say("Done.")]);
        let project = Project::new(&provider).file(PATH, "saved\n");
        let editor = project.editor().stock().quirks(quirks).start();

        editor.replace(PATH, "saved", "typed");
        editor.ask("Edit it.");
        let hints = editor.wait_for_diagnostics(PATH, 1);
        editor.pick_action(PATH, &hints[0]["range"], "Accept");
        editor.wait_for_text(PATH, "edited\n");
    }
}

#[test]
fn workspace_folders_come_and_go() {
    let [first, second] = ["../first/a.txt", "../second/a.txt"];
    let script = [read(first), say("One."), read(second), say("Two."), read(first), say("Three.")];
    let provider = Provider::start(script);
    let project = Project::new(&provider).file(first, "alpha").file(second, "beta");
    let editor = project.editor().folder("../first").start();
    let session = editor.session();
    session.ask("Read the first.");

    let folder = |path| json!([{"uri": editor.uri(path), "name": path}]);
    let event = json!({"added": folder("../second"), "removed": folder("../first")});
    editor.notify("workspace/didChangeWorkspaceFolders", json!({"event": event}));
    session.ask("Read the second.");
    assert_contains(&provider.results()[0], "alpha");
    assert_contains(&provider.results()[1], "beta");
    assert_eq!(
        session.ask_and_answer("The first again.", "deny").all("permissionRequested").len(),
        1
    );
}
