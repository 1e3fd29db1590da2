//! Carries events to the front end without ever making the agent wait for it.

use std::collections::VecDeque;
use std::sync::Arc;

use deepcode_protocol::{Event, Level, SessionEvent, SessionId};
use parking_lot::Mutex;
use tokio::sync::Notify;

/// Live output of one command that may wait for a slow reader. Its result still arrives.
const MAX_WAITING_OUTPUT: usize = 256 << 10;

/// The events of every session, in order.
///
/// Deltas that the reader has not yet taken are joined, so a fast model or a stalled client
/// costs no more than the text itself.
#[derive(Clone, Default)]
pub struct Events(Arc<Queue>);

#[derive(Default)]
struct Queue {
    waiting: Mutex<VecDeque<SessionEvent>>,
    arrived: Notify,
}

impl Events {
    /// Waits for the next event. There is one reader.
    pub async fn next(&self) -> SessionEvent {
        loop {
            if let Some(event) = self.0.waiting.lock().pop_front() {
                return event;
            }
            self.0.arrived.notified().await;
        }
    }

    /// The events that wait, for a reader that is about to leave.
    pub fn take_waiting(&self) -> VecDeque<SessionEvent> {
        std::mem::take(&mut self.0.waiting.lock())
    }

    pub(crate) fn emitter(&self, session_id: SessionId) -> Emitter {
        let queue = self.0.clone();
        Emitter::new(move |event| {
            let mut waiting = queue.waiting.lock();
            let last = waiting.back_mut().filter(|last| last.session_id == session_id);
            if !last.is_some_and(|last| absorb(&mut last.event, &event)) {
                waiting.push_back(SessionEvent { session_id: session_id.clone(), event });
                queue.arrived.notify_one();
            }
        })
    }
}

/// Sends one session's events.
#[derive(Clone)]
pub(crate) struct Emitter(Arc<dyn Fn(Event) + Send + Sync>);

impl Emitter {
    pub(crate) fn new(send: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self(Arc::new(send))
    }

    pub(crate) fn emit(&self, event: Event) {
        self.0(event);
    }

    pub(crate) fn info(&self, text: impl Into<String>) {
        self.emit(Event::Notice { level: Level::Info, text: text.into() });
    }

    pub(crate) fn warn(&self, text: impl Into<String>) {
        self.emit(Event::Notice { level: Level::Warning, text: text.into() });
    }
}

/// Makes `last` stand for both events, if one can.
fn absorb(last: &mut Event, next: &Event) -> bool {
    match (last, next) {
        (Event::TextDelta { text }, Event::TextDelta { text: more })
        | (Event::ReasoningDelta { text }, Event::ReasoningDelta { text: more }) => {
            text.push_str(more);
        }
        (Event::ToolOutput { call_id, text }, Event::ToolOutput { call_id: id, text: more })
            if call_id == id =>
        {
            if text.len() < MAX_WAITING_OUTPUT {
                text.push_str(more);
            }
        }
        (Event::ProposalsChanged, Event::ProposalsChanged) => {}
        _ => return false,
    }
    true
}
