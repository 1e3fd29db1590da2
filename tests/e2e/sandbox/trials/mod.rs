//! Commands run on pending edits, and the project stays as it is.

mod changes;
mod checks;
mod runners;

use deepcode_tests::*;

use crate::sandbox::{self, Kind};

const TRIAL: &str = "[A trial";

fn project() -> Project {
    sandbox::project(Kind::Bubblewrap)
}

fn allowing_commands(project: Project) -> Project {
    project.user_config(json!({"security": {"permissions": {"bash": "allow"}}}))
}

/// One turn for each list of calls.
fn turns<const N: usize>(turns: [Vec<Reply>; N]) -> Provider {
    Provider::start(turns.into_iter().flat_map(|calls| calls.into_iter().chain([say("Done.")])))
}

/// What the newest trial printed.
fn printed(provider: &Provider) -> String {
    let result = provider.results().pop().unwrap();
    result.split_once(TRIAL).unwrap_or_else(|| panic!("no trial: {result}")).0.trim_end().to_owned()
}

/// Every name, time, mode and byte, of `.git` too.
fn fingerprint(project: &Project) -> String {
    project.shell("find . -printf '%p %m %T@ %C@\\n' -type f -exec cksum {} + | sort")
}

fn check(session: &Session) -> Value {
    session.request("proposal/list", json!({}))["check"].clone()
}
