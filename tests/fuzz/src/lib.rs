//! What must hold of any input, for each thing that deepcode parses itself.
//!
//! A target panics on a finding. `scripts/fuzz` searches for inputs that make it, and the suite
//! runs each target on its `seeds`.

mod front_matter;
mod masking;
mod patches;
mod sessions;
mod shell;
mod streams;

/// The patch format is private to the tools and needs none of the rest, so it is compiled here.
#[allow(dead_code, unused_imports, reason = "the other file tools use the rest")]
#[path = "../../../server/tools/src/files"]
mod files {
    pub(crate) mod patch;
    pub(crate) mod text;
}

use std::path::PathBuf;
use std::sync::LazyLock;

use deepcode_config::{Config, Environment};

pub type Target = fn(&[u8]);

pub const TARGETS: [(&str, Target); 6] = [
    ("front_matter", front_matter::check),
    ("masking", masking::check),
    ("patches", patches::check),
    ("sessions", sessions::check),
    ("shell", shell::check),
    ("streams", streams::check),
];

/// The target that `DEEPCODE_FUZZ_TARGET` names, ready to run under libFuzzer.
pub static CHOSEN: LazyLock<Target> = LazyLock::new(|| {
    // The shell analysis catches its parser's panics. Any other is a finding.
    let abort = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|place| place.file().contains("brush-parser")) {
            abort(panic);
        }
    }));
    let environment = Environment::current();
    let named = TARGETS.iter().find(|it| environment.get("DEEPCODE_FUZZ_TARGET") == Some(it.0));
    named.expect("DEEPCODE_FUZZ_TARGET names a target").1
});

/// This process's home folder, which is also its project.
static HOME: LazyLock<PathBuf> =
    LazyLock::new(|| tempfile::tempdir().unwrap().keep().canonicalize().unwrap());

/// Settings with a connection to which nothing is ever sent.
fn config(variables: &[(&str, &str)]) -> Config {
    let usual = [
        ("HOME", HOME.to_str().unwrap()),
        ("PATH", "/usr/bin:/bin"),
        ("DEEPCODE_BASE_URL", "http://localhost/v1"),
        ("DEEPCODE_MODEL", "any"),
    ];
    Config::load(&usual.iter().chain(variables).copied().collect(), &HOME).unwrap()
}

/// Cuts at random, but alike for one input, so that a finding can be repeated.
fn pieces<T>(items: &[T]) -> Vec<&[T]> {
    let (mut rest, mut random) = (items, fastrand::Rng::with_seed(items.len() as u64));
    let mut next = || rest.split_off(..random.usize(1..40).min(rest.len()));
    std::iter::from_fn(|| next().filter(|piece| !piece.is_empty())).collect()
}
