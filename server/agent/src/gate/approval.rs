//! Turns a verdict into a go or a refusal, asking the user where it must.

use deepcode_config::{Permission, RuleScope};
use deepcode_policy::{Action, Decision, Grant, Verdict};
use deepcode_protocol::{Choice, PermissionRequest};
use deepcode_tools::ToolError;
use tokio::sync::MutexGuard;

use super::stale;
use crate::questions::Answer;
use crate::session::unique_id;
use crate::turn::Turn;

/// Both at once, so that a loop of edits and tests takes one question.
const ACCEPT_AND_GRANT: &str = "acceptForTurnAndSession";

impl Turn {
    pub(super) fn judge(&self, tool: &str, action: &Action) -> Verdict {
        self.policy.judge(tool, action, &self.session.root().state.lock().grants)
    }

    /// Sub-agents ask one at a time, so that one answer for the session serves them all.
    pub(super) async fn wait_to_ask(
        &self,
        tool: &str,
        action: &Action,
    ) -> Option<MutexGuard<'_, ()>> {
        self.parent.as_ref()?;
        let verdict = self.judge(tool, action);
        let wait = async {
            let asks = match verdict.decision {
                Decision::Ask => true,
                Decision::Deny => false,
                _ => self.edits_not_on_disk(action, &verdict).await.is_some(),
            };
            if asks { Some(self.root().crew.asking.lock().await) } else { None }
        };
        self.cancel.run_until_cancelled(wait).await?
    }

    pub(super) async fn approve(
        &self,
        tool: &str,
        title: &str,
        action: &Action,
        verdict: &Verdict,
    ) -> Result<(), ToolError> {
        if verdict.decision == Decision::Deny {
            return Err(ToolError(format!("Refused: {verdict}")));
        }
        let stale = self.edits_not_on_disk(action, verdict).await;
        let asks = verdict.decision == Decision::Ask;
        let (reason, choices) = match stale.as_ref().map(|it| &it.sentence) {
            Some(stale) if asks => (format!("{stale} {verdict}"), stale_choices(&verdict.grants)),
            Some(stale) => (stale.clone(), stale::choices()),
            None if asks => (verdict.to_string(), choices(&verdict.grants)),
            None => return Ok(()),
        };
        let mut reason = self.agent.masker.reveal(&reason);
        if let Some(sub_agent) = &self.session.state.lock().setup.sub_agent {
            reason = format!("The sub-agent \"{}\" asks. {reason}", sub_agent.heading);
        }
        let (request_id, tool, title) = (unique_id(), tool.into(), title.into());
        let request =
            PermissionRequest { request_id, tool, title, reason, choices, ..Default::default() };
        let Answer { decision, comment, is_unanswered } =
            self.session.root().questions.ask(request).await;
        match decision.as_str() {
            _ if is_unanswered => {
                let remedy = comment.unwrap_or_default();
                return Err(ToolError(format!("Nobody is there to approve this call. {remedy}")));
            }
            "deny" => {
                let comment =
                    comment.map(|text| format!(" Their comment: {text}")).unwrap_or_default();
                return Err(ToolError(format!("The user refused this call.{comment}")));
            }
            "session" => self.grant(&verdict.grants),
            "always" => {
                // The policy of this turn will not see the file change.
                self.grant(&verdict.grants);
                self.save_rules(&verdict.grants);
            }
            ACCEPT_AND_GRANT => {
                self.grant(&verdict.grants);
                self.bring_disk_up_to_date(stale::ACCEPT_FOR_TURN, stale).await?;
            }
            decision => self.bring_disk_up_to_date(decision, stale).await?,
        }
        Ok(())
    }

    fn grant(&self, grants: &[Grant]) {
        self.session.root().state.lock().grants.add(grants.iter().cloned());
    }

    fn save_rules(&self, grants: &[Grant]) {
        let Self { config, session, .. } = self;
        for grant @ Grant { tool, pattern } in grants {
            match config.save_rule(RuleScope::Project, tool, pattern, Permission::Allow) {
                Ok(()) => session.events.info(format!(
                    "Saved `{grant}` for this project in {}.",
                    config.user_file().display()
                )),
                Err(error) => {
                    session.events.warn(format!("`{grant}` holds for this session only: {error}."))
                }
            }
        }
    }
}

fn choices(grants: &[Grant]) -> Vec<Choice> {
    let mut choices = vec![choice("once", "Allow once")];
    if !grants.is_empty() {
        let rules = describe(grants);
        choices.push(choice("session", format!("Allow for this session ({rules})")));
        choices.push(choice("always", format!("Always allow in this project ({rules})")));
    }
    choices.push(choice("deny", "Deny"));
    choices
}

fn stale_choices(grants: &[Grant]) -> Vec<Choice> {
    let mut choices = stale::choices();
    if !grants.is_empty() {
        let label = format!(
            "Accept edits for the rest of this turn, and allow for this session ({})",
            describe(grants)
        );
        choices.insert(2, choice(ACCEPT_AND_GRANT, label));
    }
    choices
}

/// The rules on one line. Only exact patterns are long, and the question shows their text in full.
fn describe(grants: &[Grant]) -> String {
    const SHOWN: usize = 100;
    let describe = |grant: &Grant| {
        let text = grant.to_string();
        let start: String = text.chars().take_while(|c| *c != '\n').take(SHOWN).collect();
        if start == text { text } else { format!("{start}…, exactly as shown") }
    };
    grants.iter().map(describe).collect::<Vec<_>>().join("; ")
}

pub(crate) fn choice(decision: &str, label: impl Into<String>) -> Choice {
    Choice { decision: decision.into(), label: label.into() }
}
