//! Providers that refuse, break, stall or point elsewhere.

use deepcode_tests::*;

fn busy(status: u16) -> Reply {
    Reply::error(status, "busy").header("retry-after", "0")
}

#[test]
fn what_cannot_succeed_is_tried_once_and_says_what_to_do() {
    let quota = json!({"error": {"message": "Quota", "code": "insufficient_quota"}}).to_string();
    let cases = [
        (Reply::error(401, &format!("Bad key {}", Project::API_KEY)), "DEEPCODE_API_KEY"),
        (Reply::error(402, "Insufficient Balance"), "Top up"),
        (Reply::http(429, quota.clone()), "Top up"),
        (Reply::http(200, quota), "Top up"),
        (Reply::error(404, "No such model"), "deepcode provider models direct"),
        (Reply::error(403, "User location is not supported"), "region"),
        (Reply::error(404, "No endpoints found matching your data policy"), "ZDR"),
        (Reply::error(429, "Slow down").header("retry-after", "600"), "Try again in 600 s"),
        (Reply::error(500, "Broken").header("x-should-retry", "false"), "Broken"),
        (Reply::http(200, "<html>Sign in</html>"), "check the base URL"),
    ];
    for (reply, advice) in cases {
        let provider = Provider::start([reply]);
        let project = Project::new(&provider);
        let stderr = project.deepcode(&["run", "Go"]).exited(1).stderr;
        assert_contains(&stderr, advice);
        assert_lacks(stderr + &project.read("~/.deepcode/logs/error.log"), Project::API_KEY);
    }
}

#[test]
fn a_server_that_is_not_running_is_named() {
    let provider = Provider::start([]);
    let (project, address) = (Project::new(&provider), provider.url());
    drop(provider);
    let stderr = project.deepcode(&["run", "Go"]).exited(1).stderr;
    assert_contains(&stderr, &address);
    assert_contains(&stderr, "Check that the server is running");
}

#[test]
fn a_busy_provider_is_tried_again_in_sight_of_the_user() {
    let provider = Provider::start(
        [busy(429), busy(529), say("Done.")]
            .into_iter()
            .chain((0..5).map(|_| busy(503)))
            .chain([say("Back.")]),
    );
    let project = Project::new(&provider);
    let editor = project.editor().start();
    let session = editor.session();
    let turn = session.ask("Go");
    assert_eq!(turn.text(), "Done.");
    assert_contains(turn.text_of("status"), "3 of 5");
    assert_eq!(provider.request(0).bytes, provider.request(2).bytes);
    assert_contains(session.try_ask("More").error(), "HTTP 503");
    assert_eq!(session.ask("Now?").text(), "Back.");
}

#[test]
fn a_wait_for_a_retry_can_be_cancelled() {
    let provider = Provider::start([Reply::error(429, "Slow down").header("retry-after", "100")]);
    let project = Project::new(&provider);
    let editor = project.editor().start();
    let session = editor.session();
    session.start("Go");
    assert_contains(string(&session.next("status")["text"]), "100 s");
    session.cancel().ended("cancelled");
}

#[test]
fn a_broken_stream_neither_doubles_text_nor_runs_its_call() {
    for path in ["chat/completions", "responses", "messages"] {
        let broken = say("One ").call("write", json!({"file_path": "x.txt", "content": "x"})).cut();
        let provider = Provider::start([broken, say("On").text("e two.")]);
        let project =
            Project::new(&provider).env("DEEPCODE_BASE_URL", format!("{}/{path}", provider.url()));
        assert_eq!(project.deepcode(&["run", "--apply", "Go"]).success().stdout.trim(), "One two.");
        assert!(!project.exists("x.txt"));
    }
}

#[test]
fn a_retry_that_says_something_else_takes_back_what_was_shown() {
    let overloaded = "data: {\"type\":\"error\",\"error\":{\"type\":\"overloaded_error\"}}\n\n";
    let provider = Provider::start([say("Yes").raw(overloaded), say("No."), say("Sure.")]);
    let project =
        Project::new(&provider).env("DEEPCODE_BASE_URL", format!("{}/messages", provider.url()));
    let editor = project.editor().start();
    let session = editor.session();
    let events = session.ask("Go").events;
    let shown = events
        .iter()
        .filter(|event| ["textDelta", "replyRestarted"].contains(&string(&event["type"])));
    assert_eq!(shown.map(|event| string(&event["text"])).collect::<Vec<_>>(), ["Yes", "", "No."]);
    session.ask("Sure?");
    assert_eq!(provider.request(2).texts("assistant"), ["No."]);
}

#[test]
fn one_chunk_then_silence_is_tried_again_and_the_limit_is_named() {
    let provider = Provider::start([say("One").hang(), say("One").hang()]);
    let project = Project::new(&provider)
        .env("DEEPCODE_IDLE_TIMEOUT_SECONDS", "1")
        .env("DEEPCODE_MAX_RETRIES", "1");
    let outcome = project.deepcode(&["run", "Go"]).exited(1);
    assert_eq!((outcome.stdout.trim(), provider.requests().len()), ("One", 2));
    assert_contains(outcome.stderr, "idleTimeoutSeconds");
}

#[test]
fn a_stream_that_ends_early_is_a_failure_and_its_text_is_kept() {
    let start = "data: {\"choices\":[{\"delta\":{\"content\":\"Half\"}}]}\n\n";
    for body in [start.to_owned(), format!("{start}data: {{\"choi")] {
        let provider = Provider::start([Reply::http(200, body)]);
        let outcome = Project::new(&provider)
            .env("DEEPCODE_MAX_RETRIES", "0")
            .deepcode(&["run", "Go"])
            .exited(1);
        assert_eq!(outcome.stdout.trim(), "Half");
        assert_contains(outcome.stderr, "the stream");
    }
}

#[test]
fn a_server_that_does_not_stream_still_works() {
    let whole = json!({"choices": [{"message": {"content": "Whole."}, "finish_reason": "stop"}]});
    let provider = Provider::start([Reply::http(200, format!("{whole:#}"))]);
    assert_contains(Project::new(&provider).deepcode(&["run", "Go"]).success().stdout, "Whole.");
}
