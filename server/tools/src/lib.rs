//! The tools that the model calls, and the sandbox for commands.
//!
//! A tool says what a call would do and then does it. Whether it may is for the agent's gate.

pub mod agent;
mod ask_user;
mod bash;
mod checklist;
mod code;
mod files;
pub mod goal;
mod host;
pub mod long_text;
pub mod mcp;
mod process;
mod registry;
mod remember;
mod sandbox;
pub mod search;
mod shell;
mod skill;
mod tool;
mod web;

pub use ask_user::UserAnswer;
pub use code::{ENGINE_COMMAND, serve_engine};
pub use files::list_files;
pub use host::Host;
pub use registry::{Call, parse, specs};
pub use sandbox::Sandbox;
pub use shell::{Background, HookOutput, Shell, StoredBackground, Tested, Tried, run_hook};
pub use skill::Skill;
pub use tool::{Context, Output, ToolError};
