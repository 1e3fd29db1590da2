//! Zed's extension for the output of a command that the agent runs itself. Zed shows no other
//! content of such a call. Each terminal has the id of its call.

use agent_client_protocol::v1::schema::{
    Meta, SessionUpdate, Terminal, ToolCallContent, ToolCallUpdate, ToolCallUpdateFields,
};
use serde_json::{Value, json};

use crate::client::Client;

const OUTPUT: &str = "terminal_output";

pub(crate) fn is_offered(client: &Client) -> bool {
    client.capabilities.meta.as_ref().and_then(|meta| meta.get(OUTPUT)) == Some(&Value::Bool(true))
}

/// For the update that starts the call.
pub(crate) fn opened(id: &str) -> Meta {
    meta("terminal_info", json!({ "terminal_id": id }))
}

pub(crate) fn content(id: &str) -> ToolCallContent {
    ToolCallContent::Terminal(Terminal::new(id.to_owned()))
}

pub(crate) fn printed(id: &str, text: String) -> SessionUpdate {
    update(id, meta(OUTPUT, json!({ "terminal_id": id, "data": text })))
}

pub(crate) fn exited(id: &str, code: i32) -> SessionUpdate {
    update(id, meta("terminal_exit", json!({ "terminal_id": id, "exit_code": code })))
}

fn update(id: &str, meta: Meta) -> SessionUpdate {
    let fields = ToolCallUpdateFields::new().content(vec![content(id)]);
    SessionUpdate::ToolCallUpdate(ToolCallUpdate::new(id.to_owned(), fields).meta(meta))
}

fn meta(key: &str, value: Value) -> Meta {
    Meta::from_iter([(key.into(), value)])
}
