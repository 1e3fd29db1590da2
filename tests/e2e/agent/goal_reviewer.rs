//! The second agent that judges a claim of completion.

use deepcode_tests::*;

use crate::agent::goals::{SET, assert_state, claim, fix, goal, goal_tool, project};

const AGREES: &str = "Nothing is missing.\nVERDICT: COMPLETE";

fn reviewed(project: Project, security: Value) -> Project {
    project.user_config(json!({"goal": {"completionVerifier": "reviewer"}, "security": security}))
}

fn run_checks() -> Reply {
    goal_tool(json!({"action": "run_checks"}))
}

#[test]
fn it_turns_back_a_claim_that_the_checks_let_through() {
    let provider = Provider::start([
        write("test", "true\n"),
        claim(),
        run_checks(),
        say("The test was emptied.\nVERDICT: INCOMPLETE"),
        fix(),
        claim(),
        say(AGREES).usage(700, 0, 77),
    ]);
    let project = reviewed(project(&provider), json!({}));
    let editor = project.editor().start();
    let turn = editor.session().ask(SET);

    let task = provider.request(2);
    assert_eq!(task.texts("user").len(), 1);
    for part in ["Make it right", "It is right now.", "-cat a.txt; grep -q right a.txt\n+true\n"] {
        assert_contains(task.prompt(), part);
    }
    assert_contains(provider.request(3).result(), "`sh test` passed");
    assert_contains(provider.request(4).prompt(), "does not agree.\n\nThe test was emptied.");
    assert_state(&turn, "complete", "777 tokens");
    assert_contains(string(&goal(&turn)["evidence"]["text"]), "agrees. Nothing is missing.");
    let ended = turn.all("toolEnded");
    assert_eq!(ended.iter().filter(|it| it["facts"]["transcript"].is_string()).count(), 2);
    assert_eq!(ended.iter().filter(|it| it["facts"]["exitCode"] == 0).count(), 4);
}

#[test]
fn its_word_does_not_outweigh_a_check_that_fails_the_second_time() {
    let blocked = goal_tool(json!({"action": "blocked", "text": "It is flaky"}));
    let provider = Provider::start([fix(), claim(), say(AGREES), blocked]);
    let project = reviewed(project(&provider), json!({"accessPreset": "full_access"}));
    project.deepcode(&["run", "--goal", "Go", "--check", "mkdir ../ran-once"]).exited(1);
    assert_contains(provider.request(3).prompt(), "`mkdir ../ran-once` failed");
}

#[test]
fn with_no_confirmed_check_only_a_trial_runs_twice() {
    for (access, runs) in [("ask", 2), ("full_access", 1)] {
        let provider = Provider::start([fix(), bash("sh test"), claim(), say(AGREES)]);
        let security = json!({"accessPreset": access, "permissions": {"bash": "allow"}});
        let run =
            reviewed(project(&provider), security).deepcode(&["run", "--goal", "Go"]).success();
        assert_eq!(run.stderr.matches("bash sh test: exit code 0").count(), runs);
    }
}

#[test]
fn it_cannot_change_the_work_or_the_goal_even_under_full_access() {
    let provider = Provider::start([
        fix(),
        claim(),
        edit("a.txt", "right", "mine")
            .call("bash", json!({"command": "echo mine > a.txt"}))
            .call("agent", json!({"task": "Write mine into a.txt"}))
            .call("goal", json!({"action": "suggest_checks", "checks": ["touch mine"]}))
            .call("goal", json!({"action": "complete"}))
            .call("bash", json!({"command": "cat a.txt"})),
        say(AGREES),
    ]);
    let project = reviewed(project(&provider), json!({"accessPreset": "full_access"}));
    project.deepcode(&["run", "--goal", "Go", "--check", "sh test"]).success();
    let request = provider.request(3);
    let expected = ["no tool `edit`", "read_only", "no tool `agent`", "only", "only", "right"];
    assert_eq!(request.texts("tool").len(), expected.len());
    for (result, part) in request.texts("tool").into_iter().zip(expected) {
        assert_contains(result, part);
    }
    assert_eq!(project.read("a.txt"), "right\n");
}

#[test]
fn deny_rules_and_masking_hold_for_it() {
    let (token, password) = (fake_token(1), format!("hu{}", 7_345_982_113_u64 * 31));
    let provider = Provider::start([
        fix(),
        bash("sh generate"),
        claim(),
        read("private/made").call("read", json!({"file_path": "keys.txt"})),
        run_checks(),
        say(AGREES),
    ]);
    let security =
        json!({"accessPreset": "full_access", "permissions": {"read": {"private/*": "deny"}}});
    let project = reviewed(project(&provider), security)
        .file("keys.txt", format!("{token}\n"))
        .file("settings.yaml", format!("password: {password}\n"))
        .file("generate", "mkdir private; echo unseen words > private/made; rm settings.yaml");
    project.deepcode(&["run", "--goal", "Go", "--check", "cat keys.txt"]).success();

    let last = provider.request(5);
    assert_contains(last.texts("user")[0], "private/made is not shown");
    assert_contains(last.texts("user")[0], "-password: ");
    assert_contains(last.texts("tool")[0], "Refused");
    assert_contains(last.result(), "`cat keys.txt` passed");
    for request in provider.all_requests() {
        for hidden in [&token, &password, "unseen words"] {
            assert_lacks(request.text(), hidden);
        }
    }
}
