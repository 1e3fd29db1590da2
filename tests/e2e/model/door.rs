//! Where requests may go, and what is logged about them.

use std::os::unix::fs::PermissionsExt;

use deepcode_tests::*;

#[test]
fn a_redirect_is_followed_within_the_server_only() {
    let other = Provider::start([]);
    let moved = |to: &str| Reply::http(307, "").header("location", to);
    let provider =
        Provider::start([moved("/v2/chat/completions"), say("Done."), moved(&other.url())]);
    let project = Project::new(&provider);
    project.deepcode(&["run", "Go"]).success();
    assert_eq!(provider.request(1).path, "/v2/chat/completions");
    assert_contains(project.deepcode(&["run", "Go"]).exited(1).stderr, &other.url());
    assert!(other.all_requests().is_empty());
}

#[test]
fn egress_rules_stop_a_request_or_log_it() {
    let provider = Provider::start([say("Done.")]);
    let egress =
        |rules| Project::new(&provider).user_config(json!({"providers": {"egress": rules}}));
    let not_allowed = egress(json!({"allowedDomains": ["models.example"]}));
    let blocked = egress(json!({"allowedDomains": ["127.0.0.1"]}))
        .env("DEEPCODE_EGRESS_BLOCK_DOMAINS", "127.0.0.1");
    for (project, list) in [(not_allowed, "allowedDomains"), (blocked, "blockedDomains")] {
        for arguments in [["run", "Go"], ["provider", "test"], ["provider", "models"]] {
            assert_contains(project.deepcode(&arguments).exited(2).stderr, list);
        }
    }
    assert!(provider.all_requests().is_empty());

    let project = egress(json!({"blockedDomains": ["127.0.0.1"], "mode": "warn"}));
    project.write("~/.deepcode/logs/warn.log", "an old warning\n".repeat(100));
    project.deepcode(&["run", "Go"]).success();
    let log = project.read("~/.deepcode/logs/warn.log");
    assert_eq!(log.lines().count(), 100);
    assert_contains(log.lines().last().unwrap(), "blockedDomains");
}

#[test]
fn the_logs_are_bounded_private_and_masked() {
    let token = fake_token(1);
    let errors = (0..25).map(|number| {
        Reply::error(500, &format!("Failure {number}:\n{token}")).header("retry-after", "0")
    });
    let provider = Provider::start(errors.chain([say(&token[..20]).text(&token[20..])]));
    let project = Project::new(&provider).env("DEEPCODE_MAX_RETRIES", "25");
    let project = project.file("~/.deepcode/settings.json", r#"{"debugLogEnabled": true}"#);
    project.deepcode(&["run", &format!("Use {token}")]).success();

    let [errors, requests, responses] = ["error.log", "final-http-body.jsonl", "responses.jsonl"]
        .map(|name| {
            let path = format!("~/.deepcode/logs/{name}");
            assert_eq!(project.path(&path).metadata().unwrap().permissions().mode() & 0o777, 0o600);
            assert_lacks(project.read(&path), &token[20..]);
            project.read(&path)
        });
    assert_eq!(errors.lines().count(), 20);
    assert_contains(errors.lines().last().unwrap(), "Failure 24");
    assert!(requests.lines().any(|line| line == provider.request(25).text()));
    assert_contains(responses, "\"finish\":\"complete\"");
}
