//! `deepcode setup helix`. The tests named `real_helix` need `hx` on the path.

use deepcode_tests::*;

const LANGUAGES: &str = "~/.config/helix/languages.toml";
const KEYS: &str = "~/.config/helix/config.toml";

const MY_LANGUAGES: &str = r#"# Mine.
[language-server.mine]
command = "mine"   # built by hand

[[language]]
name = "python"
language-servers = [
  "mine", # first
  { name = "ruff", only-features = ["format"] },
]

# Keeps its usual server.
[[language]]
name = "rust"
auto-format = false

[[language]]
name = "notes"
scope = "source.notes"
file-types = ["note"]
"#;
const MY_KEYS: &str = r#"theme = "nord" # calm

[editor.cursor-shape]
insert = "bar"

[keys.normal]
A-ret = "no_op"
"#;

fn setup(project: &Project, options: &[&str]) -> Outcome {
    project.deepcode(&[&["setup", "helix"], options].concat())
}

/// The names of a language's servers, as Helix reports them.
fn servers(project: &Project, language: &str) -> Vec<String> {
    let health = project.shell(&format!("hx --health {language} 2>&1"));
    let rows = health.lines().skip(1).take_while(|row| row.starts_with(' '));
    rows.map(|row| row.split(' ').nth(3).unwrap().trim_end_matches(':').into()).collect()
}

#[test]
fn real_helix_keeps_its_servers_and_undo_restores_every_byte() {
    for (mark, ending) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let mine = [MY_LANGUAGES, MY_KEYS].map(|it| mark.to_owned() + &it.replace('\n', ending));
        let project = Project::unconnected().file(LANGUAGES, &mine[0]).file(KEYS, &mine[1]);
        let files = || [LANGUAGES, KEYS].map(|it| project.read(it));
        let languages = ["python", "rust", "notes", "go", "gjs", "markdown", "diff"];
        let before = languages.map(|it| servers(&project, it));
        assert_eq!(before[0], ["mine", "ruff"]);

        assert_contains(setup(&project, &["--yes"]).success().stdout, "own keys.normal.A-ret");
        for (language, mut expected) in languages.into_iter().zip(before) {
            expected.push("deepcode".into());
            assert_eq!(servers(&project, language), expected);
        }
        assert_lacks(project.shell("hx --health clipboard; hx --health | head"), "malformed");
        let once = files();
        assert_contains(&once[0], "\"mine\", # first");
        assert_contains(setup(&project, &[]).success().stdout, "needs no change");
        assert_eq!(files(), once);

        setup(&project, &["--undo", "--yes"]).success();
        assert_eq!(files(), mine);
    }
}

#[test]
fn real_helix_is_set_up_only_as_far_as_the_user_agrees() {
    let project = Project::unconnected();
    assert_contains(setup(&project, &[]).exited(1).stdout, "+[language-server.deepcode]");
    assert!(!project.exists("~/.config/helix"));

    project.deepcode_with_input(&["setup", "helix"], "y\nn\n").success();
    assert!(project.exists(LANGUAGES) && !project.exists(KEYS));
    setup(&project, &["--undo", "--yes"]).success();
    assert!(!project.exists("~/.config/helix"));
}

#[test]
fn real_helix_keeps_what_the_user_changed_after_the_setup() {
    let project = Project::unconnected();
    setup(&project, &["--yes"]).success();
    project.write(LANGUAGES, project.read(LANGUAGES).replace("\"rust-analyzer\"", "\"clangd\""));
    project.write(KEYS, project.read(KEYS) + "z = \"no_op\"\n");
    setup(&project, &["--undo", "--yes"]).success();
    assert_eq!(servers(&project, "rust"), ["clangd"]);
    assert_eq!(project.read(KEYS).trim(), "[keys.normal.space.i]\nz = \"no_op\"");
}

#[test]
fn a_broken_file_or_a_missing_helix_changes_nothing() {
    let project = Project::unconnected().env("PATH", "/nonexistent");
    assert_contains(setup(&project, &["--yes"]).exited(1).stderr, "Helix was not found");
    project.write(KEYS, "theme = \n");
    assert_contains(setup(&project, &["--yes"]).exited(1).stderr, "config.toml is not valid");
    assert!(!project.exists(LANGUAGES));
}
