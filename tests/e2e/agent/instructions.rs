//! `AGENTS.md` and its kin.

use deepcode_tests::*;

#[test]
fn the_first_file_of_each_folder_joins_from_the_repository_root_down() {
    let provider = Provider::start([say("Seen."), say("Seen.")]);
    let project = Project::new(&provider)
        .file("~/.deepcode/AGENTS.md", "Rule of mine.")
        .file("~/.claude/CLAUDE.md", "Rule for another agent.")
        .file("../.git/HEAD", "")
        .file("../CLAUDE.md", "Rule of the repository.")
        .file("AGENTS.md", "\u{feff}Rule of\r\nthe project.\r\n")
        .file("DEEPCODE.md", "Rule in reserve.")
        .file("web/AGENTS.md", "Rule of a subfolder.");
    let rules = |number| -> Vec<String> {
        let system = provider.request(number).system_prompt().replace("of\nthe", "of the");
        system.lines().filter(|line| line.starts_with("Rule ")).map(Into::into).collect()
    };
    project.deepcode(&["run", "Hello."]).success();
    assert_eq!(rules(0), ["Rule of mine.", "Rule of the repository.", "Rule of the project."]);

    let project =
        project.env("DEEPCODE_INSTRUCTION_EXCLUDES", "~/.deepcode/*, CLAUDE.md,./AGENTS.md");
    project.deepcode(&["run", "Hello."]).success();
    assert_eq!(rules(1), ["Rule in reserve."]);
}

#[test]
fn a_subfolders_file_joins_once_and_survives_a_resume_and_a_compaction() {
    let mut script = vec![read("top"), read("web/ui/a"), read("web/ui/a")].into_iter();
    let provider = Provider::answering(move |_| script.next().unwrap_or(say("Done.")));
    let key = fake_token(1);
    let project = (Project::new(&provider).file("top", "1").file("web/ui/a", "2"))
        .file("AGENTS.md", "Use tabs.")
        .file("web/CLAUDE.md", format!("Use semicolons. Deploy with {key}."))
        .file("api/AGENTS.md", "Use types.");
    project.deepcode(&["run", "Look."]).success();
    for prompt in ["Again.", "/compact", "Go on."] {
        project.deepcode(&["run", "--continue", prompt]).success();
    }

    let requests = provider.requests();
    let count = |rule| Vec::from_iter(requests.iter().map(|it| it.text().matches(rule).count()));
    assert_eq!(count("Use tabs."), [1; 6]);
    assert_eq!(count("Use semicolons."), [0, 0, 1, 1, 1, 1]);
    assert_eq!(count("Use types."), [0; 6]);
    assert_eq!(count(&key), [0; 6]);
    assert_contains(requests[5].text(), "removed to make room");
    let messages = |number: usize| items(&requests[number].body["messages"]);
    assert!((0..4).all(|number| messages(number + 1).starts_with(messages(number))));
}

#[test]
fn a_file_that_is_no_plain_text_of_the_project_is_reported_and_left_out() {
    for (make, reason) in [
        ("ln -s ../outside.md $F", "leads out"),
        ("ln -s $PWD/.env $F", "sensitive"),
        ("ln -s $PWD/.git/config $F", "leads out"),
        ("mkfifo $F", "not a regular file"),
        ("truncate -s 20G $F", "over 256 KB"),
    ] {
        let provider = Provider::start([read("web/a"), say("Seen.")]);
        let text = "---\ndescription: vermilion\n---\nvermilion\n";
        let project = (Project::new(&provider).file("web/a", "1").file("../outside.md", text))
            .file(".env", text)
            .file(".git/config", text);
        let files = "AGENTS.md web/AGENTS.md .claude/skills/s/SKILL.md .claude/agents/p.md";
        let make = make.replace("../", "$PWD/../");
        project.shell(&format!("for F in {files}; do mkdir -p $(dirname $F); {make}; done"));

        let run = project.deepcode(&["run", "Look with $s."]).success();
        assert_eq!(run.stderr.matches(reason).count(), 2, "{}", run.stderr);
        assert_lacks(provider.request(1).text(), "vermilion");
        for list in ["/skills", "/preset"] {
            let run = project.deepcode(&["run", list]).success();
            assert_contains(run.stdout + &run.stderr, reason);
        }
    }
}

#[test]
fn a_link_within_the_project_is_followed() {
    let provider = Provider::start([say("Seen.")]);
    let project = Project::new(&provider).file("docs/rules.md", "Use tabs.");
    project.shell("ln -s docs/rules.md CLAUDE.md");
    project.deepcode(&["run", "Hello."]).success();
    assert_contains(provider.request(0).system_prompt(), "Use tabs.");
}
