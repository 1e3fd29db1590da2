//! The plan and the checklist, as a session's entries leave them.

use deepcode_protocol::Step;
use deepcode_session::{Entry, Plan};
use serde::Deserialize;

use super::PLANNING;

#[derive(Clone, Default)]
pub(crate) struct Progress {
    plan: Option<Plan>,
    pub(super) checklist: Vec<Step>,
}

impl Progress {
    pub(crate) fn note(&mut self, entry: &Entry) {
        match entry {
            Entry::Plan(plan) => self.plan = Some(plan.clone()),
            Entry::Checklist(steps) => self.checklist = Vec::deserialize(steps).unwrap_or_default(),
            _ => {}
        }
    }

    /// What a compaction keeps of it, as headings and their texts.
    pub(crate) fn sections(&self) -> [(&'static str, String); 3] {
        let plan = match &self.plan {
            Some(Plan::Approved(plan)) => ("The plan that the user last approved", plan.as_str()),
            _ => ("The plan so far, not approved", self.waiting_plan().unwrap_or_default()),
        };
        [
            ("Your mode", if self.is_open() { PLANNING.into() } else { String::new() }),
            (plan.0, plan.1.into()),
            ("Your checklist", self.checklist.iter().map(|step| format!("{step}\n")).collect()),
        ]
    }

    /// Whether the model was last told that it is planning.
    pub(super) fn is_open(&self) -> bool {
        matches!(self.plan, Some(Plan::Begun | Plan::Proposed(_) | Plan::Edited(_)))
    }

    pub(super) fn is_approved(&self) -> bool {
        matches!(self.plan, Some(Plan::Approved(_)))
    }

    pub(crate) fn waiting_plan(&self) -> Option<&str> {
        match &self.plan {
            Some(Plan::Proposed(plan) | Plan::Edited(plan)) => Some(plan),
            _ => None,
        }
    }
}
