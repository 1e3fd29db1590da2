//! Any agent's `acp` command, driven as an editor without open files would.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use deepcode_tests::{json, string};

use super::rpc::Rpc;
use super::{Answer, Launched};

pub(super) fn launch(mut command: Command, root: &Path) -> Launched {
    let (root, started) = (root.to_owned(), Instant::now());
    let mut rpc = Rpc::spawn(command.arg("acp"));
    rpc.request("initialize", json!({"protocolVersion": 1, "clientCapabilities": {}}));
    let (start_up, process_id) = (started.elapsed(), rpc.process.id());
    let turn = Box::new(move |prompt: &str| turn(&mut rpc, &root, prompt));
    Launched { process_id, started, start_up, turn }
}

fn turn(rpc: &mut Rpc, root: &Path, prompt: &str) -> Answer {
    let session = rpc.request("session/new", json!({"cwd": root, "mcpServers": []}));
    let prompt = json!([{"type": "text", "text": prompt}]);
    let params = json!({"sessionId": session["sessionId"], "prompt": prompt});
    let mut text = String::new();
    rpc.request_watching("session/prompt", params, |_, message| {
        let update = &message["params"]["update"];
        if update["sessionUpdate"] == "agent_message_chunk" {
            text += string(&update["content"]["text"]);
        }
    });
    Answer { text, ended: Instant::now() }
}
