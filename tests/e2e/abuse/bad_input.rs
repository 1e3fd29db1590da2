//! Bad input gives one clear message to whoever can fix it, and nothing is lost.

use std::fs::File;

use deepcode_tests::*;

/// Asks twice, and returns the error of the first turn. The second must work and recall the first.
fn error_of(failure: Reply, prepare: impl FnOnce(Project) -> Project) -> String {
    let provider = Provider::start([write("a.txt", "kept\n"), failure, say("Better.")]);
    let project = prepare(Project::new(&provider)).env("DEEPCODE_MAX_RETRIES", "0");
    let editor = project.editor().start();
    let session = editor.session();

    let turn = session.try_ask("The first prompt.");
    assert_eq!(turn.text_of("notice"), "");
    assert_eq!(session.ask("Try again.").text(), "Better.");
    assert_contains(provider.request(2).text(), "The first prompt.");
    assert_eq!(session.proposals().len(), 1);
    turn.error()
}

/// What the model is told about a call that cannot work. The user only sees that the call failed.
fn result_of(call: Reply, prepare: impl FnOnce(&Project)) -> String {
    let provider = Provider::start([call, say("I see.")]);
    let project = Project::new(&provider);
    prepare(&project);
    let editor = project.editor().start();

    let turn = editor.session().ask("Try it.");
    assert_eq!(turn.all("toolEnded")[0]["ok"], false);
    editor.quit();
    provider.results().remove(0)
}

#[test]
fn no_provider() {
    let run = Project::unconnected().deepcode(&["run", "Hello."]).exited(2);
    assert_contains(&run.stderr, "No model provider is set up");
    assert_contains(&run.stderr, "DEEPCODE_BASE_URL");
}

#[test]
fn no_key() {
    let error = error_of(Reply::error(401, "Missing bearer token"), |project| {
        project.without_env("DEEPCODE_API_KEY")
    });
    assert_contains(error, "Set DEEPCODE_API_KEY");
}

#[test]
fn a_wrong_key() {
    let refusal = Reply::error(401, &format!("Incorrect key: {}", Project::API_KEY));
    let error = error_of(refusal, |project| project);
    assert_contains(&error, "did not accept the key");
    assert_contains(&error, "DEEPCODE_API_KEY");
    assert_lacks(&error, Project::API_KEY);
}

#[test]
fn a_refused_connection() {
    // A port that is ours, and that nothing listens on.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = socket.local_addr().unwrap().to_string();
    let project = Project::unconnected()
        .env("DEEPCODE_BASE_URL", format!("http://{address}/v1"))
        .env("DEEPCODE_MODEL", "scripted")
        .env("DEEPCODE_MAX_RETRIES", "0");

    let message = project.deepcode(&["run", "Hello."]).exited(1).stderr;
    assert_contains(&message, "Cannot connect");
    assert_contains(&message, &address);
    assert_eq!(message.lines().count(), 1, "{message}");
}

#[test]
fn a_stream_cut_short() {
    assert_contains(error_of(say("Half an ").cut(), |project| project), "The provider failed");
}

#[test]
fn a_stream_cut_short_is_tried_again_and_its_calls_never_run() {
    let cut = say("Half an ").call("write", json!({"file_path": "a.txt", "content": "x"})).cut();
    let provider = Provider::start([cut, say("A whole answer.")]);
    let project = Project::new(&provider);
    let editor = project.editor().stock().start();

    editor.ask("Hello.");
    assert_eq!(editor.wait_for_message("answer"), "A whole answer.");
    assert_eq!(provider.request(1).bytes, provider.request(0).bytes);
}

#[test]
fn a_web_page_instead_of_a_stream() {
    let page = Reply::http(200, "<html>Sign in to this network</html>")
        .header("content-type", "text/html");
    assert_contains(error_of(page, |project| project), "check the base URL");
}

#[test]
fn arguments_that_are_not_json() {
    let result = result_of(Reply::new().raw_call("one", "read", "{\"file_path\": a.txt}"), |_| ());
    assert_contains(&result, "not valid JSON");
    assert_contains(&result, "file_path");
}

#[test]
fn arguments_that_do_not_fit() {
    assert_contains(result_of(call("edit", json!({"file_path": "a"})), |_| ()), "old_string");
}

#[test]
fn an_unknown_tool() {
    let result = result_of(call("teleport", json!({})), |_| ());
    assert_contains(&result, "no tool `teleport`");
    assert_contains(&result, "grep");
}

#[test]
fn a_binary_file() {
    let result = result_of(read("a.out"), |project| project.write("a.out", b"\x7fELF\0\0\0\x01"));
    assert_contains(result, "binary");
}

#[test]
fn a_file_of_two_gigabytes() {
    for call in [read("huge.log"), edit("huge.log", "a", "b")] {
        let sparse = |project: &Project| {
            File::create(project.path("huge.log")).unwrap().set_len(2 << 30).unwrap();
        };
        assert_contains(result_of(call, sparse), "limit");
    }
}

#[test]
fn a_fifo() {
    for call in [read("pipe"), edit("pipe", "a", "b"), write("pipe", "a")] {
        let result = result_of(call, |project| drop(project.shell("mkfifo pipe")));
        assert_contains(result, "not a regular file");
    }
}

#[test]
fn a_search_passes_over_a_fifo_and_a_huge_file() {
    let provider = Provider::start([call("grep", json!({"pattern": "needle"})), say("Found.")]);
    let project = Project::new(&provider).file("a.txt", "a needle\n");
    project.shell("mkfifo pipe");
    File::create(project.path("huge.log")).unwrap().set_len(2 << 30).unwrap();

    project.deepcode(&["run", "Search @pipe and all."]).success();
    assert_contains(&provider.results()[0], "a needle");
}

#[test]
fn a_bad_regular_expression() {
    let result = result_of(call("grep", json!({"pattern": "greet("})), |_| ());
    assert_contains(result, "not a valid regular expression");
}

#[test]
fn a_prompt_too_large_for_any_model() {
    let provider = Provider::start([]);
    let run = Project::new(&provider).deepcode_with_input(&["run", "Read."], vec![b'a'; 20 << 20]);
    assert_contains(run.exited(2).stderr, "over 16 MB");
}
