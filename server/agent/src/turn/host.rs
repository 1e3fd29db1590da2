//! Hands each request of a tool to the part of the agent that answers it.

use deepcode_protocol::Step;
use deepcode_tools::goal::GoalCall;
use deepcode_tools::{Context, Host, Output, ToolError, UserAnswer};
use futures::future::BoxFuture;

use super::Turn;

impl Host for Turn {
    fn set_checklist(&self, steps: Vec<Step>) {
        self.session.set_checklist(steps);
    }

    fn ask_user(&self, question: String, choices: Vec<String>) -> BoxFuture<'_, UserAnswer> {
        Box::pin(self.put_question(question, choices))
    }

    fn offers(&self, tool: &str) -> bool {
        self.session.state.lock().setup.offers(tool)
    }

    fn delegate<'a>(
        &'a self,
        call_id: &'a str,
        task: &'a str,
        preset: Option<&'a str>,
    ) -> BoxFuture<'a, Result<Output, ToolError>> {
        Box::pin(self.delegate(call_id, task, preset))
    }

    fn take_in_output<'a>(&'a self, output: &'a str) -> BoxFuture<'a, String> {
        Box::pin(async {
            self.scan_quoted_files(output).await;
            self.stale_note()
        })
    }

    fn call<'a>(
        &'a self,
        program: &'a Context,
        tool: &'a str,
        arguments: String,
    ) -> BoxFuture<'a, Output> {
        Box::pin(self.run_program_call(program, tool, arguments))
    }

    fn goal(&self, call: GoalCall) -> BoxFuture<'_, Result<String, ToolError>> {
        Box::pin(self.answer_goal_call(call))
    }
}
