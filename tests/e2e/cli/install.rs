//! The release archive, as someone who has no checkout uses it.

use std::env::consts::EXE_SUFFIX;
use std::process::Command;

use deepcode_tests::*;

#[test]
fn the_archive_runs_the_main_job_and_carries_its_notices() {
    let provider = Provider::start([read("a.txt"), edit("a.txt", "two", "2"), say("A digit.")]);
    let project = Project::new(&provider).file("a.txt", "one\ntwo\n");
    let mut release = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/release"));
    release.arg(project.binary()).arg(project.path("../my downloads"));
    // Cargo may have crates to fetch, which takes longer than the harness waits.
    let made = release.output().unwrap();
    assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));

    project.shell(
        "cd '../my downloads'; shasum -c *.sha256; tar -xzf *.tar.gz; mv deepcode-*/ ~/unpacked",
    );
    let notices = project.read("~/unpacked/THIRD-PARTY.txt");
    for notice in ["\ntokio ", "Tokio Contributors", "Mozilla Public License Version 2.0"] {
        assert_contains(&notices, notice);
    }
    assert_lacks(&notices, "\nproptest ");
    assert_contains(project.read("~/unpacked/LICENSE"), "MIT");

    let binary = project.path(&format!("~/unpacked/deepcode{EXE_SUFFIX}"));
    let project = project.with_binary(&binary);
    assert_contains(project.deepcode(&["run", "Use a digit."]).success().stdout, "-two\n+2\n");
    assert_eq!(project.read("a.txt"), "one\ntwo\n");
    project.deepcode(&["session", "accept"]).success();
    assert_eq!(project.read("a.txt"), "one\n2\n");
}
