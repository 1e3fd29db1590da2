//! The lines of a session file. A change here that older files do not fit needs a new [`VERSION`]
//! and a migration.

use std::path::{Path, PathBuf};

use deepcode_model::{Message, ToolSpec};
use deepcode_privacy::Learnt;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Compaction, Error};

pub(crate) const VERSION: u64 = 1;

/// The first line, which is all that a list of sessions reads.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Header {
    pub version: u64,
    pub workspace: PathBuf,
    pub title: String,
}

impl Header {
    pub(crate) fn parse(path: &Path, line: &[u8]) -> Result<Self, Error> {
        let damaged = |cause: serde_json::Error| Error::Damaged {
            path: path.into(),
            line: 1,
            cause: cause.to_string(),
        };
        // Nothing but the version can be assumed of a later format.
        let fields: Value = serde_json::from_slice(line).map_err(damaged)?;
        match fields["version"].as_u64() {
            Some(version) if version > VERSION => Err(Error::Newer { path: path.into(), version }),
            _ => serde_json::from_value(fields).map_err(damaged),
        }
    }
}

/// Every later line.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Record {
    /// The system prompt, kept so that a resumed session sends the same bytes.
    System(String),
    /// The tools that the model is offered, kept for the same reason.
    Tools(Vec<ToolSpec>),
    /// A JSON Patch of the session's state: choices, grants, usage and pending proposals.
    State(json_patch::Patch),
    /// Takes back this turn and all after it.
    Rewind {
        turn: String,
    },
    /// Cancels the latest rewind.
    Redo,
    Entry(Entry),
}

/// A part of the conversation, which a rewind takes back.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Entry {
    /// A turn begins, with what the user typed.
    Turn {
        id: String,
        prompt: String,
    },
    /// What the user typed during a turn.
    Steering(String),
    /// What the model gets, raw, with the secrets in it: after a restart, the context that gave
    /// them away may be gone.
    Message {
        message: Message,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        secrets: Vec<Learnt>,
    },
    /// A call started a sub-agent, whose transcript is a file of its own.
    #[serde(rename_all = "camelCase")]
    SubAgent {
        call_id: String,
        task: String,
        transcript: String,
    },
    Call(CallReport),
    Compaction(Compaction),
    /// Why a turn failed.
    Failure(String),
    Plan(Plan),
    /// The agent's steps, in place of the last ones.
    Checklist(Value),
}

/// How far planning has come.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Plan {
    Begun,
    /// As the model wrote it.
    Proposed(String),
    /// As the user rewrote it.
    Edited(String),
    Approved(String),
    Dropped,
}

/// A finished tool call, as people saw it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CallReport {
    pub id: String,
    pub tool: String,
    pub title: String,
    pub ok: bool,
    pub summary: String,
    pub facts: Value,
    /// The files that it edited.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed: Vec<String>,
}
