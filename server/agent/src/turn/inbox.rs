//! Prompts on their way into a session's turn.

use std::collections::VecDeque;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::prompt::{Additions, Prompt, Work};
use crate::session::unique_id;

/// A session runs one turn at a time. A message sent meanwhile joins that turn at its next step;
/// a command waits for a turn of its own.
#[derive(Default)]
pub(crate) struct Inbox(Mutex<Option<Running>>);

struct Running {
    turn_id: String,
    cancel: CancellationToken,
    prompts: VecDeque<Prompt>,
}

impl Inbox {
    /// Returns the id of the turn that takes the prompt, after calling `start` if none is running.
    pub(super) fn post(
        &self,
        prompt: Prompt,
        start: impl FnOnce(String, CancellationToken),
    ) -> String {
        let mut running = self.0.lock();
        let running = running.get_or_insert_with(|| Running::begin(start));
        running.prompts.push_back(prompt);
        running.turn_id.clone()
    }

    pub(crate) fn running_turn(&self) -> Option<String> {
        self.0.lock().as_ref().map(|running| running.turn_id.clone())
    }

    pub(super) fn take(&self) -> Option<Prompt> {
        self.0.lock().as_mut()?.prompts.pop_front()
    }

    /// Adds a prompt that follows from the user's answer, ahead of any that wait.
    pub(crate) fn put_first(&self, prompt: Prompt) {
        if let Some(running) = self.0.lock().as_mut() {
            running.prompts.push_front(prompt);
        }
    }

    pub(crate) fn next_is(&self, fits: impl FnOnce(&Prompt) -> bool) -> bool {
        self.0.lock().as_ref().and_then(|running| running.prompts.front()).is_some_and(fits)
    }

    /// The next prompt, if it is a message for the turn that is under way.
    pub(super) fn take_message(&self) -> Option<(String, Additions)> {
        let mut running = self.0.lock();
        let prompts = &mut running.as_mut()?.prompts;
        match prompts.pop_front()? {
            Prompt { text, work: Work::Message(additions) } if additions.phase.is_none() => {
                Some((text, additions))
            }
            command => {
                prompts.push_front(command);
                None
            }
        }
    }

    /// Marks the turn as over. Prompts that it did not take go to a new one, through `start`.
    pub(super) fn finish(
        &self,
        report: impl FnOnce(),
        start: impl FnOnce(String, CancellationToken),
    ) {
        let mut running = self.0.lock();
        report();
        let late = running.take().map(|it| it.prompts).filter(|prompts| !prompts.is_empty());
        *running = late.map(|prompts| Running { prompts, ..Running::begin(start) });
    }

    /// Stops the running turn, and gives back the prompts that it had not yet taken.
    pub(super) fn cancel(&self) -> VecDeque<Prompt> {
        let mut running = self.0.lock();
        let Some(running) = running.as_mut() else { return VecDeque::new() };
        running.cancel.cancel();
        std::mem::take(&mut running.prompts)
    }
}

impl Running {
    fn begin(start: impl FnOnce(String, CancellationToken)) -> Self {
        let (turn_id, cancel) = (unique_id(), CancellationToken::new());
        start(turn_id.clone(), cancel.clone());
        Self { turn_id, cancel, prompts: VecDeque::new() }
    }
}
