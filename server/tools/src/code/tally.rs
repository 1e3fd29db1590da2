//! What a program's calls did, which is told whatever the program itself says.

use std::collections::{BTreeMap, BTreeSet};

use deepcode_protocol::Facts;
use deepcode_workspace::{Differs, View};

use crate::Output;
use crate::files::count;

#[derive(Default)]
pub(super) struct Tally {
    by_tool: BTreeMap<String, usize>,
    edited: BTreeSet<String>,
    failed: usize,
    first_failure: Option<String>,
    /// Lines added and removed, once there is an edit.
    lines: Option<(usize, usize)>,
}

impl Tally {
    pub(super) fn add(&mut self, tool: &str, output: &Output) {
        *self.by_tool.entry(tool.into()).or_default() += 1;
        self.edited.extend(output.edited.iter().cloned());
        if output.failed {
            self.failed += 1;
            let first_line = || output.text.lines().next().unwrap_or_default().into();
            self.first_failure.get_or_insert_with(first_line);
        }
        if let Facts { added: Some(more), removed: Some(less), .. } = output.facts {
            let (added, removed) = self.lines.get_or_insert_default();
            (*added, *removed) = (*added + more, *removed + less);
        }
    }

    pub(super) fn calls(&self) -> usize {
        self.by_tool.values().sum()
    }

    /// Adds the account to what the program gave.
    pub(super) fn close(self, output: Output, view: &View) -> Output {
        let (added, removed) = self.lines.unzip();
        Output {
            text: format!("{}\n{}", output.text, self.account(view)).trim_start().into(),
            summary: self.summary(),
            facts: Facts { added, removed, ..Facts::default() },
            edited: self.edited.into_iter().collect(),
            ..output
        }
    }

    /// For the model. A program may have swallowed an error, or ended half-way through its edits.
    fn account(&self, view: &View) -> String {
        let mut account = format!("[{}.", self.summary());
        if self.lines.is_some() {
            let pending = view.differences().iter().filter(|it| it.how == Differs::Pending).count();
            account += &match pending {
                0 => " Its edits are applied.".into(),
                _ => format!(" Edits of {} are pending the user's review.", count(pending, "file")),
            };
        }
        if let Some(error) = &self.first_failure {
            account += &format!(" The first failure: {error}");
        }
        account + "]"
    }

    fn summary(&self) -> String {
        let mut parts = vec![count(self.calls(), "call")];
        parts.extend(self.by_tool.iter().map(|(tool, calls)| format!("{calls} {tool}")));
        parts.extend((self.failed > 0).then(|| format!("{} failed", self.failed)));
        parts.extend(self.lines.map(|(added, removed)| format!("+{added} -{removed}")));
        parts.join(", ")
    }
}
