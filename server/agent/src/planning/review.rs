//! Puts a plan before the user.
//!
//! A plan is an answer and no tool call, so it streams, and needs nothing of a session's tools.

use deepcode_model::{Conversation, Message};
use deepcode_protocol::PermissionRequest;
use deepcode_session::{Entry, Plan};

use super::answer::{plan_after, titled};
use crate::Result;
use crate::gate::choice;
use crate::prompt::Prompt;
use crate::questions::Answer;
use crate::session::unique_id;
use crate::turn::Turn;

const LEAVE: &str = "leave";

impl Turn {
    /// The plan that the conversation ends in, while planning.
    pub(crate) fn new_plan(&self, conversation: &Conversation) -> Option<String> {
        if !self.is_planning {
            return None;
        }
        let latest = conversation.messages().iter().rev();
        let since_prompt = latest.take_while(|message| !matches!(message, Message::User(_)));
        let mut texts = since_prompt.filter_map(|message| match message {
            Message::Assistant(reply) => Some(reply.text.trim()),
            _ => None,
        });
        let answer = texts.next()?;
        // Models also write it beside a call, and end with a remark.
        match texts.find_map(titled) {
            Some(plan) => plan_after(Some(plan), answer).or(Some(plan.into())),
            None => plan_after(self.session.progress().waiting_plan(), answer),
        }
    }

    /// An approval, or what the user wants changed, becomes the session's next prompt.
    pub(crate) async fn review_plan(&self, plan: String) -> Result<()> {
        let session = &self.session;
        let shown = session.masker.reveal(&plan);
        session.record(Entry::Plan(Plan::Proposed(plan)));
        session.save()?;
        let asking = session.questions.ask(question(shown.clone()));
        let Some(answer) = self.cancel.run_until_cancelled(asking).await else { return Ok(()) };
        let Answer { decision, comment, is_unanswered } = answer;
        match (decision.as_str(), comment.filter(|text| !text.trim().is_empty())) {
            _ if is_unanswered => {}
            (LEAVE, _) => session.set_planning(false)?,
            ("deny", Some(wish)) => session.inbox.put_first(Prompt::words(wish)),
            ("deny", None) if session.inbox.next_is(|_| true) => {}
            ("deny", None) => session
                .events
                .info("Still planning. Say what to change, or use `/plan approve` or `/plan off`."),
            (_, edited) => {
                if let Some(edited) = edited.filter(|text| text.trim() != shown) {
                    session.events.info(describe_edit(&edited));
                    session.record(Entry::Plan(Plan::Edited(edited)));
                }
                session.inbox.put_first(Prompt::new("/plan approve".into(), Vec::new(), None)?);
            }
        }
        Ok(())
    }
}

pub(crate) fn describe_edit(plan: &str) -> String {
    format!("The plan as you edited it:\n\n{}", plan.trim())
}

fn question(plan: String) -> PermissionRequest {
    let choices = [
        ("once", "Approve and start the work"),
        ("deny", "Keep planning"),
        (LEAVE, "Leave planning without it"),
    ];
    PermissionRequest {
        request_id: unique_id(),
        tool: "plan".into(),
        title: "Go ahead with this plan?".into(),
        reason: "You can edit it first, or say what to change.".into(),
        choices: choices.map(|(decision, label)| choice(decision, label)).into(),
        document: Some(plan),
        takes_text: true,
        ..Default::default()
    }
}
