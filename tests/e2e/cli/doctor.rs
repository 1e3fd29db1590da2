//! `deepcode doctor`.

use deepcode_tests::*;

/// The lines about one topic, without the padding between columns.
fn about(topic: &str, report: &Outcome) -> String {
    let lines = report.stdout.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let lines = lines.filter(|words| words.get(1) == Some(&topic));
    lines.map(|words| words.join(" ") + "\n").collect()
}

/// With no editor of the machine's own in sight.
fn isolated(project: Project) -> Project {
    let bin = project.path("../bin");
    project.env("PATH", bin)
}

#[test]
fn a_working_set_up_passes() {
    let provider = Provider::start([]);
    let report = isolated(Project::new(&provider)).deepcode(&["doctor"]);
    assert_contains(about("settings", &report), "ok settings");
    assert_contains(about("connection", &report), "ok connection `direct` at http://127.0.0.1");
    assert_contains(about("editors", &report), "to PATH");
    assert_contains(about("shell", &report), "warn shell every command asks");
    // Which sandbox there is depends on the machine.
    let sandbox = about("sandbox", &report);
    assert_contains(&sandbox, "commands");
    assert_eq!(report.code, Some(sandbox.starts_with("FAIL").into()));
    assert_eq!(provider.all_requests().len(), 1);
}

#[test]
fn each_failure_comes_with_its_remedy() {
    let project = isolated(Project::unconnected());
    assert_contains(project.deepcode(&["doctor"]).exited(1).stdout, "deepcode provider set");

    let project = project.file("../file", "").user_config(json!({"security": {"sandbox": false}}));
    let file = project.path("../file");
    let project = project.env("DEEPCODE_SESSIONS_DIR", file);
    let report = project.deepcode(&["doctor"]).exited(1);
    assert_contains(about("storage", &report), "FAIL storage cannot write");
    assert_contains(about("sandbox", &report), "warn sandbox turned off");

    let report = project.file("deepcode_config.json", "{").deepcode(&["doctor"]).exited(1);
    assert_contains(about("settings", &report), "deepcode_config.json:1:1: invalid JSON");
    assert_contains(about("connection", &report), "not checked");
}

#[cfg(unix)]
#[test]
fn installed_editors_are_checked() {
    let script = |output| format!("#!/bin/sh\necho '{output}'\n");
    let project = Project::unconnected()
        .file("../bin/nvim", script("NVIM v0.9.5"))
        .file("../bin/code", script("other.extension"))
        .file("../bin/hx", script(""));
    project.shell("chmod +x ../bin/*");
    let project = isolated(project);
    let editors = about("editors", &project.deepcode(&["doctor"]));
    for problem in ["v0.9.5 is too old", "Helix does not use", "VS Code lacks"] {
        assert_contains(&editors, problem);
    }

    project.write("../bin/nvim", script("NVIM v0.12.0-dev"));
    project.write("../bin/code", script("deepcode.deepcode"));
    project.write("~/.config/helix/languages.toml", "[language-server.deepcode]\n");
    std::os::unix::fs::symlink(project.binary(), project.path("../bin/deepcode")).unwrap();
    let editors = about("editors", &project.deepcode(&["doctor"]));
    assert_eq!(editors.matches("ok editors").count(), 4, "{editors}");
}
