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

use deepcode_config::Environment;
use deepcode_tests::*;
use fastrand::Rng;

use self::user::User;

const FILES: [&str; 2] = ["a.txt", "b.txt"];
const STEPS_IN_A_SESSION: u64 = 50;

/// What is measured after each session, and by how much it may differ without being a leak.
const MEASURES: [(&str, u64); 3] = [("KB of memory", 4096), ("descriptors", 0), ("processes", 0)];

#[test]
#[expect(clippy::print_stdout, reason = "a long run is read by a person")]
fn random_use_loses_nothing_and_leaves_nothing_behind() {
    let number = |name| Environment::current().get(name).map(|it| it.parse::<u64>().unwrap());
    let mut random = Rng::with_seed(number("DEEPCODE_TEST_SEED").unwrap_or(1));
    let mut whim = random.fork();
    let provider = Provider::answering(move |request| model::reply(request, &mut whim));
    let project = Project::new(&provider).env("DEEPCODE_MAX_RETRIES", "1");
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
        samples.push(measure(editor.server_id(), project.root()));
    }
    assert_lacks(editor.quit().stderr, "panicked");

    // The first half warms up. A sample may catch work that is just ending, hence the least.
    let (early, late) = (&samples[..samples.len() / 2], &samples[samples.len() * 3 / 4..]);
    for (index, (name, slack)) in MEASURES.into_iter().enumerate() {
        let series = |samples: &[[u64; 3]]| Vec::from_iter(samples.iter().map(|it| it[index]));
        println!("{name}: {:?}", series(&samples));
        let (before, after) = (series(early).into_iter().max(), series(late).into_iter().min());
        assert!(after.unwrap() <= before.unwrap() + slack, "there are ever more {name}");
    }
}

fn measure(process: u32, root: &Path) -> [u64; 3] {
    let list = |folder| fs::read_dir(format!("/proc/{process}/{folder}")).unwrap().flatten();
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let memory = status.split_once("RssAnon:").unwrap().1.split_whitespace().next().unwrap();
    let children =
        list("task").flat_map(|thread| fs::read_to_string(thread.path().join("children")));
    let children: usize = children.map(|ids| ids.split_whitespace().count()).sum();
    // What a command leaves running gets another parent, but stays in the project.
    let all = fs::read_dir("/proc").unwrap().flatten();
    let strays = all.filter(|it| it.path().join("cwd").read_link().is_ok_and(|cwd| cwd == root));
    [memory.parse().unwrap(), list("fd").count() as u64, (children + strays.count()) as u64]
}
