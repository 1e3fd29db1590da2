//! Settles what a call proposed: it is accepted, left pending, or put to the user at once.

use std::collections::HashSet;
use std::path::Path;
use std::sync::atomic::Ordering;

use deepcode_policy::{Decision, Verdict};
use deepcode_protocol::{EditedFile, Event, PermissionRequest};
use deepcode_tools::ToolError;
use deepcode_workspace::{HunkId, Proposal, ProposalKind, Proposed, Selection};

use super::approval::choice;
use super::stale::ACCEPT_FOR_TURN;
use crate::blocking;
use crate::review::{text, uri};
use crate::session::unique_id;
use crate::turn::Turn;

const APPLIED: &str = "\nIt is applied.";

/// The call that edits come from.
#[derive(Clone, Copy)]
pub(super) struct Author<'a> {
    pub call_id: &'a str,
    pub tool: &'a str,
    pub title: &'a str,
}

impl Turn {
    /// Accepts an edit's hunks if they need no review, and tells the model where they stand.
    pub(super) async fn settle(
        &self,
        author: Author<'_>,
        Proposed { hunks, flag }: Proposed,
        verdict: &Verdict,
    ) -> Result<String, ToolError> {
        self.session.events.emit(Event::ProposalsChanged);
        if hunks.is_empty() {
            return Ok(String::new());
        }
        let automatic = flag.is_none()
            && (verdict.decision == Decision::Allow || self.accepts_edits.load(Ordering::Relaxed));
        if self.agent.options.asks_about_edits {
            let proposals = self.proposals_with(&hunks).await;
            if automatic {
                let (call_id, files) = (author.call_id.into(), edited_files(&proposals));
                self.session.events.emit(Event::ToolEdited { call_id, files });
                return self.apply_hunks(hunks).await;
            }
            let outcome = self.review(author, &proposals, flag).await;
            if self.cancel.is_cancelled() {
                // Hunks that were settled before the cancel are no longer there to drop.
                let _ = self.session.root().reject(Selection::Only(hunks), None);
            }
            return outcome;
        }
        Ok(match flag {
            Some(flag) => format!("\nIt is held for the user's review: {flag}"),
            None if automatic => {
                self.apply_hunks(hunks).await.unwrap_or_else(|it| format!("\n{it}"))
            }
            None => "\nIt is pending the user's review.".into(),
        })
    }

    /// A front end that cannot list pending edits must not build on some that nobody has seen.
    pub(crate) async fn review_earlier_edits(&self) {
        if !self.agent.options.asks_about_edits || self.parent.is_some() {
            return;
        }
        let marks = self.session.view.marks().into_iter().flat_map(|(_, marks)| marks);
        let live = Vec::from_iter(marks.filter(|mark| !mark.conflicted).map(|mark| mark.id));
        if live.is_empty() {
            return;
        }
        let proposals = self.proposals_with(&live).await;
        let flag = proposals.iter().flat_map(|it| &it.hunks).find_map(|it| it.mark.flag.clone());
        let author = Author { call_id: "", tool: "edit", title: "that is still pending" };
        if let Err(ToolError(reason)) = self.review(author, &proposals, flag).await {
            self.session.events.warn(reason);
        }
    }

    async fn proposals_with(&self, hunks: &[HunkId]) -> Vec<Proposal> {
        let (view, hunks) = (self.session.view.clone(), HashSet::<_>::from_iter(hunks));
        let mut proposals = blocking(move || view.proposals()).await.unwrap_or_default();
        proposals.retain(|it| it.hunks.iter().any(|hunk| hunks.contains(&hunk.mark.id)));
        proposals
    }

    /// The answer holds for all that the diffs of these proposals show.
    async fn review(
        &self,
        author: Author<'_>,
        proposals: &[Proposal],
        flag: Option<String>,
    ) -> Result<String, ToolError> {
        let marks = proposals.iter().flat_map(|it| &it.hunks).map(|hunk| &hunk.mark);
        let hunks = Vec::from_iter(marks.filter(|mark| !mark.conflicted).map(|mark| mark.id));
        let names = self.names(proposals.iter().map(|proposal| &proposal.path));
        let warning = flag.map(|flag| format!(" Look closely: {flag}")).unwrap_or_default();
        let question = self.session.root().questions.ask(PermissionRequest {
            request_id: unique_id(),
            tool: author.tool.into(),
            title: author.title.into(),
            reason: self.agent.masker.reveal(&format!("Accept the changes to {names}?{warning}")),
            choices: vec![
                choice("once", "Accept"),
                choice(ACCEPT_FOR_TURN, "Accept edits for the rest of this turn"),
                choice("deny", "Reject"),
            ],
            files: edited_files(proposals),
            ..Default::default()
        });
        let answer = async { Ok(question.await) };
        let answer = self.unless_cancelled(answer, "before this edit was accepted").await?;
        if answer.decision == ACCEPT_FOR_TURN {
            self.accepts_edits.store(true, Ordering::Relaxed);
        } else if answer.decision != "once" {
            let rejected = self.session.root().reject(Selection::Only(hunks), answer.comment);
            rejected.map_err(|error| ToolError(error.to_string()))?;
            return Err(ToolError("The user rejected this edit, so it is not applied.".into()));
        }
        self.apply_hunks(hunks).await
    }

    async fn apply_hunks(&self, hunks: Vec<HunkId>) -> Result<String, ToolError> {
        match self.session.root().apply(Selection::Only(hunks)).await {
            Ok(()) => Ok(APPLIED.into()),
            Err(error) => {
                Err(ToolError(format!("It could not be applied and is pending: {error}")))
            }
        }
    }
}

fn edited_files(proposals: &[Proposal]) -> Vec<EditedFile> {
    proposals.iter().flat_map(sides).collect()
}

/// A move shows as one file that goes and one that comes.
fn sides(proposal: &Proposal) -> Vec<EditedFile> {
    let (before, after) = (Some(text(&proposal.before)), Some(text(&proposal.after)));
    let file = |path: &Path, before, after| EditedFile { uri: uri(path), before, after };
    let path = &proposal.path;
    match &proposal.kind {
        ProposalKind::Change => vec![file(path, before, after)],
        ProposalKind::Create => vec![file(path, None, after)],
        ProposalKind::Delete => vec![file(path, before, None)],
        ProposalKind::Move { to } => vec![file(path, before, None), file(to, None, after)],
    }
}
