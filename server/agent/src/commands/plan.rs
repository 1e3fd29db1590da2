//! `/plan` and `/plan off`. With a task, or with `approve`, it is a message to the model.

use deepcode_protocol::Suggestion;

use super::Command;
use crate::planning::Phase;

const APPROVE: &str = "approve";
const OFF: &str = "off";

pub(crate) const PLAN: Command = Command {
    name: "plan",
    detail: "Explore without changing anything, and end with a plan",
    options: |_, session| {
        let (planning, progress) = (session.state.lock().planning, session.progress());
        let options = [
            (progress.waiting_plan().is_some(), APPROVE, "Start the work on the last plan"),
            (planning, OFF, "Leave planning"),
        ];
        let options = options.into_iter().filter(|(applies, ..)| *applies);
        Ok(options
            .map(|(_, text, detail)| Suggestion { text: text.into(), detail: detail.into() })
            .collect())
    },
    run: |turn, _, argument| {
        Box::pin(async move {
            turn.session.set_planning(argument.is_empty())?;
            turn.session.events.info(match argument {
                "" => "Say what to plan. `/plan off` leaves planning.",
                _ => "Your usual access holds.",
            });
            Ok(())
        })
    },
};

/// What `/plan` with this argument moves on to, if it is a message.
pub(crate) fn plan_phase(argument: &str) -> Option<Phase> {
    match argument.to_lowercase().as_str() {
        "" | OFF => None,
        APPROVE => Some(Phase::Work),
        _ => Some(Phase::Planning),
    }
}
