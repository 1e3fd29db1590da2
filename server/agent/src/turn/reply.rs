//! One request to the model, relayed to the user as it streams.

use std::sync::atomic::Ordering;

use deepcode_model::{
    AssistantMessage, Conversation, Delta, ErrorKind, Finish, Message, ModelError, ToolCall,
};
use deepcode_privacy::{Counts, Revealer};
use deepcode_protocol::Event;

use super::Turn;
use crate::events::Emitter;
use crate::{Error, Result};

/// How often one request is made smaller and sent again.
const MAX_OVERFLOWS: usize = 3;

impl Turn {
    /// Adds the model's next reply to the conversation, and returns its calls.
    pub(super) async fn request_reply(
        &self,
        conversation: &mut Conversation,
    ) -> Result<Vec<ToolCall>> {
        self.fit(conversation).await?;
        let mut overflows = 0;
        loop {
            let error = match self.try_request(conversation).await? {
                Ok(calls) => return Ok(calls),
                Err(error) => error,
            };
            let ErrorKind::Overflow { window } = error.kind else { return Err(error.into()) };
            overflows += 1;
            if overflows > MAX_OVERFLOWS || !self.recover(conversation, window).await? {
                return Err(Error::failed(format!(
                    "The request does not fit the model's window, even after compaction. \
                     Give the model a larger window, or choose another. {error}"
                )));
            }
        }
    }

    async fn try_request(
        &self,
        conversation: &mut Conversation,
    ) -> Result<std::result::Result<Vec<ToolCall>, ModelError>> {
        // As many bytes as the window has tokens are about a quarter of it.
        self.join_instructions(conversation, self.route()?.window() as usize);
        let events = &self.session.events;
        let masker = &self.agent.masker;
        let mut relay = Relay {
            events,
            text: masker.revealer(),
            reasoning: masker.revealer(),
            written: String::new(),
        };
        let masked_before = masked_in(conversation);
        let route = self.sized_route()?;
        let streaming = self.agent.door.stream(&route, conversation, |delta| relay.pass(delta));
        let outcome = self.cancel.run_until_cancelled(streaming).await.transpose();
        let written = relay.finish();
        let masked = masked_in(conversation);
        self.session.state.lock().secrets_masked = masked.0.values().sum();
        if masked != masked_before {
            events.emit(Event::SecretsMasked { text: masked.to_string(), counts: masked.0 });
        }
        let Ok(Some(reply)) = outcome else {
            // The user has read this much, so the model should know that it said it.
            if !written.is_empty() {
                let message = AssistantMessage { text: written, ..AssistantMessage::default() };
                self.session.push(conversation, Message::Assistant(message));
            }
            return Ok(outcome.map(|_| Vec::new()));
        };
        self.count_usage(&reply);
        let calls = reply.message.calls.clone();
        let is_cut_short = reply.finish == Finish::Length && calls.is_empty();
        self.session.is_cut_short.store(is_cut_short, Ordering::Relaxed);
        // A parent would take half a report for all of it.
        let is_half_a_report = self.parent.is_some()
            && calls.is_empty()
            && matches!(reply.finish, Finish::Length | Finish::Filtered);
        match reply.finish {
            _ if is_half_a_report => {}
            _ if is_cut_short => {
                events.warn("The answer stops at the model's output limit. Ask it to go on.");
            }
            Finish::Filtered => events.warn("The provider's content filter stopped the answer."),
            _ if calls.is_empty() && written.trim().is_empty() => {
                events.warn("The model ended without an answer.");
            }
            _ => {}
        }
        self.session.push(conversation, Message::Assistant(reply.message));
        self.read_meter(conversation, reply.usage)?;
        if is_half_a_report {
            let text = "The provider cut the sub-agent's answer short. It got this far:";
            return Err(Error::failed(format!("{text}\n{written}")));
        }
        Ok(Ok(calls))
    }
}

fn masked_in(conversation: &Conversation) -> Counts {
    conversation.last_request().map(|request| Counts::of(&request.masked)).unwrap_or_default()
}

/// Turns deltas into events, with real values in place of placeholders.
struct Relay<'a> {
    events: &'a Emitter,
    text: Revealer,
    reasoning: Revealer,
    /// The answer so far, as the model wrote it.
    written: String,
}

impl Relay<'_> {
    fn pass(&mut self, delta: Delta<'_>) {
        match delta {
            Delta::Text(text) => {
                self.written.push_str(text);
                let shown = self.text.push(text);
                self.show(shown, |text| Event::TextDelta { text });
            }
            Delta::Reasoning(text) => {
                let shown = self.reasoning.push(text);
                self.show(shown, |text| Event::ReasoningDelta { text });
            }
            Delta::Retry { attempt, attempts, wait, reason } => {
                let seconds = wait.as_secs_f64().ceil();
                let text = format!("Try {attempt} of {attempts} in {seconds} s: {reason}");
                self.events.emit(Event::Status { text });
            }
            Delta::Restart => {
                self.text.finish();
                self.reasoning.finish();
                self.written.clear();
                self.events.emit(Event::ReplyRestarted);
            }
            Delta::Notice(text) => self.events.info(text),
        }
    }

    fn finish(mut self) -> String {
        let (reasoning, text) = (self.reasoning.finish(), self.text.finish());
        self.show(reasoning, |text| Event::ReasoningDelta { text });
        self.show(text, |text| Event::TextDelta { text });
        self.written
    }

    fn show(&self, text: String, event: fn(String) -> Event) {
        if !text.is_empty() {
            self.events.emit(event(text));
        }
    }
}
