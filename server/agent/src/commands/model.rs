//! `/model [CONNECTION] [MODEL] [EFFORT]` and `/effort EFFORT`.

use deepcode_config::Config;
use deepcode_model::{Choice, Connection, Effort, Route};
use deepcode_protocol::Suggestion;

use super::Command;
use crate::models::{connections, describe, on_the_wire};
use crate::session::Session;
use crate::turn::Turn;
use crate::{Agent, Error, Result};

const USAGE: &str = "/model [CONNECTION] [MODEL] [EFFORT]";
const LISTED_MODELS: usize = 8;

pub(super) const MODEL: Command = Command {
    name: "model",
    detail: "Choose the connection, model and effort",
    options,
    run: |turn, _, argument| {
        Box::pin(async move {
            if argument.trim().is_empty() {
                return show(turn).await;
            }
            let route = turn.session.select_model(&turn.config, parse(&turn.config, argument)?)?;
            turn.session.events.info(format!("Now using {}.", describe(&route)));
            Ok(())
        })
    },
};

pub(super) const EFFORT: Command = Command {
    name: "effort",
    detail: "Choose how hard the model thinks",
    options: efforts,
    run: |turn, conversation, argument| match argument.trim().parse::<Effort>() {
        Err(error) if !argument.trim().is_empty() => {
            Box::pin(async move { Err(Error::invalid(format!("Bad effort: {error}."))) })
        }
        _ => (MODEL.run)(turn, conversation, argument),
    },
};

fn parse(config: &Config, argument: &str) -> Result<Choice> {
    let mut words: Vec<_> = argument.split_whitespace().collect();
    let effort = words.last().and_then(|word| word.parse().ok());
    words.pop_if(|_| effort.is_some());
    let is_connection = |word: &str| {
        config.providers.connections.contains_key(word) || Connection::resolve(config, word).is_ok()
    };
    let (connection, model) = match words[..] {
        [] => (None, None),
        [word] if is_connection(word) => (Some(word), None),
        [model] => (None, Some(model)),
        [connection, model] => (Some(connection), Some(model)),
        _ => return Err(Error::invalid(format!("Write {USAGE}. /model alone lists the choices."))),
    };
    Ok(Choice { connection: connection.map(Into::into), model: model.map(Into::into), effort })
}

async fn show(turn: &Turn) -> Result<()> {
    let state = turn.session.state.lock().clone();
    let (config, events) = (&turn.config, &turn.session.events);
    // A failure leaves the models that are known already.
    if let Some(id) = state.model.connection.clone().or_else(|| Connection::default_id(config))
        && let Ok(connection) = Connection::resolve(config, &id)
    {
        turn.cancel.run_until_cancelled(turn.agent.door.models(&connection)).await;
    }
    let mut lines = match Route::resolve(config, &state.model) {
        Ok(route) => vec![format!("Using {}.", describe(&route))],
        Err(problem) => vec![problem.to_string()],
    };
    if state.usage.input > 0 {
        lines.push(format!("This session: {}.", on_the_wire(state.usage)));
    }
    for connection in connections(config) {
        let ids = connection.models.iter().map(|model| model.id.as_str());
        let mut models = ids.take(LISTED_MODELS).collect::<Vec<_>>().join(", ");
        if connection.models.len() > LISTED_MODELS {
            models += &format!(" and {} more", connection.models.len() - LISTED_MODELS);
        }
        lines.push(format!("{}: {}", connection.id, connection.problem.unwrap_or(models)));
    }
    lines.push(format!("To change: {USAGE}"));
    events.info(lines.join("\n"));
    Ok(())
}

fn options(agent: &Agent, _: &Session) -> Result<Vec<Suggestion>> {
    let config = agent.load_settings()?;
    let mut all = Vec::new();
    for connection in connections(&config).into_iter().filter(|it| it.problem.is_none()) {
        all.extend(connection.models.into_iter().map(|model| Suggestion {
            text: format!("{} {}", connection.id, model.id),
            detail: model.detail,
        }));
    }
    Ok(all)
}

fn efforts(agent: &Agent, session: &Session) -> Result<Vec<Suggestion>> {
    let choice = session.state.lock().model.clone();
    let Ok(Route { model, .. }) = Route::resolve(&agent.load_settings()?, &choice) else {
        return Ok(Vec::new());
    };
    let detail = format!("Effort of {}", model.id);
    let suggestion = |it: &Effort| Suggestion { text: it.to_string(), detail: detail.clone() };
    Ok(model.levels().iter().map(suggestion).collect())
}
