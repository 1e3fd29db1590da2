//! Answers the `goal` tool.

use deepcode_tools::ToolError;
use deepcode_tools::goal::{GoalAction, GoalCall};

use super::{Goal, Stop};
use crate::turn::Turn;

impl Turn {
    pub(crate) async fn answer_goal_call(&self, call: GoalCall) -> Result<String, ToolError> {
        let text = self.agent.masker.reveal(call.text.trim());
        match call.action {
            // The only sub-agent that has this tool is the reviewer.
            GoalAction::RunChecks if self.parent.is_some() => self.run_checks_for_reviewer().await,
            _ if self.parent.is_some() => {
                Err(ToolError("A reviewer has only `run_checks`.".into()))
            }
            GoalAction::RunChecks => Err(ToolError("That is for the reviewer. Use `bash`.".into())),
            GoalAction::Complete => {
                self.goal_at_work(|_| ())?;
                // It is judged once the reply's other calls have run.
                self.session.pursuit(|pursuit| pursuit.claim = Some(text));
                Ok("The claim is tested next.".into())
            }
            GoalAction::Blocked => {
                self.goal_at_work(|goal| goal.stop = Some(Stop::Blocked(text)))?;
                Ok("The user is told.".into())
            }
            GoalAction::SuggestChecks => {
                self.unless_cancelled(self.suggest_checks(call.checks), "before they answered")
                    .await
            }
        }
    }

    pub(super) fn goal_at_work<T>(
        &self,
        with: impl FnOnce(&mut Goal) -> T,
    ) -> Result<T, ToolError> {
        let result = self.session.goal(|goal| goal.stop.is_none().then(|| with(goal))).flatten();
        result.ok_or_else(|| ToolError("No goal is at work. Only the user sets one.".into()))
    }
}
