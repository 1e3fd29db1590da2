//! Parameters in, results and errors out.

use agent_client_protocol::v1::Responder;
use agent_client_protocol::{Error, ErrorCode, Result};
use deepcode_agent::ErrorKind;
use deepcode_text::shorten_error;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

const MAX_ECHOED_ID_BYTES: usize = 1 << 10;

pub(crate) fn parse<T: DeserializeOwned>(params: Value) -> Result<T> {
    serde_path_to_error::deserialize(params).map_err(|it| invalid(format!("Bad parameters: {it}")))
}

pub(crate) fn respond(responder: Responder, result: Result<Value>) {
    let brief = |mut error: Error| {
        shorten_error(&mut error.message);
        error
    };
    // It fails only once the client has gone.
    let _ = responder.respond_with_result(result.map_err(brief));
}

pub(crate) fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::INVALID_PARAMS, message)
}

pub(crate) fn failed(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::INTERNAL_ERROR, message)
}

pub(crate) fn not_open(session_id: &str) -> Error {
    no_session(session_id, format!("There is no open session `{session_id}`. Start or load one."))
}

pub(crate) fn no_session(session_id: &str, message: String) -> Error {
    let id = Some(session_id).filter(|id| id.len() <= MAX_ECHOED_ID_BYTES);
    Error::new(ErrorCode::RESOURCE_NOT_FOUND, message).data(json!({ "sessionId": id }))
}

pub(crate) fn from_agent(error: deepcode_agent::Error) -> Error {
    match error.kind {
        ErrorKind::Invalid => invalid(error.to_string()),
        ErrorKind::Settings | ErrorKind::Failed => failed(error.to_string()),
    }
}
