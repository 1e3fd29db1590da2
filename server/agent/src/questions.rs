//! Questions that wait for the user's answer.

use std::collections::HashMap;

use deepcode_protocol::{AnswerPermissionParams, Done, Event, PermissionRequest};
use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::events::Emitter;
use crate::{Agent, Error, Result, Serve};

/// Every client may give these answers, whatever else a question offers.
const ALWAYS_UNDERSTOOD: [&str; 4] = ["once", "session", "always", "deny"];

/// What a front end with no person behind it answers.
pub const UNANSWERED: &str = "unanswered";

pub(crate) struct Answer {
    pub decision: String,
    pub comment: Option<String>,
    /// Nobody could be asked. The decision is then `deny`, and the comment is not the user's.
    pub is_unanswered: bool,
}

impl Answer {
    fn refusal() -> Self {
        Self { decision: "deny".into(), comment: None, is_unanswered: false }
    }
}

/// One session's open questions.
pub(crate) struct Questions {
    open: Mutex<HashMap<String, (PermissionRequest, oneshot::Sender<Answer>)>>,
    events: Emitter,
}

impl Questions {
    pub(crate) fn new(events: Emitter) -> Self {
        Self { open: Mutex::default(), events }
    }

    /// Waits for the answer. Dropping the future withdraws the question.
    pub(crate) async fn ask(&self, request: PermissionRequest) -> Answer {
        let (sender, answer) = oneshot::channel();
        let _withdraw = Withdraw(self, request.request_id.clone());
        self.open.lock().insert(request.request_id.clone(), (request.clone(), sender));
        self.events.emit(Event::PermissionRequested(request));
        answer.await.unwrap_or_else(|_| Answer::refusal())
    }

    pub(crate) fn open(&self) -> Vec<PermissionRequest> {
        self.open.lock().values().map(|(request, _)| request.clone()).collect()
    }

    /// A prompt is the user's own words, so it closes the questions that take those. Who asked
    /// them goes on, with a refusal, once the result is dropped.
    pub(crate) fn give_way_to_prompt(&self) -> Vec<oneshot::Sender<Answer>> {
        let mut open = self.open.lock();
        open.extract_if(|_, (request, _)| request.takes_text).map(|(_, (_, it))| it).collect()
    }

    fn answer(&self, request_id: &str, answer: Answer) -> Result<()> {
        let mut open = self.open.lock();
        let Some((request, _)) = open.get(request_id) else {
            return Err(Error::invalid("That question was already answered or withdrawn."));
        };
        let offered: Vec<_> = request.choices.iter().map(|it| it.decision.as_str()).collect();
        let decision = answer.decision.as_str();
        if !offered.contains(&decision) && !ALWAYS_UNDERSTOOD.contains(&decision) {
            let offered = offered.join(", ");
            return Err(Error::invalid(format!(
                "`{decision}` is no answer. Use one of: {offered}."
            )));
        }
        if let Some((_, sender)) = open.remove(request_id) {
            // The turn may have been cancelled this very moment.
            let _ = sender.send(answer);
        }
        Ok(())
    }
}

struct Withdraw<'a>(&'a Questions, String);

impl Drop for Withdraw<'_> {
    fn drop(&mut self) {
        let Self(questions, request_id) = self;
        questions.open.lock().remove(request_id);
        questions.events.emit(Event::PermissionResolved { request_id: request_id.clone() });
    }
}

impl Serve<AnswerPermissionParams> for Agent {
    async fn serve(&self, params: AnswerPermissionParams) -> Result<Done> {
        let AnswerPermissionParams { session_id, request_id, decision, comment } = params;
        let is_unanswered = decision == UNANSWERED;
        let decision = if is_unanswered { "deny".into() } else { decision };
        let answer = Answer { decision, comment, is_unanswered };
        self.session(&session_id)?.questions.answer(&request_id, answer)?;
        Ok(Done {})
    }
}
