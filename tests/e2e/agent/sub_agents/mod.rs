//! Sub-agents, each with a script of its own.

mod access;
mod edits;
mod life;

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use deepcode_tests::*;

/// The user's prompt.
const GO: &str = "Go";

/// Gives each agent the replies under the first line of its task, and then `TASK is done.`
fn scripts<const N: usize>(scripts: [(&'static str, Vec<Reply>); N]) -> Provider {
    let mut scripts: HashMap<_, VecDeque<_>> =
        scripts.into_iter().map(|(task, replies)| (task, replies.into())).collect();
    Provider::answering(move |request| {
        let next = scripts.get_mut(task_of(request)).and_then(VecDeque::pop_front);
        next.unwrap_or_else(|| say(&format!("{} is done.", task_of(request))))
    })
}

fn task_of(request: &Request) -> &str {
    request.texts("user")[0].lines().next().unwrap()
}

/// A reply that starts a sub-agent for each task.
fn start(tasks: &[&str]) -> Reply {
    tasks.iter().fold(Reply::new(), |reply, task| reply.call("agent", json!({"task": task})))
}

fn start_as(preset: &str, task: &str) -> Reply {
    call("agent", json!({"task": task, "preset": preset}))
}

/// The newest request of the agent with this task.
#[track_caller]
fn last(provider: &Provider, task: &str) -> Arc<Request> {
    let found = provider.all_requests().into_iter().rfind(|it| task_of(it) == task);
    found.unwrap_or_else(|| panic!("no agent had the task {task}"))
}

fn export(editor: &Editor, id: &Value) -> String {
    string(&editor.request("deepcode/session/export", json!({"sessionId": id}))["markdown"]).into()
}
