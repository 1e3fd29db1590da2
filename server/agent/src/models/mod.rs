//! Which model a session talks to, and what that costs.

mod connections;
mod usage;

use deepcode_config::Config;
use deepcode_model::{Choice, Connection, Effort, ModelInfo, Route, Template};
use deepcode_protocol::{
    ConnectionSummary, Event, ListModelsParams, ListModelsResponse, ModelChoice, ModelSummary,
    SelectModelParams, TemplateSummary,
};

pub use self::connections::MAX_KEY_BYTES;
pub(crate) use self::usage::on_the_wire;
use crate::session::Session;
use crate::{Agent, Error, Result, Serve};

const MAX_NAME_BYTES: usize = 2000;

impl Serve<ListModelsParams> for Agent {
    async fn serve(&self, params: ListModelsParams) -> Result<ListModelsResponse> {
        let config = self.load_settings()?;
        let session = params.session_id.map(|id| self.session(&id)).transpose()?;
        let choice = session.map(|it| it.state.lock().model.clone()).unwrap_or_default();
        let mut connections = connections(&config);
        if let Some(id) = params.refresh {
            let connection = Connection::resolve(&config, &id)?;
            let models = self.door.models(&connection).await?;
            let listed = summarise(&connection, &models);
            match connections.iter_mut().find(|it| it.id == id) {
                Some(known) => *known = listed,
                None => connections.push(listed),
            }
        }
        let route = Route::resolve(&config, &choice);
        Ok(ListModelsResponse {
            connection: choice.connection.or_else(|| Connection::default_id(&config)),
            current: route.as_ref().ok().map(describe),
            problem: route.err().map(|error| error.to_string()),
            connections,
            templates: Template::all().iter().map(summarise_template).collect(),
        })
    }
}

impl Serve<SelectModelParams> for Agent {
    async fn serve(&self, params: SelectModelParams) -> Result<ModelChoice> {
        let SelectModelParams { session_id, connection, model, effort } = params;
        let effort = effort.map(|it| it.parse::<Effort>()).transpose();
        let effort = effort.map_err(|error| Error::invalid(format!("Bad effort: {error}.")))?;
        let wanted = Choice { connection, model, effort };
        Ok(describe(&self.session(&session_id)?.select_model(&self.load_settings()?, wanted)?))
    }
}

impl Session {
    /// Lays `wanted` over the session's choice, unless no request could go there.
    pub(crate) fn select_model(&self, config: &Config, wanted: Choice) -> Result<Route> {
        check_names(&wanted.model)?;
        let old = self.state.lock().model.clone();
        let current = old.connection.or_else(|| Connection::default_id(config));
        let stays = wanted.connection.is_none() || wanted.connection == current;
        let choice = Choice {
            connection: wanted.connection.or(current),
            model: wanted.model.or(old.model.filter(|_| stays)),
            effort: wanted.effort.or(old.effort),
        };
        let route = Route::resolve(config, &choice)?;
        self.state.lock().model = choice;
        self.events.emit(Event::ModelChanged(describe(&route)));
        Ok(route)
    }
}

/// These are stored, and a settings file that grows too large is no longer read.
fn check_names<'a>(names: impl IntoIterator<Item = &'a String>) -> Result<()> {
    match names.into_iter().find(|name| name.len() > MAX_NAME_BYTES) {
        Some(name) => Err(Error::invalid(format!(
            "`{name:.40}…` is too long. A name or an address has at most {MAX_NAME_BYTES} bytes."
        ))),
        None => Ok(()),
    }
}

pub(crate) fn describe(route: &Route) -> ModelChoice {
    ModelChoice {
        connection: route.connection.id.clone(),
        model: route.model.id.clone(),
        effort: route.effort.map(|effort| effort.to_string()),
    }
}

/// Every connection, with the models known without asking.
pub(crate) fn connections(config: &Config) -> Vec<ConnectionSummary> {
    let summary = |id: String| match Connection::resolve(config, &id) {
        Ok(connection) => {
            let mut models = connection.models();
            // A model that only the settings name belongs in a picker too.
            let choice = Choice { connection: Some(id), ..Choice::default() };
            let default = Route::resolve(config, &choice).ok().map(|route| route.model);
            models.splice(..0, default.filter(|it| models.iter().all(|model| model.id != it.id)));
            summarise(&connection, &models)
        }
        Err(error) => ConnectionSummary {
            label: id.clone(),
            id,
            problem: Some(error.to_string()),
            ..ConnectionSummary::default()
        },
    };
    Connection::ids(config).into_iter().map(summary).collect()
}

fn summarise(connection: &Connection, models: &[ModelInfo]) -> ConnectionSummary {
    ConnectionSummary {
        id: connection.id.clone(),
        label: connection.label.clone(),
        address: connection.address(),
        key_source: connection.key.as_ref().map(|key| key.source.to_string()),
        problem: connection.require_key().err().map(|error| error.to_string()),
        models: models.iter().map(summarise_model).collect(),
    }
}

fn summarise_model(model: &ModelInfo) -> ModelSummary {
    let window = model.window.map_or("window unknown".into(), |size| format!("{size} tokens"));
    let rounded = |price: f64| (price * 1e4).round() / 1e4;
    let prices = model.prices.as_ref().map_or("price unknown".into(), |prices| {
        format!("${} in and ${} out per million", rounded(prices.input), rounded(prices.output))
    });
    ModelSummary {
        id: model.id.clone(),
        detail: format!("{window}, {prices}"),
        window: model.window,
        images: model.images,
        efforts: model.levels().iter().map(Effort::to_string).collect(),
    }
}

fn summarise_template(template: &Template) -> TemplateSummary {
    TemplateSummary {
        name: template.name.clone(),
        label: template.label.clone(),
        base_url: template.base.as_ref().map(|url| url.as_str().trim_end_matches('/').to_owned()),
        key_variable: template.key_variable.clone(),
    }
}
