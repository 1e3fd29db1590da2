//! Background commands as the user and the model hear of them. `tools` runs them.

use deepcode_model::{Conversation, Message};
use deepcode_protocol::{
    BackgroundOutput, BackgroundOutputParams, Done, Event, SessionId, StopBackgroundParams,
};
use deepcode_tools::Background;

use crate::events::Emitter;
use crate::turn::Turn;
use crate::{Agent, Error, Result, Serve};

pub(crate) fn listed_on(events: Emitter) -> Background {
    Background::new(move |commands| events.emit(Event::BackgroundChanged { commands }))
}

impl Serve<BackgroundOutputParams> for Agent {
    async fn serve(&self, params: BackgroundOutputParams) -> Result<BackgroundOutput> {
        let text = self.session(&params.session_id)?.background.output(params.id);
        Ok(BackgroundOutput { text: text.map_err(|error| Error::invalid(error.0))? })
    }
}

impl Serve<StopBackgroundParams> for Agent {
    async fn serve(&self, params: StopBackgroundParams) -> Result<Done> {
        let session = self.session(&params.session_id)?;
        session.background.stop(params.id).await.map_err(|error| Error::invalid(error.0))?;
        Ok(Done {})
    }
}

impl Agent {
    /// For a front end that leaves a session without closing it.
    pub fn stop_background(&self, session_id: &SessionId) {
        if let Ok(session) = self.session(session_id) {
            tokio::spawn(async move { session.background.stop_all().await });
        }
    }
}

impl Turn {
    pub(crate) fn tell_background_news(&self, conversation: &mut Conversation) {
        // A sub-agent shares the list, and would take the news from its parent.
        if self.session.parent.is_some() {
            return;
        }
        let news = self.session.background.take_news();
        if !news.is_empty() {
            let news = format!("<background>\n{}\n</background>", news.join("\n"));
            self.session.push(conversation, Message::user(news));
        }
    }
}
