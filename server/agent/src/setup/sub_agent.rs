//! What a sub-agent is told, and which tools it goes without.

use deepcode_tools::{agent, goal, search};

use super::Setup;
use super::presets::{NONE, Preset, REVIEWER};

/// A sub-agent may start others, and those may not.
const MAX_DEPTH: usize = 2;

/// These speak to the user or steer their session.
const KEPT_FOR_THE_ROOT: [&str; 3] = ["ask_user", "checklist", "goal"];

pub(super) const PROMPT: &str = "You are a sub-agent: the task comes from another agent, and \
    nobody can answer your questions. Others may be changing files beside you, so keep to your \
    task and leave their edits in place. Only your last message is passed on. Make it a whole \
    report: what you found, which files you changed, and what you checked or could not do.";

#[derive(Clone)]
pub(crate) struct SubAgent {
    /// The start of its task, which names it for the user.
    pub heading: String,
    /// The preset of each agent that it works for, the root first.
    above: Vec<Option<Preset>>,
    is_reviewer: bool,
}

impl Setup {
    pub(crate) fn for_sub_agent(&self, heading: String, preset: Option<Preset>) -> Self {
        let mut above = self.sub_agent.as_ref().map(|it| it.above.clone()).unwrap_or_default();
        above.push(self.preset.clone());
        let is_reviewer = preset.as_ref().is_some_and(|preset| preset.id == REVIEWER);
        Self {
            preset,
            sub_agent: Some(SubAgent { heading, above, is_reviewer }),
            ..Self::default()
        }
    }

    /// What hooks call this kind of sub-agent.
    pub(crate) fn agent_type(&self) -> &str {
        let id = self.preset.as_ref().map(|preset| preset.id.as_str());
        id.filter(|id| *id != NONE).unwrap_or("general-purpose")
    }
}

impl SubAgent {
    /// Says why, if its place keeps it from this tool.
    pub(super) fn check(&self, tool: &str) -> Result<(), String> {
        // It runs the goal's checks again through these.
        if self.is_reviewer && [goal::NAME, search::NAME].contains(&tool) {
            return Ok(());
        }
        if KEPT_FOR_THE_ROOT.contains(&tool) {
            return Err(format!("A sub-agent has no tool `{tool}`."));
        }
        if tool == agent::NAME && self.above.len() >= MAX_DEPTH {
            return Err(format!("Sub-agents go {MAX_DEPTH} deep at most. Do this yourself."));
        }
        self.above.iter().flatten().try_for_each(|preset| preset.check(tool))
    }
}
