//! Taking turns back and bringing them again: their changes to files, and their messages.

use std::path::PathBuf;
use std::sync::Arc;

use deepcode_config::Config;
use deepcode_model::Conversation;
use deepcode_protocol::{Event, Level, RedoTurnParams, SessionId, UndoResponse, UndoTurnParams};
use deepcode_session::Record;
use deepcode_workspace::{TakenBack, checkpoint_folder};

use super::{Session, title};
use crate::gate::names;
use crate::{Agent, Error, Result, Serve};

pub(crate) enum Travel {
    /// Back to before the turn with this id, or before the last.
    Undo(Option<String>),
    Redo,
}

impl Serve<UndoTurnParams> for Agent {
    async fn serve(&self, params: UndoTurnParams) -> Result<UndoResponse> {
        self.travel(self.session(&params.session_id)?, Travel::Undo(params.turn_id)).await
    }
}

impl Serve<RedoTurnParams> for Agent {
    async fn serve(&self, params: RedoTurnParams) -> Result<UndoResponse> {
        self.travel(self.session(&params.session_id)?, Travel::Redo).await
    }
}

impl Agent {
    async fn travel(&self, session: Arc<Session>, travel: Travel) -> Result<UndoResponse> {
        if session.inbox.running_turn().is_some() {
            return Err(Error::invalid("That session is at work. Cancel its turn first."));
        }
        let config = self.load_settings()?;
        // A task of its own, so that a cancelled request never leaves it half done.
        let work = async move {
            session.travel(&config, travel, &mut *session.conversation.lock().await).await
        };
        tokio::spawn(work).await?
    }
}

impl Session {
    /// The turn goes on without a checkpoint, if need be.
    pub(crate) fn begin_checkpoint(&self, config: &Config, turn_id: &str) {
        self.undo_report.lock().take();
        self.background.begin_turn(turn_id);
        self.add_turn_to_goal(turn_id);
        if let Err(error) = self.view.begin_turn(checkpoints(config, &self.id).join(turn_id)) {
            self.events.warn(format!("It will not be possible to undo this turn: {error}"));
        }
        // A shortcut may run a command before the first step, which reports any failure to store.
        let _ = self.flush();
    }

    pub(crate) async fn travel(
        &self,
        config: &Config,
        travel: Travel,
        conversation: &mut Conversation,
    ) -> Result<UndoResponse> {
        let stored = self.stored()?;
        let (verb, turns) = match &travel {
            Travel::Undo(None) => ("undo", Vec::from_iter(stored.turns().last())),
            Travel::Undo(Some(id)) => {
                ("undo", stored.turns().skip_while(|it| it.0 != id).collect())
            }
            Travel::Redo => ("redo", stored.undone_turns().collect()),
        };
        let Some(&(first, prompt)) = turns.first() else {
            return Err(Error::invalid(format!("There is no such turn to {verb}.")));
        };
        let folder = checkpoints(config, &self.id);
        let undone = folder.join(format!("{first}.undone"));
        let (done, taken, record) = match travel {
            Travel::Undo(_) => {
                let files = turns.iter().map(|(id, _)| folder.join(id)).collect();
                let taken = self.view.take_back(files, Some(undone)).await;
                ("Undid", taken, Record::Rewind { turn: first.into() })
            }
            Travel::Redo => ("Redid", self.view.take_back(vec![undone], None).await, Record::Redo),
        };
        let what = match turns.len() {
            1 => format!("\"{}\"", title(prompt)),
            count => format!("{count} turns, from \"{}\" on", title(prompt)),
        };
        let taken = taken.map_err(|error| {
            Error::failed(format!("Cannot {verb} {what}, so nothing was changed: {error}"))
        })?;
        let ids: Vec<_> = turns.iter().map(|(id, _)| *id).collect();
        let stopped = self.background.undo(&ids).await;
        self.append(record);
        self.reopen_goal_of(&ids);
        self.save()?;
        let before = self.progress();
        self.recall(self.stored()?.entries, conversation);
        self.follow_approval(&before, &travel)?;

        let response = report(&format!("{done} {what}."), &taken, &stopped, config);
        let level = if response.complete { Level::Info } else { Level::Warning };
        let notice = Event::Notice { level, text: response.text.clone() };
        *self.undo_report.lock() = Some(notice.clone());
        self.events.emit(notice);
        self.events.emit(Event::ProposalsChanged);
        self.events.emit(Event::SessionSwitched { to: self.id.clone() });
        Ok(response)
    }
}

fn report(headline: &str, taken: &TakenBack, stopped: &[String], config: &Config) -> UndoResponse {
    let root = &config.project_root;
    let mut done = vec![headline.to_owned()];
    if !taken.restored.is_empty() {
        done.push(format!("Restored: {}.", names(root, &taken.restored)));
    }
    if taken.withdrawn > 0 {
        done.push(format!("Pending hunks withdrawn: {}.", taken.withdrawn));
    }
    let mut left = Vec::new();
    if !taken.conflicts.is_empty() {
        let files = names(root, &taken.conflicts);
        left.push(format!("Conflict with later changes, which were kept: {files}."));
    }
    for group in taken.uncovered.chunk_by(|one, next| one.gap == next.gap) {
        let files = names(root, group.iter().map(|it| &it.path));
        left.push(format!("Not covered ({}): {files}.", group[0].gap));
    }
    if taken.cut_off {
        left.push("Not covered: a command was cut off before its changes were recorded.".into());
    }
    for command in stopped {
        left.push(format!("Not covered: what `{command}` wrote in the background. It has ended."));
    }
    left.extend(taken.failures.iter().map(|error| format!("Failed: {error}.")));
    UndoResponse { complete: left.is_empty(), text: [done, left].concat().join("\n") }
}

pub(crate) fn checkpoints(config: &Config, id: &SessionId) -> PathBuf {
    checkpoint_folder(&config.home, &id.0)
}
