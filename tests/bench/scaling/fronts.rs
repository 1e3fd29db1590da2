//! One turn through each of deepcode's front ends.

use std::thread;
use std::time::{Duration, Instant};

use deepcode_tests::{Project, Value, json};

use crate::agents::{Rpc, peak_memory};

const PROMPT: &str = "Go.";
pub(super) const ANSWER: &str = "Done.";

pub(super) struct Front {
    pub(super) label: &'static str,
    /// Starts the program, and runs a turn in a new session or the one with this id. Gives the
    /// moment at which the client had all of it, and the peak memory in MiB.
    pub(super) turn: fn(&Project, Option<&str>) -> (Instant, f64),
}

pub(super) const FRONTS: [Front; 4] = [
    Front { label: "LSP", turn: lsp },
    Front { label: "ACP", turn: acp },
    Front { label: "`run`", turn: run },
    Front { label: "`mcp serve`", turn: mcp },
];

fn lsp(project: &Project, resumed: Option<&str>) -> (Instant, f64) {
    let editor = project.editor().start();
    let session = resumed.map_or_else(|| editor.session(), |id| editor.session_with_id(id));
    if resumed.is_some() {
        session.request("session/resume", json!({}));
    }
    session.start(PROMPT);
    let end = session.next("turnEnded");
    let cost = (Instant::now(), peak_memory(editor.server_id()).unwrap());
    session.turn_up_to(&end).ended("completed");
    cost
}

/// ACP has no pending edits: this client accepts each at once.
fn acp(project: &Project, resumed: Option<&str>) -> (Instant, f64) {
    let mut rpc = Rpc::spawn(project.command(project.binary()).arg("acp"));
    rpc.request("initialize", json!({"protocolVersion": 1, "clientCapabilities": {}}));
    let mut params = json!({"cwd": project.root(), "mcpServers": []});
    let id = match resumed {
        None => rpc.request("session/new", params)["sessionId"].take(),
        Some(id) => {
            params["sessionId"] = id.into();
            rpc.request("session/load", params);
            id.into()
        }
    };
    let params = json!({"sessionId": id, "prompt": [{"type": "text", "text": PROMPT}]});
    let end = rpc.request_watching("session/prompt", params, |rpc, message| {
        if message["method"] == "session/request_permission" {
            let first = &message["params"]["options"][0]["optionId"];
            let outcome = json!({"outcome": "selected", "optionId": first});
            rpc.send(json!({"id": message["id"], "result": {"outcome": outcome}}));
        }
    });
    assert_eq!(end["stopReason"], "end_turn");
    (Instant::now(), peak_memory(rpc.process.id()).unwrap())
}

fn run(project: &Project, resumed: Option<&str>) -> (Instant, f64) {
    let resume = resumed.into_iter().flat_map(|id| ["--resume", id]);
    let mut process = project.spawn(&Vec::from_iter(["run", PROMPT].into_iter().chain(resume)));
    process.close_input();
    // A process that has ended no longer tells its peak.
    let mut peak = 0.0;
    while let Some(so_far) = peak_memory(process.id()) {
        peak = so_far;
        thread::sleep(Duration::from_millis(1));
    }
    let ended = Instant::now();
    assert!(process.finish().success().stdout.contains(ANSWER));
    (ended, peak)
}

fn mcp(project: &Project, resumed: Option<&str>) -> (Instant, f64) {
    let mut rpc = Rpc::spawn(project.command(project.binary()).args(["mcp", "serve"]));
    let client = json!({"name": "bench", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    rpc.request("initialize", hello);
    rpc.send(json!({"method": "notifications/initialized"}));
    let call: Value = match resumed {
        None => json!({"name": "start_task", "arguments": {"prompt": PROMPT}}),
        Some(id) => {
            json!({"name": "continue_task", "arguments": {"prompt": PROMPT, "sessionId": id}})
        }
    };
    let report = rpc.request("tools/call", call)["structuredContent"].take();
    assert_eq!(report["answer"], ANSWER, "{}", report["error"]);
    (Instant::now(), peak_memory(rpc.process.id()).unwrap())
}
