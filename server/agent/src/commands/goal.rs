//! `/goal`: shows and manages the session's goal. Setting or resuming one is a message.

use deepcode_protocol::Suggestion;

use super::Command;
use crate::session::Session;
use crate::{Agent, Result};

pub(crate) const GOAL: Command = Command {
    name: "goal",
    detail: "Work until something is done and checked; alone, show the goal",
    options,
    run: |turn, _, argument| Box::pin(async { turn.session.manage_goal(argument) }),
};

fn options(_: &Agent, session: &Session) -> Result<Vec<Suggestion>> {
    let state = session.state.lock();
    let Some(goal) = &state.goal else { return Ok(Vec::new()) };
    let option = |text: &str, detail: &str| Suggestion { text: text.into(), detail: detail.into() };
    let mut all = vec![option("status", "Show the goal, its checks and what it has spent")];
    all.extend(
        goal.actions().iter().map(|(label, text)| option(text, &format!("{label} the goal"))),
    );
    all.extend([
        option("budget 1M tokens", "Limit its tokens"),
        option("budget $2", "Limit its cost"),
        option("budget 30m", "Limit its time"),
        option("budget none", "Drop its budget"),
    ]);
    let checks = (1..).zip(goal.checks());
    all.extend(checks.map(|(number, check)| option(&format!("drop-check {number}"), check)));
    Ok(all)
}
