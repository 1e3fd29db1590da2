//! Goals: work that goes on until it is shown to be complete, or something stops it.
//!
//! [`order`] and [`manage`] are the user's side. [`pursuit`] keeps a turn going, [`claim`] judges
//! the model's word that it is done, and [`budget`] counts.

mod budget;
mod changes;
mod checks;
mod claim;
mod manage;
mod order;
mod pursuit;
mod review;
mod tool;

use deepcode_protocol::{self as wire, Event, GoalAction, GoalEvidence, GoalState};
use serde::{Deserialize, Serialize};

pub use self::budget::Budget;
use self::budget::Spent;
pub(crate) use self::checks::Run;
use self::checks::Tested;
pub use self::order::Terms;
pub(crate) use self::order::{Order, Pursue};
pub(crate) use self::pursuit::Pursuit;
use crate::session::Session;

/// A part of the session's stored state.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Goal {
    text: String,
    /// Confirmed by the user. Nothing that the model does removes or alters one.
    checks: Vec<String>,
    stop: Option<Stop>,
    budget: Budget,
    spent: Spent,
    /// The turns since it was set, whose checkpoints give its diff.
    turns: Vec<String>,
    /// The fingerprint of what was changed already when it was set.
    baseline: String,
    rejections: Rejections,
    /// How the confirmed checks went at the latest claim.
    tested: Vec<Tested>,
    /// The agent's own latest check, and whether it passed.
    own_check: Option<(String, bool)>,
    /// What was changed when it ended.
    diff: Option<String>,
}

/// Why a goal is not at work.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Stop {
    Paused(String),
    Blocked(String),
    OutOfBudget(String),
    /// With the agent's summary, and the reviewer's.
    Complete(String),
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Rejections {
    in_all: u32,
    in_a_row: u32,
    /// The fingerprint of the work after the latest.
    of: String,
}

impl Goal {
    fn is_complete(&self) -> bool {
        matches!(self.stop, Some(Stop::Complete(_)))
    }

    /// The state and its cause, as the end of a sentence about the goal.
    fn state(&self) -> (GoalState, String) {
        match &self.stop {
            None => (GoalState::Active, "at work".into()),
            Some(Stop::Paused(why)) => (GoalState::Paused, format!("paused: {why}")),
            Some(Stop::Blocked(why)) => (GoalState::Blocked, format!("blocked: {why}")),
            Some(Stop::OutOfBudget(why)) => {
                (GoalState::OutOfBudget, format!("out of budget: {why}"))
            }
            Some(Stop::Complete(_)) => (GoalState::Complete, "complete".into()),
        }
    }

    fn status(&self) -> String {
        let mut words = self.state().1;
        words[..1].make_ascii_uppercase();
        format!(
            "{} · {}",
            words.lines().next().unwrap_or_default(),
            self.budget.describe(&self.spent)
        )
    }

    /// What the user can do next, as labels and the arguments of `/goal`.
    pub(crate) fn actions(&self) -> &'static [(&'static str, &'static str)] {
        match self.stop {
            None => &[("Pause", "pause"), ("Clear", "clear")],
            Some(Stop::Complete(_)) => &[("Clear", "clear")],
            Some(_) => &[("Resume", "resume"), ("Clear", "clear")],
        }
    }

    pub(crate) fn checks(&self) -> &[String] {
        &self.checks
    }

    fn evidence(&self) -> Option<GoalEvidence> {
        let diff = self.diff.clone()?;
        let mut parts = Vec::from_iter(match &self.stop {
            Some(Stop::Complete(summary)) => Some(summary.clone()),
            _ => None,
        });
        parts.extend(self.tested.iter().map(Tested::to_string));
        if self.checks.is_empty() {
            parts.push("No check was confirmed for this goal.".into());
        } else if self.tested.is_empty() {
            parts.push("The checks have not run.".into());
        } else if !self.is_complete() {
            parts.push("These are the results at the latest claim of completion.".into());
        }
        Some(GoalEvidence { text: parts.join("\n\n").trim().into(), diff })
    }

    fn on_the_wire(&self) -> wire::Goal {
        let action = |(label, argument): &(&str, &str)| GoalAction {
            label: label.to_string(),
            command: format!("/goal {argument}"),
        };
        wire::Goal {
            text: self.text.clone(),
            state: self.state().0,
            status: self.status(),
            checks: self.checks.clone(),
            actions: self.actions().iter().map(action).collect(),
            evidence: self.evidence(),
        }
    }
}

impl Session {
    /// Reads or changes the goal, if there is one.
    fn goal<T>(&self, with: impl FnOnce(&mut Goal) -> T) -> Option<T> {
        self.state.lock().goal.as_mut().map(with)
    }

    /// What a client needs to draw the goal, if there is one.
    pub(crate) fn goal_event(&self) -> Option<Event> {
        self.goal(|goal| Event::GoalChanged { goal: Some(goal.on_the_wire()) })
    }

    fn show_goal(&self) {
        self.events.emit(self.goal_event().unwrap_or(Event::GoalChanged { goal: None }));
    }

    /// The first cause stands.
    fn stop_goal(&self, stop: Stop) {
        self.goal(|goal| _ = goal.stop.get_or_insert(stop));
    }

    /// Nothing spends money after a restart until the user says so.
    pub(crate) fn pause_loaded_goal(&self) {
        self.stop_goal(Stop::Paused("deepcode stopped while it was at work".into()));
    }

    /// An unfinished goal takes in every turn, since each may change the work.
    pub(crate) fn add_turn_to_goal(&self, turn_id: &str) {
        self.goal(|goal| goal.turns.extend((!goal.is_complete()).then(|| turn_id.into())));
    }

    /// Evidence says nothing of work that was taken back.
    pub(crate) fn reopen_goal_of(&self, turns: &[&str]) {
        let reopen = |goal: &mut Goal| {
            if goal.turns.iter().any(|id| turns.contains(&id.as_str())) {
                goal.stop = Some(Stop::Paused("its work was undone or redone".into()));
                (goal.tested, goal.diff) = (Vec::new(), None);
            }
        };
        if self.goal(reopen).is_some() {
            self.show_goal();
        }
    }
}
