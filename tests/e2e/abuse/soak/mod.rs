//! One server through many sessions of random use: typing, reviews, cancels, a failing provider
//! and an editor that stops reading. Nothing may crash, hang, get lost or pile up.
//!
//! `DEEPCODE_TEST_STEPS` sets the length and `DEEPCODE_TEST_SEED` the choices. The user and the
//! agent race, so a seed does not fix every outcome.

#![cfg(target_os = "linux")]

mod model;
mod user;

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use deepcode_config::Environment;
use deepcode_tests::*;
use fastrand::Rng;

use self::user::User;

const FILES: [&str; 2] = ["a.txt", "b.txt"];
const STEPS_IN_A_SESSION: u64 = 50;

/// What is measured after each session, and by how much it may differ without being a leak.
const MEASURES: [(&str, u64); 2] = [("KB of memory", 4096), ("descriptors", 1)];

#[test]
#[expect(clippy::print_stdout, reason = "a long run is read by a person")]
fn random_use_loses_nothing_and_leaves_nothing_behind() {
    let number = |name| Environment::current().get(name).map(|it| it.parse::<u64>().unwrap());
    let mut random = Rng::with_seed(number("DEEPCODE_TEST_SEED").unwrap_or(1));
    let mut whim = random.fork();
    let provider = Provider::answering(move |request| model::reply(request, &mut whim));
    // Only `/compact` may make room, since the model looks for its prompt in the history.
    let project = Project::new(&provider)
        .env("DEEPCODE_MAX_CONTEXT_TOKENS", "2000000")
        .env("DEEPCODE_MAX_RETRIES", "1");
    let editor = project.editor().start();

    let mut samples = Vec::new();
    for _ in 0..number("DEEPCODE_TEST_STEPS").unwrap_or(400) / STEPS_IN_A_SESSION {
        for (file, ending) in FILES.into_iter().zip(["\n", "\r\n"]) {
            let text: String = (10..30).map(|line| format!("line {line};{ending}")).collect();
            editor.splice(file, 0..editor.text(file).len(), &text);
            editor.save(file);
        }
        let mut user = User {
            editor: &editor,
            provider: &provider,
            random: &mut random,
            session: editor.session(),
            typed: Vec::new(),
            prompts: Vec::new(),
        };
        (0..STEPS_IN_A_SESSION).for_each(|_| user.step());
        user.leave();
        editor.forget();
        provider.forget();
        wait_until_alone(editor.server_id(), project.root());
        samples.push(measure(editor.server_id()));
    }
    assert_lacks(editor.quit().stderr, "panicked");

    // The first half warms up. A sample may catch work that is just ending, hence the least.
    let (early, late) = (&samples[..samples.len() / 2], &samples[samples.len() * 3 / 4..]);
    for (index, (name, slack)) in MEASURES.into_iter().enumerate() {
        let series = |samples: &[[u64; 2]]| Vec::from_iter(samples.iter().map(|it| it[index]));
        println!("{name}: {:?}", series(&samples));
        let (before, after) = (series(early).into_iter().max(), series(late).into_iter().min());
        assert!(after.unwrap() <= before.unwrap() + slack, "there are ever more {name}");
    }
}

fn measure(server: u32) -> [u64; 2] {
    let status = fs::read_to_string(format!("/proc/{server}/status")).unwrap();
    let memory = status.split_once("RssAnon:").unwrap().1.split_whitespace().next().unwrap();
    [memory.parse().unwrap(), fs::read_dir(format!("/proc/{server}/fd")).unwrap().count() as u64]
}

/// A session's commands end soon after it does. Nothing reports that, so this keeps looking.
fn wait_until_alone(server: u32, root: &Path) {
    let deadline = Instant::now() + Duration::from_secs(60);
    // What a command leaves running gets another parent, but stays in the project.
    let is_left = |process: &Path| {
        let status = fs::read_to_string(process.join("status")).unwrap_or_default();
        status.contains(&format!("PPid:\t{server}\n"))
            || process.join("cwd").read_link().is_ok_and(|cwd| cwd == root)
    };
    let others = || fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    while let Some(left) = others().find(|it| !it.ends_with(server.to_string()) && is_left(it)) {
        assert!(Instant::now() < deadline, "{} outlives its session", left.display());
        std::thread::park_timeout(Duration::from_millis(20));
    }
}
