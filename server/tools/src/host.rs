//! What a tool may ask of the agent that runs it.

use deepcode_protocol::Step;
use futures::future::BoxFuture;

use crate::goal::GoalCall;
use crate::{Context, Output, ToolError, UserAnswer};

/// The running turn, as its tools see it. Holding it keeps the turn's session in memory.
pub trait Host: Send + Sync {
    /// Replaces the checklist that the user sees.
    fn set_checklist(&self, steps: Vec<Step>);

    /// Waits for the user, or for the turn to be cancelled.
    fn ask_user(&self, question: String, choices: Vec<String>) -> BoxFuture<'_, UserAnswer>;

    /// Whether the session's preset keeps the tool of this name.
    fn offers(&self, tool: &str) -> bool;

    /// Runs a sub-agent to its end, for the call with this id.
    fn delegate<'a>(
        &'a self,
        call_id: &'a str,
        task: &'a str,
        preset: Option<&'a str>,
    ) -> BoxFuture<'a, Result<Output, ToolError>>;

    /// Learns the secrets of the files that a background command's output quotes. Gives a note for
    /// the model if the disk, which that command sees, lacks changes.
    fn take_in_output<'a>(&'a self, output: &'a str) -> BoxFuture<'a, String>;

    /// Passes a call through the gate, for the program that runs with this context.
    fn call<'a>(
        &'a self,
        program: &'a Context,
        tool: &'a str,
        arguments: String,
    ) -> BoxFuture<'a, Output>;

    /// Takes the model's report on the session's goal, and returns what it is told.
    fn goal(&self, call: GoalCall) -> BoxFuture<'_, Result<String, ToolError>>;
}
