//! Carries out the user's orders that need no model.

use deepcode_protocol::Event;

use super::order::{Manage, Order};
use super::{Budget, Goal, Pursue, Stop, Terms};
use crate::commands::GOAL;
use crate::prompt::{Prompt, Work};
use crate::session::Session;
use crate::{Agent, Error, Result};

const NO_GOAL: &str = "There is no goal. Set one with /goal and what you want done.";
const COMPLETE: &str = "The goal is complete. Set a new one with /goal.";
const WAITS: &str =
    "That command waits until the goal stops, and so do later messages. /goal pause stops it.";

impl Agent {
    /// An order about the goal cannot wait for the end of the turn that works on it. If `prompt` is
    /// one, this carries it out and returns that turn's id. Mistakes are refused while the client
    /// still has the text.
    pub(crate) fn steer_goal(&self, session: &Session, prompt: &Prompt) -> Result<Option<String>> {
        match &prompt.work {
            Work::Message(additions) if prompt.can_join() => {
                additions.goal.iter().try_for_each(|order| session.may_pursue(order)).map(|()| None)
            }
            Work::Command(..) if self.options.goal.is_some() => {
                Err(Error::invalid("--goal takes what you want done, or `resume`."))
            }
            Work::Command(command, argument) if command.name == GOAL.name => {
                let Some(turn_id) = session.inbox.running_turn() else { return Ok(None) };
                session.events.emit(Event::UserMessage { text: prompt.text.clone() });
                session.manage_goal(argument).map(|()| Some(turn_id))
            }
            _ => {
                if session.pursuit(|_| ()).is_some() {
                    session.events.info(WAITS);
                }
                Ok(None)
            }
        }
    }
}

impl Session {
    pub(super) fn may_pursue(&self, order: &Pursue) -> Result<()> {
        let is_planning = self.state.lock().planning;
        Err(Error::invalid(match (&order.text, self.goal(|goal| goal.is_complete())) {
            _ if is_planning => "A goal changes things. Approve the plan first, or use /plan off.",
            (Some(_), Some(false)) => {
                "There is a goal already. Use /goal resume to go on with it, or /goal clear first."
            }
            (None, Some(true)) => COMPLETE,
            (None, None) => NO_GOAL,
            _ => return Ok(()),
        }))
    }

    pub(crate) fn manage_goal(&self, argument: &str) -> Result<()> {
        let Order::Manage(order) = Order::parse(argument).map_err(Error::invalid)? else {
            return Ok(());
        };
        let halts = matches!(order, Manage::Pause | Manage::Clear);
        let answer = match order {
            Manage::Clear => {
                self.state.lock().goal.take().map(|_| Ok("The goal is cleared.".into()))
            }
            order => self.goal(|goal| goal.obey(order).map(|()| goal.overview())),
        };
        let answer = answer.unwrap_or(Ok(NO_GOAL.into()))?;
        let halted = halts && self.pursuit(|pursuit| pursuit.cancel.cancel()).is_some();
        // A turn that is paused says so as it ends.
        if !halted || self.goal(|_| ()).is_none() {
            self.events.info(answer);
        }
        self.show_goal();
        self.save()
    }
}

impl Goal {
    fn obey(&mut self, order: Manage) -> Result<()> {
        match order {
            Manage::Amend(terms) if terms == Terms::default() => {}
            _ if self.is_complete() => {
                return Err(Error::invalid(COMPLETE));
            }
            Manage::Amend(terms) => self.amend(terms),
            Manage::DropBudget => self.budget = Budget::default(),
            Manage::DropCheck(number) if (1..=self.checks.len()).contains(&number) => {
                self.checks.remove(number - 1);
            }
            Manage::DropCheck(number) => {
                return Err(Error::invalid(format!(
                    "There is no check {number}; /goal lists them."
                )));
            }
            Manage::Pause | Manage::Clear => {
                self.stop.get_or_insert(Stop::Paused("you paused it".into()));
            }
        }
        Ok(())
    }

    pub(super) fn amend(&mut self, terms: Terms) {
        self.budget = terms.budget.or(self.budget);
        for check in terms.checks {
            if !self.checks.contains(&check) {
                self.checks.push(check);
            }
        }
    }

    fn overview(&self) -> String {
        let mut lines = vec![format!("Goal: {}", self.text), self.status()];
        lines.extend((1..).zip(&self.checks).map(|(number, it)| format!("Check {number}: {it}")));
        lines.join("\n")
    }
}
