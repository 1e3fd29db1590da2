//! What a program's calls did, which is told whatever the program itself says.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use deepcode_protocol::Facts;
use deepcode_text::count;

use crate::Output;

/// How many different failures are told, and how many different notes.
const MAX_REMARKS: usize = 8;

#[derive(Default)]
pub(super) struct Tally {
    by_tool: BTreeMap<String, usize>,
    edited: BTreeSet<String>,
    failed: usize,
    failures: Remarks,
    notes: Remarks,
    /// Lines added and removed, once there is an edit.
    lines: Option<(usize, usize)>,
}

impl Tally {
    pub(super) fn add(&mut self, tool: &str, output: &Output) {
        *self.by_tool.entry(tool.into()).or_default() += 1;
        self.edited.extend(output.edited.iter().cloned());
        if !output.is_ok() {
            self.failed += 1;
            self.failures.add(format!("{tool} failed: {}", output.summary));
        }
        if !output.note.is_empty() {
            self.notes.add(format!("{tool}: {}", output.note.trim_start()));
        }
        if !output.images.is_empty() {
            self.notes.add(format!("{tool}: An image was left out. Call it yourself to see it."));
        }
        if let Facts { added: Some(more), removed: Some(less), .. } = output.facts {
            let (added, removed) = self.lines.get_or_insert_default();
            (*added, *removed) = (*added + more, *removed + less);
        }
    }

    pub(super) fn calls(&self) -> usize {
        self.by_tool.values().sum()
    }

    /// For the model. A program may have swallowed an error, or ended half-way through its edits.
    pub(super) fn account(&self) -> String {
        format!("[{}.]{}{}", self.summary(), self.failures, self.notes)
    }

    /// Adds what people are shown to what the program gave.
    pub(super) fn close(self, output: Output) -> Output {
        let (added, removed) = self.lines.unzip();
        Output {
            summary: self.summary(),
            facts: Facts { added, removed, ..Facts::default() },
            edited: self.edited.into_iter().collect(),
            ..output
        }
    }

    fn summary(&self) -> String {
        let mut parts = vec![count(self.calls(), "call")];
        parts.extend(self.by_tool.iter().map(|(tool, calls)| format!("{calls} {tool}")));
        parts.extend((self.failed > 0).then(|| format!("{} failed", self.failed)));
        parts.extend(self.lines.map(|(added, removed)| format!("+{added} -{removed}")));
        parts.join(", ")
    }
}

/// Texts in the order that they first came, each with how often it did.
#[derive(Default)]
struct Remarks {
    kept: Vec<(String, usize)>,
    left_out: usize,
}

impl Remarks {
    fn add(&mut self, text: String) {
        match self.kept.iter().position(|(kept, _)| *kept == text) {
            Some(index) => self.kept[index].1 += 1,
            None if self.kept.len() < MAX_REMARKS => self.kept.push((text, 1)),
            None => self.left_out += 1,
        }
    }
}

impl fmt::Display for Remarks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (text, times) in &self.kept {
            write!(f, "\n{times} × {text}")?;
        }
        if self.left_out > 0 {
            write!(f, "\nand {} more", self.left_out)?;
        }
        Ok(())
    }
}
