//! Every method, with missing, wrong and huge parameters, and out of order. What does not fit gets
//! an error, nothing crashes, and the server goes on.

mod cases;
mod lsp;
mod mcp;

use deepcode_tests::*;

use self::cases::{Case, Cases, schema_of};

/// With no program on the path, no case can reach a recorder or a keychain.
fn project(provider: &Provider) -> Project {
    Project::new(provider).env("PATH", "").file("a.txt", "one\n")
}

/// Proposes one edit when asked to, and otherwise only talks.
fn provider() -> Provider {
    Provider::answering(|request| match request.messages.last() {
        Some(last) if last.text.starts_with("Edit.") => edit("a.txt", "one", "1"),
        _ => say("Fine."),
    })
}

#[track_caller]
fn check(method: &str, case: &Case, answer: Result<Value, Value>) {
    let what = format!("{method} with {:.300}", case.value.to_string());
    let Err(error) = answer.map_err(|error| error.to_string()) else {
        return assert!(!case.is_wrong, "{what} was served");
    };
    let is_crash = error.contains("-32603") || error.contains("fault in deepcode");
    assert!(!is_crash, "{what} gave {error:.300}");
}
