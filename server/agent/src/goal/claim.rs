//! Judges the model's claim that a goal is complete.

use deepcode_config::CompletionVerifier;
use deepcode_text::code_span;

use super::checks::{Finding, Tested};
use super::{Goal, Stop};
use crate::Result;
use crate::turn::Turn;

const MAX_REJECTIONS_IN_ALL: u32 = 10;

/// Why a claim does not stand.
pub(super) struct Objection {
    /// For the user.
    pub headline: String,
    /// For the model.
    pub details: String,
}

impl Objection {
    pub(super) fn to_checks(tested: &[Tested]) -> Option<Self> {
        let failed: Vec<_> = tested.iter().filter(|it| it.result != Finding::Passed).collect();
        let mut details: Vec<_> = failed.iter().map(ToString::to_string).collect();
        if failed.iter().any(|check| check.result == Finding::Unsettled) {
            details.push("If a check writes output each time, name it in .gitignore.".into());
        }
        Some(Self { headline: failed.first()?.headline(), details: details.join("\n\n") })
    }
}

impl Turn {
    /// Stops the goal, or returns what sends the model back to work.
    pub(super) async fn judge_claim(&self, summary: String) -> Result<Option<String>> {
        let verdict = self.verify(&summary).await;
        if self.cancel.is_cancelled() {
            return Ok(None);
        }
        let Objection { headline, details } = match verdict? {
            Ok(stop) => {
                self.session.stop_goal(stop);
                return Ok(None);
            }
            Err(objection) => objection,
        };
        let (work, limit) = (self.changes().await?.fingerprint, self.config.goal.max_rejections);
        self.session.events.warn(format!("The claim of completion is turned back: {headline}."));
        self.session.goal(|goal| goal.reject(work, limit, &headline));
        Ok(Some(format!(
            "Your claim of completion is turned back: {headline}.\n\n{details}\n\nPut the cause \
             right without weakening any check, then claim completion again."
        )))
    }

    async fn verify(&self, summary: &str) -> Result<std::result::Result<Stop, Objection>> {
        let Some(goal) = self.session.goal(|goal| goal.clone()) else {
            return Ok(Ok(Stop::Paused("it was cleared".into())));
        };
        let claimed = self.changes().await?.fingerprint;
        self.session.goal(|goal| goal.begin_claim(&claimed));
        let tested = self.run_checks(&goal.checks).await?;
        self.session.goal(|goal| goal.tested.clone_from(&tested));
        let needs_user =
            |result: &Finding| matches!(result, Finding::NotRun | Finding::MissedEdits);
        if let Some(check) = tested.iter().find(|check| needs_user(&check.result)) {
            return Ok(Ok(Stop::Blocked(check.headline())));
        }
        if let Some(objection) = Objection::to_checks(&tested) {
            return Ok(Err(objection));
        }
        let verifier = self.config.goal.completion_verifier;
        if verifier != CompletionVerifier::Off
            && let Some(objection) = goal.breaks_a_rule(&claimed)
        {
            return Ok(Err(objection));
        }
        let mut report = summary.to_owned();
        if verifier == CompletionVerifier::Reviewer {
            match self.review_claim(&goal, summary).await? {
                Ok(reasons) => report += &format!("\n\nThe reviewer agrees. {reasons}"),
                Err(objection) => return Ok(Err(objection)),
            }
        }
        // The user may have added a check meanwhile.
        if self.session.goal(|now| now.checks != goal.checks).unwrap_or_default() {
            return Box::pin(self.verify(summary)).await;
        }
        Ok(Ok(Stop::Complete(report)))
    }
}

impl Goal {
    fn breaks_a_rule(&self, work: &str) -> Option<Objection> {
        let (headline, details) = match &self.own_check {
            // A confirmed check has just run again, and passed.
            Some((command, false)) if !self.checks.contains(command) => (
                format!("the latest check, {}, failed", code_span(command)),
                "Run it again once the work is right.",
            ),
            _ if work == self.baseline => (
                "no file was changed".into(),
                "If the goal needs no change, declare it blocked and say so.",
            ),
            _ => return None,
        };
        Some(Objection { headline, details: details.into() })
    }

    /// What the checks themselves write is no progress, so work is compared before they run.
    fn begin_claim(&mut self, work: &str) {
        if self.rejections.of != work {
            self.rejections.in_a_row = 0;
        }
    }

    fn reject(&mut self, work: String, limit: u32, headline: &str) {
        let rejections = &mut self.rejections;
        rejections.in_all += 1;
        rejections.in_a_row += 1;
        rejections.of = work;
        let count = if rejections.in_a_row >= limit {
            format!("{} in a row with no change", rejections.in_a_row)
        } else if rejections.in_all >= MAX_REJECTIONS_IN_ALL {
            format!("{} in all", rejections.in_all)
        } else {
            return;
        };
        let why =
            format!("claims of completion were turned back, {count}; at the last, {headline}");
        self.stop.get_or_insert(Stop::Blocked(why));
    }
}
