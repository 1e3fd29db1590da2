//! Skills: the catalogue, and the ways to load one.

use deepcode_tests::*;

fn skill(name: &str, description: &str) -> String {
    format!("---\nname: {name}\ndescription: {description}\n---\nThe steps of {name}.\n")
}

fn load(name: &str) -> Reply {
    call("skill", json!({"name": name}))
}

#[test]
fn only_the_catalogue_is_in_the_prompt_and_a_broken_skill_is_listed() {
    let provider = Provider::start([load("release"), load("mine"), say("Done.")]);
    let windows =
        format!("\u{feff}{}", skill("release", "Use when: shipping")).replace('\n', "\r\n");
    let project = Project::new(&provider)
        .file(".claude/skills/release/SKILL.md", windows)
        .file("~/.agents/skills/release/SKILL.md", skill("release", "Further"))
        .file(".deepcode/skills/broken/SKILL.md", "No keys.")
        .file(
            ".agents/skills/manual/SKILL.md",
            skill("manual", "x\ndisable-model-invocation: true"),
        )
        .file(".agents/skills/mine/SKILL.md", skill("mine", "Off for me"))
        .file(".agents/skills/ours/SKILL.md", skill("ours", "Off for all"))
        .user_config(json!({"skills": {"disabled": ["mine"]}}))
        .file("deepcode_config.json", r#"{"skills": {"disabled": ["ours"]}}"#);
    let editor = project.editor().start();
    let session = editor.session();
    session.ask("Ship it.");

    let first = provider.request(0);
    assert!(first.system_prompt().ends_with(":\n- release: Use when: shipping"));
    assert!(first.tool_names().contains(&"skill"));
    assert_lacks(first.text(), "The steps");
    assert_contains(provider.request(1).result(), "The steps of release.");
    assert_contains(provider.request(2).result(), "There is no skill `mine`");

    let listed = session.ask("/skills").text_of("notice");
    assert_contains(&listed, "broken/SKILL.md: its front matter needs a `description`");
    assert_eq!(listed.matches("turned off").count(), 2);
    let menu = session.request("prompt/complete", json!({"text": "/skills manu"}));
    assert_eq!(menu["suggestions"][0]["text"], "manual");
}

#[test]
fn without_skills_nothing_is_said_of_them() {
    let provider = Provider::start([say("Done.")]);
    Project::new(&provider).deepcode(&["run", "Print $HOME."]).success();
    assert_lacks(provider.request(0).text(), "skill");
}

#[test]
fn the_user_loads_one_by_name() {
    for (prompt, loads) in [
        ("Use $release, then $release again.", 1),
        ("/skills release version 2", 1),
        ("It costs $5 or $released.\n```\n$release\n```", 0),
    ] {
        let provider = Provider::start([say("Done.")]);
        let project = Project::new(&provider)
            .file("~/.deepcode/skills/release/SKILL.md", skill("release", "Ships"));
        project.deepcode(&["run", prompt]).success();
        assert_eq!(provider.request(0).prompt().matches("The steps").count(), loads, "{prompt}");
        let unknown = project.deepcode(&["run", "/skills absent"]).exited(1);
        assert_contains(unknown.stderr, "There is no skill `absent`");
    }
}

#[test]
fn its_own_files_can_be_read_and_it_grants_nothing_else() {
    let inside = |name| format!("~/.claude/skills/release/{name}");
    let reads = ["notes.md", ".env", "link", "../../other"].map(|name| read(&inside(name)));
    let rest = [write(&inside("new"), "1"), say("Done.")];
    let provider = Provider::start(reads.into_iter().chain(rest));
    let project = Project::new(&provider)
        .file(&inside("SKILL.md"), skill("release", "Ships\nallowed-tools: Read, Write"))
        .file(&inside("notes.md"), "Tag first.")
        .file(&inside(".env"), "vermilion")
        .file("~/.claude/other", "vermilion");
    project.shell(&format!("ln -s ../../other {}", inside("link")));
    project.deepcode(&["run", "--apply", "Use $release."]).success();

    assert_contains(provider.request(1).result(), "Tag first.");
    assert_lacks(provider.request(5).text(), "vermilion");
    assert!(!project.exists(&inside("new")));
}

#[test]
fn a_rule_can_deny_the_tool() {
    let provider = Provider::start([load("release"), say("Done.")]);
    let project = Project::new(&provider)
        .file(".agents/skills/release/SKILL.md", skill("release", "Ships"))
        .user_config(json!({"security": {"permissions": {"skill": "deny"}}}));
    project.deepcode(&["run", "Use $release."]).success();
    assert_lacks(provider.request(1).text(), "The steps");
}

#[test]
fn two_hundred_long_descriptions_share_a_bounded_catalogue() {
    let provider = Provider::start([say("Done.")]);
    let project = Project::new(&provider);
    for name in (0..200).map(|number| format!("task-{number}")) {
        project
            .write(&format!(".agents/skills/{name}/SKILL.md"), skill(&name, &"word ".repeat(400)));
    }
    project.deepcode(&["run", "Hello."]).success();
    let request = provider.request(0);
    assert_eq!(request.system_prompt().matches("\n- task-").count(), 200);
    assert!(request.system_prompt().len() < 40_000);
}
