//! The servers that the installed Helix gives each language.
//!
//! A list in the user's file replaces Helix's own, and there is no wildcard, so each is repeated.

use std::collections::BTreeMap;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use deepcode_config::Environment;
use deepcode_platform::{names, processes};

pub(super) type Defaults = BTreeMap<String, Vec<String>>;

pub(super) fn servers(environment: &Environment) -> Result<Defaults> {
    let program = ["hx", "helix"].into_iter().find_map(|name| environment.find_program(name));
    let program = program.context("Helix was not found. Put `hx` on PATH.")?;
    let mut helix = Command::new(&program);
    // Away from the user's and the project's settings.
    helix
        .args(["--health", "languages"])
        .current_dir("/")
        .env(names::SETTINGS_VARIABLE, "/nonexistent");
    // Helix cuts names to fit its terminal. Without one, it asks `tput`, which takes COLUMNS.
    helix.env("COLUMNS", "1000").env("TERM", "dumb");
    processes::detach(&mut helix);
    let output = helix.output().with_context(|| format!("cannot run {}", program.display()))?;
    let table = String::from_utf8_lossy(&output.stdout);
    let table = anstream::adapter::strip_str(&table).to_string();
    let defaults = parse(&table);
    ensure!(
        output.status.success() && !defaults.is_empty() && !table.contains('…'),
        "`hx --health languages` gave no whole list. It needs Helix 25.07 or later, and `tput`."
    );
    Ok(defaults)
}

/// A row is a language and its first server. Further servers have indented rows of their own.
fn parse(table: &str) -> Defaults {
    let mut rows: Vec<(String, Vec<String>)> = Vec::new();
    for line in table.lines().skip_while(|line| !line.starts_with("Language ")).skip(1) {
        let mut words = line.split_whitespace();
        if !line.starts_with(' ') {
            rows.extend(words.next().map(|name| (name.into(), Vec::new())));
        }
        if let (Some("✓" | "✘"), Some((_, servers))) = (words.next(), rows.last_mut()) {
            servers.extend(words.next().map(String::from));
        }
    }
    rows.into_iter().collect()
}
