//! The scripted provider as a program, for the demo and for editor tests in other languages.
//!
//! `scripted-provider SCRIPT.json` prints its base URL on one line, and serves until its standard
//! input closes. It then prints the body of each request it got, one a line.
//!
//! The script is a list of replies, each with any of these keys:
//!
//! ```json
//! [
//!   {"reasoning": "…", "text": "…", "calls": [{"name": "read", "arguments": {"file_path": "a"}}]},
//!   {"text": "This reply never ends.", "hang": true},
//!   {"text": "This one reaches the limit", "finish": "length"},
//!   {"error": {"status": 401, "message": "Wrong key."}}
//! ]
//! ```

use std::io::{self, Write};
use std::{env, fs};

use anyhow::Context;
use deepcode_tests::{Provider, Reply, Value};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Scripted {
    reasoning: String,
    text: String,
    calls: Vec<Call>,
    hang: bool,
    finish: Option<String>,
    error: Option<Failure>,
}

#[derive(Deserialize)]
struct Call {
    name: String,
    arguments: Value,
}

#[derive(Deserialize)]
struct Failure {
    status: u16,
    message: String,
}

fn main() -> anyhow::Result<()> {
    let path = env::args().nth(1).context("usage: scripted-provider SCRIPT.json")?;
    let script = fs::read(&path).with_context(|| format!("cannot read {path}"))?;
    let script: Vec<Scripted> =
        serde_json::from_slice(&script).with_context(|| format!("{path} is not a script"))?;

    let provider = Provider::start(script.into_iter().map(Scripted::into_reply));
    writeln!(io::stdout(), "{}", provider.url())?;
    io::copy(&mut io::stdin(), &mut io::sink())?;
    for request in provider.all_requests() {
        // A caller that wanted only the URL has stopped reading.
        let _ = writeln!(io::stdout(), "{}", request.body);
    }
    Ok(())
}

impl Scripted {
    /// Text goes word by word, so that clients are seen to stream.
    fn into_reply(self) -> Reply {
        if let Some(Failure { status, message }) = self.error {
            return Reply::error(status, &message);
        }
        let reply = self.reasoning.split_inclusive(' ').fold(Reply::new(), Reply::reasoning);
        let reply = self.text.split_inclusive(' ').fold(reply, Reply::text);
        let calls = self.calls.into_iter();
        let reply = calls.fold(reply, |reply, call| reply.call(&call.name, call.arguments));
        let reply = self.finish.as_deref().into_iter().fold(reply, Reply::finish_reason);
        if self.hang { reply.hang() } else { reply }
    }
}
