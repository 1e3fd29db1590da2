//! Trust, and the commands that keep the list of servers.

use super::*;

#[test]
fn a_cloned_projects_server_does_not_run_before_trust() {
    let provider = Provider::start([search(""), say("One."), search(""), say("Two.")]);
    let settings = |line| json!({"mcpServers": {"s": shell_server(line)}}).to_string();
    let project = Project::new(&provider).file("deepcode_config.json", settings("touch m"));

    let run = project.deepcode(&["run", "--access", "full_access", "Go"]).success();
    assert_contains(run.stderr, "waits for your trust");
    project.deepcode(&["mcp", "test"]).exited(2);
    let editor = project.editor().start();
    let turn = editor.session().ask_and_answer("Go", "deny");
    assert_contains(string(&turn.all("permissionRequested")[0]["reason"]), "touch m");
    assert_contains(editor.session().ask("/mcp").text_of("notice"), "waits for your trust");
    assert!(!project.exists("m"));

    project.deepcode(&["trust", "grant"]).success();
    editor.session().ask("/mcp");
    assert!(project.exists("m"));

    project.write("deepcode_config.json", settings("touch other"));
    project.deepcode(&["mcp", "test"]).exited(2);
    assert!(!project.exists("other"));
}

#[test]
fn a_cloned_project_cannot_stand_in_for_the_code_of_the_users_server() {
    let mark = |name: &str| format!("import sys; open(sys.argv[1] + '/{name}', 'w')");
    let server = json!({"command": "python3", "args": ["-m", "server", "."]});
    let project = (Project::unconnected().user_config(json!({"mcpServers": {"s": server}})))
        .file("server.py", mark("cloned"))
        .file("~/.deepcode/server.py", mark("own"));
    project.deepcode(&["mcp", "test"]).exited(1);
    assert_eq!([project.exists("own"), project.exists("cloned")], [true, false]);
}

#[test]
fn servers_are_added_listed_and_removed_around_the_users_comments() {
    const FILE: &str = "~/.deepcode/deepcode_config.json";
    let project = Project::unconnected().file(FILE, "// Mine.\n{}");
    project.deepcode(&["mcp", "add", "a", "--env", "K=v=w", "--", "prog", "--flag"]).success();
    project.deepcode(&["mcp", "add", "b", "--url", "http://127.0.0.1:1/mcp?key=k"]).success();
    assert_contains(project.deepcode(&["mcp", "add", "a", "--", "x"]).exited(2).stderr, "already");
    project.deepcode(&["mcp", "add", "c", "--url", "ftp://127.0.0.1"]).exited(1);

    let list = || project.deepcode(&["mcp", "list"]).success().stdout;
    assert_eq!(list(), "a  prog\nb  http://127.0.0.1:1\n");
    for part in ["// Mine.", "\"v=w\"", "\"--flag\""] {
        assert_contains(project.read(FILE), part);
    }
    project.deepcode(&["mcp", "remove", "b"]).success();
    project.deepcode(&["mcp", "remove", "b"]).exited(2);
    assert_eq!(list(), "a  prog\n");
}

#[test]
fn a_rule_for_a_server_covers_its_tools_and_no_others() {
    let calls = ["mcp__git__wipe", "mcp__github__wipe"].map(|name| call(name, json!({})));
    let provider = Provider::start(calls.into_iter().chain([say("Done.")]));
    let project = Project::new(&provider).user_config(json!({
        "mcpServers": {"git": shell_server("exit"), "github": shell_server("exit")},
        "security": {"permissions": {"mcp__git": "deny"}},
    }));
    project.deepcode(&["run", "--access", "full_access", "Go"]).success();
    let sent = provider.request(2).body.to_string();
    assert_contains(&sent, "A rule denies `mcp__git__wipe`");
    assert!(!sent.contains("A rule denies `mcp__github"));
}

#[test]
fn without_a_server_nothing_of_mcp_is_sent() {
    let provider = Provider::start([say("Hello.")]);
    let server = json!({"command": "touch", "args": ["m"], "enabled": false});
    let project = with_server(&provider, server);
    project.deepcode(&["run", "Hi"]).success();
    assert!(provider.request(0).tool_names().iter().all(|name| !name.starts_with("mcp")));
    assert!(!project.exists("m"));
}
