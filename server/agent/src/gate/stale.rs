//! Keeps commands from running silently against a disk that lacks the agent's edits.

use std::path::Path;
use std::sync::atomic::Ordering;

use deepcode_policy::{Action, Verdict};
use deepcode_protocol::Choice;
use deepcode_tools::ToolError;
use deepcode_workspace::{Difference, Differs, HunkId, Selection};

use super::approval::choice;
use crate::turn::Turn;

const ACCEPT_AND_RUN: &str = "acceptAndRun";
pub(super) const ACCEPT_FOR_TURN: &str = "acceptForTurn";

/// The edits that a command would miss.
pub(super) struct Stale {
    /// For the user.
    pub sentence: String,
    /// Other agents go on editing while the user thinks, and the answer is not about that.
    pub newest: HunkId,
}

pub(super) fn choices() -> Vec<Choice> {
    vec![
        choice(ACCEPT_AND_RUN, "Accept, save and run"),
        choice(ACCEPT_FOR_TURN, "Accept edits for the rest of this turn, save and run"),
        choice("once", "Run without them"),
        choice("deny", "Deny"),
    ]
}

impl Turn {
    pub(super) async fn edits_not_on_disk(
        &self,
        action: &Action,
        verdict: &Verdict,
    ) -> Option<Stale> {
        if !matches!(action, Action::Command(_)) || verdict.read_only {
            return None;
        }
        // Another agent's edit is pending for a moment, even where it is accepted at once.
        let writing = self.root().crew.writing.lock().await;
        let (newest, differences) =
            (self.session.view.newest_hunk(), self.session.view.differences());
        drop(writing);
        let pending = differences.iter().any(|it| it.how == Differs::Pending);
        if !pending && self.accepts_edits.load(Ordering::Relaxed) {
            // The user has already chosen to save before each command.
            self.save().await;
            return None;
        }
        let ours = differences.iter().filter(|it| is_the_agents(it));
        let names = self.names(ours.map(|it| &it.path));
        let would_miss = !names.is_empty() && !self.is_trial(verdict).await;
        let sentence = format!("The agent's edits of {names} are not on disk yet.");
        would_miss.then_some(Stale { sentence, newest })
    }

    /// Carries out those of [`choices`] that change the disk.
    pub(super) async fn bring_disk_up_to_date(
        &self,
        decision: &str,
        stale: Option<Stale>,
    ) -> Result<(), ToolError> {
        let newest = match (decision, stale) {
            (ACCEPT_AND_RUN, Some(stale)) => stale.newest,
            (ACCEPT_FOR_TURN, _) => {
                self.accepts_edits.store(true, Ordering::Relaxed);
                self.session.view.newest_hunk()
            }
            _ => return Ok(()),
        };
        let accepted = self.session.root().accept(Selection::UnflaggedUpTo(newest)).await;
        accepted.map_err(|error| ToolError(format!("The command did not run: {error}")))?;
        self.save().await;
        Ok(())
    }

    async fn save(&self) {
        let left = self.agent.workspace.save().await;
        if !left.is_empty() {
            self.session.events.info(format!("Save {} to go on.", self.names(&left)));
            self.agent.workspace.until_saved().await;
        }
    }

    /// For the end of a command's result: where the disk was not what the model sees.
    pub(crate) fn stale_note(&self) -> String {
        let differences = self.session.view.differences();
        let names = self.names(differences.iter().map(|it| &it.path));
        if names.is_empty() {
            return names;
        }
        format!(
            "\nThis ran on the disk, which lacks pending or unsaved changes that you see in: {names}"
        )
    }

    pub(crate) fn names(&self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> String {
        names(&self.config.project_root, paths)
    }
}

pub(super) fn is_the_agents(difference: &Difference) -> bool {
    matches!(difference.how, Differs::Pending | Differs::AcceptedUnsaved)
}

/// Paths as people write them, in a list of bounded length.
pub(crate) fn names(root: &Path, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> String {
    const SHOWN: usize = 20;
    let name = |path: &Path| path.strip_prefix(root).unwrap_or(path).display().to_string();
    let mut names: Vec<_> = paths.into_iter().map(|path| name(path.as_ref())).collect();
    names.dedup();
    if names.len() > SHOWN {
        let more = names.split_off(SHOWN).len();
        names.push(format!("{more} more"));
    }
    names.join(", ")
}
