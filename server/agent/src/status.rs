//! A session's choices and sums, for a footer.

use deepcode_model::Route;
use deepcode_protocol::{SessionOption, SessionStatus, SessionStatusParams};

use crate::models::on_the_wire;
use crate::{Agent, Result, Serve};

impl Serve<SessionStatusParams> for Agent {
    async fn serve(&self, params: SessionStatusParams) -> Result<SessionStatus> {
        let session = self.session(&params.session_id)?;
        let state = session.state.lock().clone();
        let config = self.load_settings()?;
        let route = Route::resolve(&config, &state.model).ok();
        let model = route.as_ref().map_or("none".into(), |route| route.model.id.clone());
        let effort = (route.filter(|route| !route.model.levels().is_empty()))
            .map(|route| route.effort.map_or("default".into(), |effort| effort.to_string()));
        let access = self.access(state.access, &config);
        let options = [
            ("Model", "/model", Some(model)),
            ("Effort", "/effort", effort),
            ("Access", "/permissions", Some(access.to_string())),
            ("Mode", "/plan", state.planning.then(|| "planning".into())),
            ("Preset", "/preset", session.preset(&config)),
        ];
        let options = options.into_iter().filter_map(|(label, command, value)| {
            Some(SessionOption { label: label.into(), command: command.into(), value: value? })
        });
        Ok(SessionStatus {
            options: options.collect(),
            usage: on_the_wire(state.usage),
            secrets_masked: state.secrets_masked,
            context_percent: state.context_percent,
        })
    }
}
