//! Slash commands. A new one is one file and one line of [`COMMANDS`].

mod background;
mod chat;
mod check;
mod compact;
mod goal;
mod mcp;
mod model;
mod permissions;
mod plan;
mod privacy;
mod resume;
mod setup;
mod undo;

use deepcode_model::Conversation;
use deepcode_protocol::Suggestion;
use futures::future::BoxFuture;

pub(crate) use self::goal::GOAL;
pub(crate) use self::permissions::PRESETS;
pub(crate) use self::plan::{PLAN, plan_phase};
pub(crate) use self::setup::SKILLS;
use crate::session::Session;
use crate::turn::Turn;
use crate::{Agent, Error, Result};

pub(crate) const COMMANDS: &[Command] = &[
    chat::NEW,
    model::MODEL,
    model::EFFORT,
    plan::PLAN,
    resume::RESUME,
    compact::COMPACT,
    undo::UNDO,
    undo::REDO,
    permissions::PERMISSIONS,
    setup::PRESET,
    setup::SKILLS,
    check::CHECK,
    background::BACKGROUND,
    goal::GOAL,
    privacy::PRIVACY,
    mcp::MCP,
    chat::HELP,
    chat::EXIT,
];

pub(crate) struct Command {
    pub name: &'static str,
    /// A few words for the menu.
    pub detail: &'static str,
    /// Takes the text after the name, and answers in events.
    pub run: for<'a> fn(&'a Turn, &'a mut Conversation, &'a str) -> BoxFuture<'a, Result<()>>,
    /// The arguments to offer in a picker. It may read the disk.
    pub options: fn(&Agent, &Session) -> Result<Vec<Suggestion>>,
}

pub(crate) fn find(name: &str) -> Result<&'static Command> {
    COMMANDS.iter().find(|command| command.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
        Error::invalid(format!(
            "There is no command /{name}; /help lists them. To send this as text, put a space before it."
        ))
    })
}

fn no_options(_: &Agent, _: &Session) -> Result<Vec<Suggestion>> {
    Ok(Vec::new())
}
