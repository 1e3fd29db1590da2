//! What editor clients need beyond events: problems, both sides of a diff, and a footer.

use deepcode_tests::*;

fn report(editor: &Editor, path: &str, problems: &[(u32, u8, &str)]) {
    let diagnostics = problems.iter().map(|(line, severity, message)| {
        json!({"range": range((*line, 0), (*line, 1)), "severity": severity, "message": message})
    });
    let params = json!({"uri": editor.uri(path), "diagnostics": Value::from_iter(diagnostics)});
    editor.request("deepcode/problems/report", params);
}

fn password() -> String {
    ["q7Rw", "Z2mK", "x9Tb", "V4nL"].concat()
}

#[test]
fn errors_that_follow_an_accept_reach_the_model_once() {
    let provider = Provider::start([edit("a.py", "one", "two"), say("1"), say("2"), say("3")]);
    let project = Project::new(&provider).file("a.py", "one\n").file("b.py", "one\n");
    let editor = project.editor().start();
    let session = editor.session();
    report(&editor, "a.py", &[(0, 1, "old fault")]);
    session.ask("Count on.");
    session.accept_all();
    report(&editor, "a.py", &[(3, 1, "old fault"), (4, 2, "mere warning")]);
    report(&editor, "b.py", &[(6, 1, "one is not defined")]);
    session.ask("And now?");
    report(&editor, "a.py", &[(0, 1, "the user's own slip")]);
    session.ask("Go on.");

    let last = provider.requests().pop().unwrap();
    assert_eq!(last.text().matches("b.py:7: error: one is not defined").count(), 1);
    for untold in ["old fault", "mere warning", "own slip"] {
        assert_lacks(last.text(), untold);
    }
}

#[test]
fn errors_reach_a_turn_that_is_still_running() {
    let gate = Gate::new();
    let provider =
        Provider::start([edit("a.py", "one", "two"), read("a.py").stall(&gate), say("Done.")]);
    let project = Project::new(&provider).file("a.py", "one\n");
    let editor = project.editor().start();
    let session = editor.session();
    session.ask("/permissions full_access");
    session.start("Count on.");
    provider.request(1);
    report(&editor, "a.py", &[(0, 1, "two is not defined")]);
    gate.open();
    session.finish();
    assert_contains(provider.requests()[2].text(), "a.py:1: error: two is not defined");
}

#[test]
fn problems_give_away_no_secret_and_no_sensitive_file() {
    let provider = Provider::start([say("Done.")]);
    let project = Project::new(&provider)
        .file("a.py", format!("password = \"{}\"\n\nx\n", password()))
        .file(".env", "PLAIN\n");
    let editor = project.editor().start();
    let quoting = format!("{} is no number", password());
    report(&editor, "a.py", &[(0, 2, &quoting), (2, 1, "not selected")]);
    report(&editor, ".env", &[(0, 1, "PLAIN has no value")]);
    let attachments = json!([
        {"type": "problems", "uri": editor.uri("a.py"), "range": range((0, 0), (0, 1))},
        {"type": "problems", "uri": editor.uri(".env")},
    ]);
    let session = editor.session();
    session.request("turn/start", json!({"text": "Fix.", "attachments": attachments}));
    session.finish();

    let request = provider.requests().remove(0);
    assert_contains(request.prompt(), "a.py:1: warning: «secret:");
    for hidden in [&password(), "not selected", "PLAIN"] {
        assert_lacks(request.text(), hidden);
    }
}

#[test]
fn a_proposal_has_counts_and_both_sides() {
    let provider =
        Provider::start([edit("a.txt", "one", "1\n2"), write("new.txt", "x\n"), say("Done.")]);
    let project = Project::new(&provider).file("a.txt", "one\n\nend\n");
    let editor = project.editor().start();
    editor.open("a.txt");
    editor.replace("a.txt", "end", "typed");
    let session = editor.session();
    let turn = session.ask("Count.");
    assert_eq!(turn.all("toolEnded")[0]["facts"]["uri"], editor.uri("a.txt"));

    let counts = |it: &Value| json!([it["added"], it["removed"]]);
    assert_eq!(Value::from_iter(session.proposals().iter().map(counts)), json!([[2, 1], [1, 0]]));
    let texts = |path| session.request("proposal/texts", json!({"uri": editor.uri(path)}));
    assert_eq!(texts("a.txt"), json!({"before": "one\n\ntyped\n", "after": "1\n2\n\ntyped\n"}));
    assert_eq!(texts("new.txt"), json!({"before": "", "after": "x\n"}));
    let refusal = session.request_error("proposal/texts", json!({"uri": editor.uri("b.txt")}));
    assert_contains(refusal, "Nothing is pending");
}

#[test]
fn the_status_follows_choices_and_outlives_the_server() {
    let provider = Provider::start([say("Done.").usage(120, 0, 7)]);
    let project = Project::new(&provider);
    let editor = project.editor().start();
    let session = editor.session();
    for prompt in ["/model gpt-5", "/effort", "/effort high", "/permissions read_only"] {
        session.ask(prompt);
    }
    session.ask(&format!("password = \"{}\"", password()));
    let id = session.id.clone();
    editor.quit();

    let editor = project.editor().start();
    let session = editor.session_with_id(&id);
    session.request("session/resume", json!({}));
    let status = session.request("session/status", json!({}));
    let values = items(&status["options"]).iter().map(|option| string(&option["value"]));
    assert_eq!(Vec::from_iter(values), ["gpt-5", "high", "read_only"]);
    assert_eq!(status["usage"]["inputTokens"], 120);
    assert_eq!(status["secretsMasked"], 1);
    assert!(matches!(status["contextPercent"].as_u64(), Some(1..10)), "{status}");
    let picker = session.request("prompt/complete", json!({"text": "/effort hi"}));
    assert_eq!(picker["suggestions"][0]["text"], "high");
}

#[test]
fn an_editor_that_reloads_by_itself_is_sent_no_edit() {
    let provider = Provider::start([read("a.txt"), say("1"), read("a.txt"), say("2")]);
    let project = Project::new(&provider).file("a.txt", "old\n");
    let editor = project.editor().with("experimental.deepcode.reloads", json!(true)).start();
    editor.open("a.txt");
    let session = editor.session();
    project.write("a.txt", "new\n");
    session.ask("Read.");
    assert_eq!(editor.text("a.txt"), "old\n");
    editor.replace("a.txt", "old", "new");
    session.ask("Again.");
    assert_contains(&provider.results()[1], "new");
}
