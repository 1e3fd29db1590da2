//! Sub-agents: a turn in a session of its own, which works for another turn.
//!
//! It has its own conversation and transcript. Whatever the user reviews, answers or pays for
//! belongs to the root, the turn that they started.

mod progress;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use deepcode_config::AccessPreset;
use deepcode_model::{Conversation, Message};
use deepcode_protocol::{Event, Facts, SessionId};
use deepcode_session::Entry;
use deepcode_tools::{Output, Sandbox, ToolError};
use tokio::sync::{Mutex, Semaphore};

use super::Turn;
use crate::models::on_the_wire;
use crate::prompt::Additions;
use crate::session::{Session, title};
use crate::setup::presets::{self, Preset};
use crate::{Error, Result};

/// For each agent. The rest wait for a place.
const MAX_AT_ONCE: usize = 8;
/// Of those that models start, at any depth.
const MAX_IN_A_TURN: usize = 100;

pub(crate) struct Assignment {
    /// Plain text, which is never read for shortcuts.
    pub task: String,
    pub preset: Option<Preset>,
    /// It holds only where it is tighter than the parent's.
    pub access: Option<AccessPreset>,
    /// The parent's call, on which progress shows.
    pub call_id: String,
}

pub(crate) struct Finished {
    pub transcript: SessionId,
    /// Its last message, with placeholders for secrets.
    pub answer: Result<String>,
    /// What it took, in a few words.
    pub summary: String,
    pub edited: Vec<String>,
}

/// How a turn's sub-agents take turns.
pub(crate) struct Crew {
    places: Semaphore,
    started: AtomicUsize,
    /// Held by an edit, and by a command that may write to the disk. So none of them is built on
    /// text that another is replacing, and undo learns of them in order.
    pub writing: Mutex<()>,
    /// Held while one of them waits for the user, whose answer may be for the others too.
    pub asking: Mutex<()>,
}

impl Default for Crew {
    fn default() -> Self {
        Self {
            places: Semaphore::new(MAX_AT_ONCE),
            started: 0.into(),
            writing: Mutex::default(),
            asking: Mutex::default(),
        }
    }
}

impl Turn {
    /// The turn that the user started.
    pub(crate) fn root(&self) -> &Self {
        self.parent.as_deref().map_or(self, Self::root)
    }

    /// Answers the `agent` tool.
    pub(super) async fn delegate(
        &self,
        call_id: &str,
        task: &str,
        preset: Option<&str>,
    ) -> std::result::Result<Output, ToolError> {
        let preset = preset.map(|id| presets::find_for_model(&self.files(), id)).transpose();
        let preset = preset.map_err(ToolError)?;
        if self.root().crew.started.fetch_add(1, Ordering::Relaxed) >= MAX_IN_A_TURN {
            return Err(ToolError(format!(
                "A turn may start {MAX_IN_A_TURN} sub-agents, and this one has. Do the rest yourself."
            )));
        }
        let assignment =
            Assignment { task: task.into(), preset, access: None, call_id: call_id.into() };
        let Finished { transcript, answer, summary, edited } =
            self.run_sub_agent(assignment).await.map_err(|it| ToolError(it.to_string()))?;
        let facts = Facts { transcript: Some(transcript), ..Facts::default() };
        Ok(match answer {
            Ok(text) => Output { text, summary, facts, edited, ..Output::default() },
            Err(error) => Output {
                text: format!("{error}\nWhatever the sub-agent changed until then stays."),
                summary: error.to_string().lines().next().unwrap_or_default().into(),
                failed: true,
                facts,
                edited,
                ..Output::default()
            },
        })
    }

    /// Fails if it never started. Dropping the future cancels it.
    pub(crate) async fn run_sub_agent(&self, assignment: Assignment) -> Result<Finished> {
        let place = self.cancel.run_until_cancelled(self.crew.places.acquire()).await;
        let _place = place.ok_or_else(|| cancelled("started"))?;
        let Assignment { task, preset, access, call_id } = assignment;
        let child = self.child(&task, preset, access, &call_id);
        let _cancel = child.cancel.clone().drop_guard();
        let (session, transcript) = (&child.session, child.session.id.clone());

        let start = async {
            child.hooks_at_sub_agent_start(&task).await?;
            child.begin(&task).await
        };
        start.await.inspect_err(|_| self.end_if_halted(&child))?;
        self.session.record(Entry::SubAgent {
            call_id: call_id.clone(),
            task: task.clone(),
            transcript: transcript.0.clone(),
        });
        self.session.flush()?;
        self.session
            .events
            .emit(Event::SubAgentStarted { call_id, transcript: transcript.clone() });

        // A task of its own, so that sub-agents run side by side and a panic fails only this one.
        let work = tokio::spawn(child.clone().work_on(task));
        let answer = work.await.unwrap_or_else(|panic| Err(panic.into()));
        self.end_if_halted(&child);
        if let Err(error) = &answer {
            session.record(Entry::Failure(error.to_string()));
        }
        let answer = session.save().and(answer);
        // Calls end in order, so its own may have to wait for a slower one.
        let text = if answer.is_ok() { "Finished" } else { "Stopped" };
        session.events.emit(Event::Status { text: text.into() });
        let usage = *child.usage.lock();
        let spent = (usage.input > 0).then(|| format!(", {}", on_the_wire(usage)));
        let summary = format!("done{}", spent.unwrap_or_default());
        let edited = session.essentials.lock().changed_files.iter().cloned().collect();
        Ok(Finished { transcript, answer, summary, edited })
    }

    /// Takes the parent's settings, rules and model as they are, so that none can be looser.
    fn child(
        &self,
        task: &str,
        preset: Option<Preset>,
        access: Option<AccessPreset>,
        call_id: &str,
    ) -> Arc<Self> {
        let heading = title(first_line(&self.agent.masker.reveal(task)));
        let events = progress::relay(&self.session.events, call_id, &heading);
        let session = self.agent.sub_session(&self.session, events);
        let setup = self.session.state.lock().setup.for_sub_agent(heading, preset);
        session.state.lock().setup = setup;
        let policy = match access {
            Some(access) => {
                let guarantee = Sandbox::detect(&self.config.environment).guarantee();
                self.policy.at_most(access, guarantee).into()
            }
            None => self.policy.clone(),
        };
        Arc::new_cyclic(|this| Self {
            this: this.clone(),
            parent: Some(self.shared()),
            crew: Crew::default(),
            id: self.id.clone(),
            agent: self.agent.clone(),
            session,
            config: self.config.clone(),
            policy,
            is_planning: false,
            skills: self.skills.clone(),
            route: self.route.clone(),
            cancel: self.cancel.child_token(),
            accepts_edits: self.accepts_edits.clone(),
            repeats_check: false.into(),
            usage: Default::default(),
        })
    }

    /// Gives a sub-agent its prompt, its tools and the file of its transcript.
    async fn begin(&self, task: &str) -> Result<()> {
        let conversation = &mut *self.session.conversation.lock().await;
        *conversation = Conversation::new(self.set_up()?, self.tools());
        self.session.begin(&self.config, first_line(task), conversation)?;
        self.session.record(Entry::Turn { id: self.id.clone(), prompt: task.into() });
        self.session.flush()
    }

    async fn work_on(self: Arc<Self>, task: String) -> Result<String> {
        let conversation = &mut *self.session.conversation.lock().await;
        self.converse(conversation, task, Additions::default()).await?;
        if self.cancel.is_cancelled() {
            return Err(cancelled("finished"));
        }
        let none = || Error::failed("The sub-agent ended without an answer.");
        last_answer(conversation).map(String::from).ok_or_else(none)
    }

    /// A hook that ends a sub-agent's turn means the user's.
    fn end_if_halted(&self, child: &Self) {
        if child.cancel.is_cancelled() {
            self.cancel.cancel();
        }
    }
}

impl Session {
    /// The session that the user sees.
    pub(crate) fn root(self: &Arc<Self>) -> &Arc<Self> {
        self.parent.as_ref().map_or(self, Self::root)
    }
}

pub(crate) fn last_answer(conversation: &Conversation) -> Option<&str> {
    let reply = conversation.messages().iter().rev().find_map(|message| match message {
        Message::Assistant(reply) => Some(reply.text.trim()),
        _ => None,
    });
    reply.filter(|text| !text.is_empty())
}

fn first_line(task: &str) -> &str {
    task.lines().next().unwrap_or_default()
}

fn cancelled(before: &str) -> Error {
    Error::failed(format!("The turn was cancelled before the sub-agent {before}."))
}
