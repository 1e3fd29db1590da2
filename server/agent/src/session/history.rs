//! Keeps a session's file in step with what happens in it.
//!
//! Whatever the client is told has finished is written first. Records are queued as they come and
//! written by [`Session::flush`], so after a full disk the next flush still stores them all.

use deepcode_config::Config;
use deepcode_model::{Conversation, Message};
use deepcode_session::{Entry, Record, Stored};
use serde_json::json;

use super::{Session, store};
use crate::context::Essentials;
use crate::{Error, Result};

const TITLE_CHARS: usize = 60;

/// The start of a prompt, on one line.
pub fn title(prompt: &str) -> String {
    let words = prompt.split_whitespace().flat_map(|word| word.chars().chain([' ']));
    words.take(TITLE_CHARS).collect::<String>().trim_end().into()
}

impl Session {
    /// The first prompt gives a session its file, its title, its system prompt and its tools.
    pub(crate) fn begin(
        &self,
        config: &Config,
        prompt: &str,
        conversation: &Conversation,
    ) -> Result<()> {
        let store = match &self.parent {
            Some(parent) => store(config).transcripts(&parent.root().id.0),
            None => store(config),
        };
        let mut journal = store.create(&self.id.0, &title(prompt))?;
        journal.append(&Record::System(conversation.system().into()));
        journal.append(&Record::Tools(conversation.tools().to_vec()));
        *self.journal.lock() = Some(journal);
        // The preset is part of the state, and must hold after a crash in the first turn.
        self.save()
    }

    pub(crate) fn has_begun(&self) -> bool {
        self.journal.lock().is_some()
    }

    pub(crate) fn record(&self, entry: Entry) {
        self.essentials.lock().note(&entry);
        self.append(Record::Entry(entry));
    }

    /// Adds a message to the conversation and to the file.
    pub(crate) fn push(&self, conversation: &mut Conversation, message: Message) {
        let secrets = match &message {
            Message::User(user) => self.masker.export(&user.text),
            Message::Tool(result) => self.masker.export(&result.text),
            // The model has only ever seen placeholders.
            Message::Assistant(_) => Vec::new(),
        };
        self.record(Entry::Message { message: message.clone(), secrets });
        conversation.push(message);
    }

    /// Writes what is queued, and the state as it is now.
    pub(crate) fn save(&self) -> Result<()> {
        // A sub-agent is never resumed. What it leaves is in the state of its root.
        if let Some(parent) = &self.parent {
            return self.flush().and(parent.save());
        }
        if let Some(journal) = self.journal.lock().as_mut() {
            let view = serde_json::to_value(self.view.export()).map_err(Error::failed)?;
            let mut state = json!({ "chosen": *self.state.lock(), "view": view });
            if let Some(background) = self.background.export() {
                state["background"] = json!(background);
            }
            journal.set_state(state);
        }
        self.flush()
    }

    pub(crate) fn flush(&self) -> Result<()> {
        Ok(self.journal.lock().as_mut().map_or(Ok(()), |journal| journal.flush())?)
    }

    /// The session as its file has it; empty before its first prompt.
    pub(crate) fn stored(&self) -> Result<Stored> {
        Ok(self.journal.lock().as_mut().map_or(Ok(Stored::default()), |journal| journal.read())?)
    }

    pub(super) fn append(&self, record: Record) {
        if let Some(journal) = self.journal.lock().as_mut() {
            journal.append(&record);
        }
    }

    /// Makes the conversation what these entries say.
    pub(super) fn recall(&self, entries: Vec<Entry>, conversation: &mut Conversation) {
        let (mut messages, mut essentials) = (Vec::new(), Essentials::default());
        for entry in entries {
            essentials.note(&entry);
            match entry {
                Entry::Message { message, secrets } => {
                    self.masker.import(secrets);
                    messages.push(message);
                }
                Entry::Compaction(compaction) => compaction.apply(&mut messages),
                _ => {}
            }
        }
        *self.essentials.lock() = essentials;
        self.meter.lock().reset();
        conversation.replace(messages);
    }
}
