//! The state of long work, which stands below the transcript and is redrawn as it changes.

use deepcode_protocol::{Event, Step, StepStatus};

use super::markdown::{CHECKLIST, PLANNING, block};

#[derive(Clone, Default)]
pub(in crate::plain) struct Work {
    pub planning: bool,
    checklist: Vec<Step>,
}

impl Work {
    pub(super) fn add(&mut self, event: &Event) {
        let is_done = |step: &Step| step.status == StepStatus::Done;
        match event {
            Event::PlanningChanged { planning } => self.planning = *planning,
            Event::ChecklistChanged { steps } => self.checklist.clone_from(steps),
            Event::TurnStarted { .. } if self.checklist.iter().all(is_done) => {
                self.checklist.clear()
            }
            _ => {}
        }
    }

    pub(super) fn render(&self) -> String {
        let planning = self.planning.then_some("Nothing changes until a plan is approved.");
        let sections = [
            (CHECKLIST, self.checklist.iter().map(|step| format!("{step}\n")).collect()),
            (PLANNING, planning.unwrap_or_default().to_owned()),
        ];
        let filled = sections.iter().filter(|(_, text)| !text.is_empty());
        filled.map(|(heading, text)| format!("{heading}\n\n{}", block(text))).collect()
    }
}
