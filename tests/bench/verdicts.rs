//! How long the policy takes to judge a call. It is too quick to time from outside the process.

use std::hint::black_box;
use std::time::Instant;

use deepcode_config::{AccessPreset, Config, Environment};
use deepcode_policy::{Action, Command, Edit, Grants, Guarantee, Policy};
use deepcode_tests::{Project, json};

use crate::sample;
use crate::table::{Row, median};

pub(crate) const ROWS: [Row; 2] = [
    Row::new("Verdict on an edit in 20,000 files", "µs").at_most(50.0, ""),
    Row::new("Verdict on the slowest of six shell lines in 20,000 files", "µs").at_most(50.0, ""),
];

pub(crate) fn measure(project: &Project) -> [f64; 2] {
    let rules = json!({"bash": {"git push*": "deny", "cargo test*": "allow"}, "read": {"private/*": "deny"}});
    let settings = json!({"security": {"permissions": rules}}).to_string();
    project.write("~/verdicts/deepcode_config.json", settings);
    let variables = [
        ("HOME", project.home().to_owned()),
        ("DEEPCODE_HOME", project.path("~/verdicts")),
        ("PATH", "/usr/bin:/bin".into()),
    ];
    let config = Config::load(&Environment::from_iter(variables), project.root()).unwrap();
    let policy =
        Policy::new(&config, AccessPreset::Ask, &[project.root().to_owned()], Guarantee::Full);
    let time = |tool: &str, action: Action| {
        1000.0
            * median((0..1001).map(|_| {
                let started = Instant::now();
                black_box(policy.judge(tool, &action, &Grants::default()));
                started.elapsed()
            }))
    };

    let file = sample::path(0);
    let lines = [
        "git status --short && git diff".to_owned(),
        "cd src && cargo test 2>&1 | tail -20".to_owned(),
        "grep -rn 'fn main' src | head".to_owned(),
        "find src -name '*.rs' | xargs wc -l".to_owned(),
        "rm -rf build && git commit -m \"Fix $(date)\"".to_owned(),
        format!("nl -ba {file} | sed -n 10,40p"),
    ];
    let commands =
        lines.map(|line| time("bash", Action::Command(Command { line, ..Command::default() })));
    let edit = Action::Edit(vec![Edit { path: project.path(&file), deletes: false }]);
    [time("edit", edit), commands.into_iter().fold(0.0, f64::max)]
}
