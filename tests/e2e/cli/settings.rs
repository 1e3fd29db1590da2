//! Settings as users meet them: the commands, trust, mistakes, and changes between turns.

use deepcode_tests::*;

const USER_FILE: &str = "~/.deepcode/deepcode_config.json";
const PROJECT_FILE: &str = "deepcode_config.json";
const ALLOWS_WRITES: &str = r#"{"security": {"permissions": {"write": "allow"}}}"#;

#[test]
fn init_writes_safe_settings_and_never_overwrites() {
    let project = Project::unconnected();
    project.deepcode(&["init"]).success();
    let written: Value = serde_json::from_str(&project.read(USER_FILE)).unwrap();
    assert_eq!(written, json!({"security": {"accessPreset": "ask"}}));

    project.write(USER_FILE, "{ broken");
    assert_contains(project.deepcode(&["init"]).success().stdout, "exists already");
    assert_eq!(project.read(USER_FILE), "{ broken");
}

#[test]
fn config_shows_each_value_with_its_source_and_no_key() {
    let key = format!("key-{}", "q7".repeat(12));
    let profile = json!({"apiBase": format!("https://me:{key}@a.example/v1?k={key}"), "extraHeaders": {"X-Key": key}});
    let project = Project::unconnected()
        .user_config(json!({"providers": {"profiles": {"work": profile}}}))
        .file(
            PROJECT_FILE,
            "{\n  \"security\": {\"accessPreset\": \"read_only\", \"sandbx\": 1}\n}",
        )
        .env("DEEPCODE_API_KEY", &key)
        .env("DEEPCODE_MODEL", "small");

    let shown = project.deepcode(&["config"]).success();
    let line = |key| shown.stdout.lines().find(|line| line.starts_with(key)).unwrap();
    assert_contains(line("security.accessPreset = \"read_only\""), "deepcode_config.json:2");
    assert_contains(line("agents.defaults.model = \"small\""), "$DEEPCODE_MODEL");
    assert_contains(line("security.sandbox = true"), "default");
    assert_contains(line("keys.direct"), "$DEEPCODE_API_KEY");
    assert_contains(&shown.stderr, "did you mean `sandbox`?");
    assert_lacks(&shown.stdout, &key);

    let json = project.deepcode(&["config", "--json"]).success().stdout;
    assert_lacks(&json, &key);
    let listed: Value = serde_json::from_str(&json).unwrap();
    assert_eq!(items(&listed).len(), shown.stdout.lines().count());
}

#[test]
fn the_schema_and_completions_are_printed() {
    let project = Project::unconnected();
    assert_contains(project.deepcode(&["config", "schema"]).success().stdout, "accessPreset");
    assert_contains(project.deepcode(&["completions", "fish"]).success().stdout, "revoke");
}

#[test]
fn a_broken_file_stops_turns_until_it_is_fixed() {
    let provider = Provider::start([say("Hello.")]);
    let project =
        Project::new(&provider).file(USER_FILE, "{\n\"security\": {\"sandbox\": \"maybe\"}}");
    let cause = "deepcode_config.json:2:14: `security.sandbox`: expected `true` or `false`";
    assert_contains(project.deepcode(&["run", "Hi"]).exited(2).stderr, cause);
    assert_contains(project.deepcode(&["config"]).exited(2).stderr, cause);

    let editor = project.editor().start();
    let session = editor.session();
    assert_contains(session.try_ask("Hi").error(), cause);
    assert!(provider.all_requests().is_empty());
    project.write(USER_FILE, "{}");
    assert_eq!(session.ask("Hi").text(), "Hello.");
}

#[test]
fn a_change_applies_from_the_next_turn_and_a_warning_is_told_once() {
    let provider = Provider::start([read("a.txt"), say("1"), read("a.txt"), say("2"), say("3")]);
    let project = Project::new(&provider).file("a.txt", "content\n");
    let editor = project.editor().start();
    let session = editor.session();
    session.ask("Read it.");
    project
        .write(PROJECT_FILE, r#"{"security": {"permissions": {"read": "deny"}}, "providers": {}}"#);

    assert_contains(session.ask("Again.").text_of("notice"), "`providers`: ignored");
    assert_contains(&provider.results()[0], "content");
    assert_lacks(&provider.results()[1], "content");
    assert_lacks(session.ask("And?").text_of("notice"), "ignored");
}

#[test]
fn trust_is_shown_granted_and_revoked_on_the_command_line() {
    let script = ["a", "b", "c"].map(|name| [write(name, "text\n"), say("Done.")]);
    let provider = Provider::start(script.into_iter().flatten());
    let project = Project::new(&provider).file(PROJECT_FILE, ALLOWS_WRITES);
    let shown = project.deepcode(&["trust"]).success().stdout;
    assert_contains(&shown, "security.permissions.write = \"allow\"");
    assert_contains(&shown, "Not trusted");
    assert_contains(project.deepcode(&["run", "Go"]).success().stderr, "deepcode trust");

    project.deepcode(&["trust", "grant"]).success();
    project.deepcode(&["run", "Go"]).success();
    project.deepcode(&["trust", "revoke"]).success();
    project.deepcode(&["run", "Go"]).success();
    assert_eq!(["a", "b", "c"].map(|name| project.exists(name)), [false, true, false]);
}

#[test]
fn an_editor_asks_for_trust_once_for_each_content() {
    let provider = Provider::start([
        write("a", "1\n"),
        say("1"),
        say("2"),
        write("b", "2\n"),
        say("3"),
        say("4"),
    ]);
    let project = Project::new(&provider).file(PROJECT_FILE, ALLOWS_WRITES);
    let editor = project.editor().start();
    let session = editor.session();
    session.start("Go.");
    assert_contains(string(&session.answer("always")["reason"]), "security.permissions.write");
    session.finish().ended("completed");
    assert!(project.exists("a"));
    project.editor().start().session().ask("No question now.");

    project.write(PROJECT_FILE, ALLOWS_WRITES.replace("write", "*"));
    session.start("Go.");
    session.answer("deny");
    session.finish().ended("completed");
    assert!(!project.exists("b"));
    assert_lacks(project.editor().start().session().ask("Nor now.").text_of("notice"), "trust");
}

#[test]
fn cancelling_the_trust_question_decides_nothing() {
    let provider = Provider::start([]);
    let project = Project::new(&provider).file(PROJECT_FILE, ALLOWS_WRITES);
    let editor = project.editor().start();
    let session = editor.session();
    for _ in 0..2 {
        session.start("Go.");
        session.next("permissionRequested");
        session.cancel().ended("cancelled");
    }
}

#[test]
fn a_stock_editor_grants_trust_with_a_code_action() {
    let provider = Provider::start([write("b", "text\n"), say("Done.")]);
    let project = Project::new(&provider).file(PROJECT_FILE, ALLOWS_WRITES).file("a", "a\n");
    let editor = project.editor().helix().start();
    editor.open("a");
    editor.execute("deepcode.ask", json!(["Go."]));
    let hint = editor.wait_for_diagnostics("a", 1).remove(0);
    assert_contains(string(&hint["message"]), "security.permissions.write");
    editor.pick_action("a", &hint["range"], "Trust until");
    editor.wait_for_progress_end();
    assert!(project.exists("b"));
}

#[test]
fn mistakes_show_in_the_unsaved_file_and_leave_when_fixed() {
    for encoding in Encoding::ALL {
        let text =
            "{\r\n  /* 🌍 */ \"security\": {\"accessPreset\": \"ask\", \"sandbox\": false}\r\n}";
        let project = Project::unconnected().file(PROJECT_FILE, text);
        let editor = project.editor().stock().encoding(encoding).start();
        editor.open(PROJECT_FILE);
        let ignored = editor.wait_for_diagnostics(PROJECT_FILE, 1).remove(0);
        assert_eq!(editor.slice(PROJECT_FILE, &ignored["range"]), "\"sandbox\"");
        assert_eq!(ignored["severity"], 2);

        editor.replace(PROJECT_FILE, "\"ask\"", "\"aks\"");
        let wrong = editor.wait_for_diagnostics(PROJECT_FILE, 2).remove(0);
        assert_eq!(editor.slice(PROJECT_FILE, &wrong["range"]), "\"accessPreset\"");
        assert_eq!(wrong["severity"], 1);

        editor.replace(PROJECT_FILE, "\"aks\", \"sandbox\": false", "\"ask\"");
        editor.wait_for_diagnostics(PROJECT_FILE, 0);
    }
}

#[test]
fn the_log_level_decides_what_reaches_standard_error() {
    let provider = Provider::start([Reply::error(401, "no"), Reply::error(401, "no")]);
    // A file where the folder of logs belongs makes each failed request log a warning.
    let project = Project::new(&provider).file("~/.deepcode/logs", "");
    assert_contains(project.deepcode(&["run", "Hi"]).stderr, "WARN");
    let project = project.env("DEEPCODE_LOG_LEVEL", "error");
    assert_lacks(project.deepcode(&["run", "Hi"]).stderr, "WARN");
}
