//! Keeps the conversation within the model's window.
//!
//! [`meter`] says how full it is, [`plan`] what must go, and [`digest`] what is said in its place.

mod digest;
mod meter;
mod plan;
mod stow;
mod window;

use deepcode_config::ContextStrategy;
use deepcode_model::{Conversation, Message, Usage};
use deepcode_protocol::Event;
use deepcode_session::{Compaction, Entry};

pub(crate) use self::digest::Essentials;
pub(crate) use self::meter::Meter;
use crate::turn::Turn;
use crate::{Error, Result};

/// The share of the limit at which room is made, and the share that is good enough afterwards.
const NEARLY_FULL: f64 = 0.9;
const ROOMY: f64 = 0.7;

/// With fewer bytes than this for messages, a compaction would leave nothing to work from.
const LEAST_ROOM: usize = 4000;

/// Tool results that `microcompact` leaves alone: the newest, and those hardly longer than a stub.
const FRESH_RESULTS: usize = 4;
const SMALL_RESULT_BYTES: usize = 600;

impl Turn {
    /// Makes room for the next request, if it needs any.
    pub(crate) async fn fit(&self, conversation: &mut Conversation) -> Result<()> {
        if let Some(Message::User(_)) = conversation.messages().last() {
            self.ask_for_window().await?;
        }
        let limit = self.limit()?;
        let used = self.used(conversation, limit);
        if used as f64 <= limit as f64 * NEARLY_FULL || self.make_room(conversation, limit).await? {
            return Ok(());
        }
        // Some providers would cut the request without a word.
        let route = self.sized_route()?;
        let window = route.window();
        if used > window {
            let setting = route.connection.template.window_setting.as_ref();
            let how = setting.map(|name| format!(" with {name}")).unwrap_or_default();
            return Err(Error::failed(format!(
                "The request needs about {used} tokens, and a window of {window} leaves no room to \
                 compact it. Give the model a larger window{how}, or choose another."
            )));
        }
        Ok(())
    }

    /// Makes room after the provider refused a request for its size, whatever the meter says.
    /// Says whether there was anything to take out.
    pub(crate) async fn recover(
        &self,
        conversation: &mut Conversation,
        window: Option<u64>,
    ) -> Result<bool> {
        if let Some(window) = window {
            self.session.meter.lock().learn_window(&self.route()?.model.id, window);
        }
        let limit = self.limit()?;
        let refused = self.used(conversation, limit);
        self.make_room(conversation, limit.min(refused)).await
    }

    /// `/compact`: sums up everything so far, with the user's word on what matters.
    pub(crate) async fn compact_all(
        &self,
        conversation: &mut Conversation,
        focus: &str,
    ) -> Result<()> {
        if conversation.messages().len() < 2 {
            return Err(Error::invalid("There is nothing to compact yet."));
        }
        self.ask_for_window().await?;
        let compaction =
            Compaction { dropped: conversation.messages().len(), ..Compaction::default() };
        let room = self.room(conversation, self.limit()?).max(LEAST_ROOM);
        self.compact(conversation, compaction, room, Some(focus)).await.map(drop)
    }

    /// Takes the provider's count of a conversation that ends in its reply.
    pub(crate) fn read_meter(
        &self,
        conversation: &Conversation,
        usage: Option<Usage>,
    ) -> Result<()> {
        if let Some(usage) = usage {
            self.session.meter.lock().set(usage.input + usage.output, conversation);
        }
        self.report_context(conversation)
    }

    async fn make_room(&self, conversation: &mut Conversation, limit: u64) -> Result<bool> {
        let mut stubbed = false;
        if self.config.context.microcompact {
            stubbed = self.apply(conversation, self.stubs(conversation.messages()))?;
            if stubbed && (self.used(conversation, limit) as f64) < limit as f64 * ROOMY {
                return Ok(true);
            }
        }
        let room = self.room(conversation, limit);
        if room < LEAST_ROOM {
            return Ok(stubbed);
        }
        let plan = plan::plan(conversation.messages(), room);
        let mut compaction = Compaction { dropped: plan.dropped, ..Compaction::default() };
        for (place, bytes) in plan.too_long {
            self.shorten(&mut compaction, (place, &conversation.messages()[place]), bytes);
        }
        Ok(self.compact(conversation, compaction, room, None).await? || stubbed)
    }

    /// Writes the digest of what the compaction drops, and applies it. `focus` is there if the
    /// user asked for it.
    async fn compact(
        &self,
        conversation: &mut Conversation,
        mut compaction: Compaction,
        room: usize,
        focus: Option<&str>,
    ) -> Result<bool> {
        let trigger = if focus.is_some() { "manual" } else { "auto" };
        if compaction.dropped > 0 {
            self.hooks_before_compaction(trigger, focus.unwrap_or_default()).await?;
            let dropped = &conversation.messages()[..compaction.dropped];
            compaction.summary = self.session.essentials.lock().summary.clone();
            if self.config.context.strategy == ContextStrategy::Summarize {
                self.session
                    .events
                    .emit(Event::Status { text: "Summarising the conversation".into() });
                let summary = self.summarise(dropped, room, focus.unwrap_or_default());
                match self.cancel.run_until_cancelled(summary).await.transpose()? {
                    // Nothing is dropped, and the next request is cancelled too.
                    None => return Ok(true),
                    Some(Ok(summary)) => compaction.summary = summary,
                    Some(Err(cause)) if focus.is_some() => {
                        let text = format!("There is no summary, so nothing was dropped: {cause}");
                        return Err(Error::failed(text));
                    }
                    Some(Err(cause)) => {
                        let warning = format!("Older steps are dropped without a summary: {cause}");
                        self.session.events.warn(warning);
                    }
                }
            }
            compaction.digest = self.digest(&compaction.summary, room);
        }
        let summary = (compaction.dropped > 0).then(|| compaction.summary.clone());
        let applied = self.apply(conversation, compaction)?;
        if let Some(summary) = summary {
            self.hooks_after_compaction(trigger, &self.session.masker.reveal(&summary)).await;
            self.tell_hook_news(conversation).await;
        }
        Ok(applied)
    }

    fn apply(&self, conversation: &mut Conversation, compaction: Compaction) -> Result<bool> {
        if compaction == Compaction::default() {
            return Ok(false);
        }
        let mut messages = conversation.messages().to_vec();
        compaction.apply(&mut messages);

        conversation.replace(messages);
        self.session.meter.lock().reset();
        self.session.events.info(describe(&compaction));
        self.session.record(Entry::Compaction(compaction));
        self.report_context(conversation)?;
        Ok(true)
    }

    fn stubs(&self, messages: &[Message]) -> Compaction {
        let results = messages.iter().enumerate().filter(|(_, it)| matches!(it, Message::Tool(_)));
        // Results that the model has not answered yet are fresh, however many there are.
        let unseen =
            messages.iter().rposition(|it| matches!(it, Message::Assistant(_))).unwrap_or(0);
        let stale = results
            .rev()
            .skip(FRESH_RESULTS)
            .filter(|(place, it)| *place < unseen && meter::message_bytes(it) > SMALL_RESULT_BYTES);
        let mut compaction = Compaction::default();
        for (place, result) in stale {
            let rest = self.whereabouts(&mut compaction, (place, result));
            let stub = format!("[An old result, removed to make room. {rest} ]");
            compaction.shortened.insert(place, stub);
        }
        compaction
    }

    fn used(&self, conversation: &Conversation, limit: u64) -> u64 {
        self.session.meter.lock().used(conversation, limit)
    }

    /// The bytes of messages that fit within `limit`, at this conversation's bytes for a token.
    fn room(&self, conversation: &Conversation, limit: u64) -> usize {
        let bytes_a_token =
            meter::bytes(conversation) as f64 / self.used(conversation, limit).max(1) as f64;
        let all = (limit as f64 * bytes_a_token.min(meter::MOST_BYTES_A_TOKEN)) as usize;
        all.saturating_sub(meter::preamble_bytes(conversation))
    }

    fn report_context(&self, conversation: &Conversation) -> Result<()> {
        let (used, window) = (self.used(conversation, self.limit()?), self.sized_route()?.window());
        self.session.state.lock().context_percent = (100 * used).div_ceil(window.max(1));
        self.session.events.emit(Event::Context { used, window });
        Ok(())
    }
}

/// What the user is told of a compaction.
pub(crate) fn describe(compaction: &Compaction) -> String {
    let what = match compaction.dropped {
        0 => "long text was moved out to files",
        _ if compaction.summary.is_empty() => "older steps were dropped",
        _ => "older steps were summed up",
    };
    format!("To make room for the model, {what}. The stored session is whole.")
}

fn text(message: &Message) -> &str {
    match message {
        Message::User(user) => &user.text,
        Message::Assistant(reply) => &reply.text,
        Message::Tool(result) => &result.text,
    }
}
