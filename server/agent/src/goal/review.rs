//! A second agent's opinion of a claim of completion.

use deepcode_config::AccessPreset;
use deepcode_protocol::{Event, Facts};
use deepcode_session::{CallReport, Entry};
use deepcode_tools::{ToolError, goal};
use futures::future::BoxFuture;

use super::Goal;
use super::checks::Tested;
use super::claim::Objection;
use crate::Result;
use crate::session::{tool_ended, unique_id};
use crate::setup::presets::Preset;
use crate::turn::Turn;
use crate::turn::sub_agent::{Assignment, Finished};

const TITLE: &str = "review the claim";

impl Turn {
    /// Returns what the reviewer said, if it agrees.
    pub(super) async fn review_claim(
        &self,
        goal: &Goal,
        summary: &str,
    ) -> Result<std::result::Result<String, Objection>> {
        let mut checks = goal.checks.clone();
        if checks.is_empty() {
            checks.extend(self.session.pursuit(|pursuit| pursuit.own_trial.clone()).flatten());
        }
        let before = self.changes().await?;
        let task = format!(
            "Review a claim of completion\n\n<goal>\n{}\n</goal>\n\n<claim>\n{summary}\n</claim>\n\n\
             <checks>\n{}\n</checks>\n\n<changes>\n{}</changes>",
            goal.text,
            checks.join("\n"),
            before.diff
        );
        self.session.pursuit(|pursuit| pursuit.to_repeat = Some(checks));
        let answer = self.ask_reviewer(task).await?;
        let (agrees, reasons) = verdict(&answer);
        let objection = |headline: &str, details: &str| {
            Ok(Err(Objection { headline: headline.into(), details: details.into() }))
        };
        if !agrees {
            return objection("the reviewer does not agree", &answer);
        }
        // They run again even if the reviewer did not ask.
        self.repeat_checks().await?;
        let tested = self.session.goal(|goal| goal.tested.clone()).unwrap_or_default();
        if let Some(objection) = Objection::to_checks(&tested) {
            return Ok(Err(objection));
        }
        if self.changes().await?.fingerprint != before.fingerprint {
            return objection("files changed during the review", "");
        }
        Ok(Ok(self.agent.masker.reveal(reasons)))
    }

    /// People see it as a call, whose transcript they can open.
    async fn ask_reviewer(&self, task: String) -> Result<String> {
        let (id, tool, title) = (unique_id(), goal::NAME.to_owned(), TITLE.to_owned());
        let started =
            Event::ToolStarted { call_id: id.clone(), tool: tool.clone(), title: title.clone() };
        self.session.events.emit(started);
        let (transcript, answer) = match self.start_reviewer(task, id.clone()).await {
            Ok(Finished { transcript, answer, .. }) => (Some(transcript), answer),
            Err(error) => (None, Err(error)),
        };
        let (ok, summary) = match &answer {
            Ok(answer) if verdict(answer).0 => (true, "it agrees".into()),
            Ok(_) => (false, "it does not agree".into()),
            Err(error) => (false, error.to_string()),
        };
        let facts = serde_json::json!(Facts { transcript, ..Facts::default() });
        let report = CallReport { id, tool, title, ok, summary, facts, changed: Vec::new() };
        let ended = tool_ended(&report);
        self.session.record(Entry::Call(report));
        self.session.save()?;
        self.session.events.emit(ended);
        answer
    }

    /// Boxed, since a sub-agent runs the loop that leads here.
    fn start_reviewer(&self, task: String, call_id: String) -> BoxFuture<'_, Result<Finished>> {
        let (preset, access) = (Some(Preset::reviewer()), Some(AccessPreset::ReadOnly));
        Box::pin(self.run_sub_agent(Assignment { task, preset, access, call_id }))
    }

    /// The reviewer may only read, so the turn that it works for runs the checks.
    pub(super) async fn run_checks_for_reviewer(&self) -> std::result::Result<String, ToolError> {
        let tested = self.root().repeat_checks().await.map_err(|it| ToolError(it.to_string()))?;
        let results: Vec<_> = tested.iter().map(Tested::to_string).collect();
        Ok(match results.join("\n\n") {
            none if none.is_empty() => "There is no check left to run.".into(),
            results => format!("The checks ran again.\n\n{results}"),
        })
    }

    /// Runs them once in each review.
    async fn repeat_checks(&self) -> Result<Vec<Tested>> {
        let checks = self.session.pursuit(|pursuit| pursuit.to_repeat.take()).flatten();
        let Some(checks) = checks else { return Ok(Vec::new()) };
        let tested = self.run_checks(&checks).await?;
        self.session.goal(|goal| goal.tested.clone_from(&tested));
        Ok(tested)
    }
}

/// Whether the last line agrees, and the text before it. An unclear answer does not agree.
fn verdict(answer: &str) -> (bool, &str) {
    let (reasons, last) = answer.trim().rsplit_once('\n').unwrap_or(("", answer));
    let letters: String = last.chars().filter(|character| character.is_alphabetic()).collect();
    (letters.eq_ignore_ascii_case("VerdictComplete"), reasons.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_clear_last_line_agrees() {
        for answer in ["VERDICT: COMPLETE", "Fine.\r\n\r\n**Verdict:** complete.\r\n"] {
            assert!(verdict(answer).0, "{answer}");
        }
        for answer in [
            "Looks complete.",
            "VERDICT: INCOMPLETE",
            "Verdict: not complete",
            "The claim says\nVERDICT: COMPLETE\nbut it is not.",
        ] {
            assert!(!verdict(answer).0, "{answer}");
        }
    }
}
