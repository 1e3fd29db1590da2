//! Resolves what a new session starts with, and how it fits its context.

use super::Sources;
use super::layer::{Effect, Layer, split};
use crate::{AgentDefaults, CompletionVerifier, Context, DIRECT_CONNECTION, GoalRules, Setup};

const CONNECTION: &str = "agents.defaults.connection";
const MODEL: &str = "agents.defaults.model";
const EFFORT: &str = "agents.defaults.reasoningEffort";
const PRESET: &str = "agents.defaults.defaultPreset";
const VERIFIER: &str = "goal.completionVerifier";
const DISABLED_SKILLS: &str = "skills.disabled";

pub(super) fn defaults(sources: &Sources<'_>) -> AgentDefaults {
    let Sources { settings, connection_variables: variables, .. } = sources;
    let mut agent = AgentDefaults::default();

    let file = &settings.values.env;
    if file.base_url.is_some() || file.api_key.is_some() {
        connect(&mut agent, settings, "env.BASE_URL", DIRECT_CONNECTION);
    }
    settings.set_as(MODEL, "env.MODEL", &mut agent.model, file.model.clone().map(Some));
    let effort = settings.values.reasoning_effort.map(Some);
    settings.set_as(EFFORT, "reasoningEffort", &mut agent.effort, effort);

    for layer in [&sources.user, &sources.project] {
        let defaults = &layer.values.agents.defaults;
        layer.set(EFFORT, &mut agent.effort, defaults.reasoning_effort.map(Some));
        if let Some(id) = &defaults.connection {
            let effect = Effect::NeedsTrust.only_if(agent.connection.as_ref() != Some(id));
            if !layer.admits(&split(CONNECTION), id, effect) {
                // Its model belongs to that connection.
                continue;
            }
            connect(&mut agent, layer, CONNECTION, id);
        }
        layer.set(MODEL, &mut agent.model, defaults.model.clone().map(Some));
    }

    if variables.values.base_url.is_some() {
        connect(&mut agent, variables, "BASE_URL", DIRECT_CONNECTION);
    } else if variables.values.api_key.is_some() && agent.connection.is_none() {
        connect(&mut agent, variables, "API_KEY", DIRECT_CONNECTION);
    }
    if agent.model.is_none() && agent.connection.as_deref() == Some(DIRECT_CONNECTION) {
        settings.set_as(MODEL, "env.MODEL", &mut agent.model, file.model.clone().map(Some));
    }
    variables.set_as(MODEL, "MODEL", &mut agent.model, variables.values.model.clone().map(Some));
    variables.set_as(CONNECTION, "BASE_URL", &mut agent.connection, None);
    agent
}

/// Chooses a connection. A model that was chosen for another one does not carry over.
fn connect<T>(agent: &mut AgentDefaults, layer: &Layer<'_, T>, key: &str, id: &str) {
    if agent.connection.as_deref().is_some_and(|current| current != id) {
        layer.set_as(MODEL, key, &mut agent.model, Some(None));
    }
    layer.set_as(CONNECTION, key, &mut agent.connection, Some(Some(id.to_owned())));
}

pub(super) fn setup(sources: &Sources<'_>) -> Setup {
    let mut setup = Setup::default();
    for layer in [&sources.user, &sources.project] {
        let preset = layer.values.agents.defaults.default_preset.clone().map(Some);
        // The user's own choice may be there to take tools away.
        layer.set_guarded(PRESET, &mut setup.default_preset, preset, |old, new| {
            Effect::NeedsTrust.only_if(old.is_some() && old != new)
        });
        for name in &layer.values.skills.disabled {
            layer.show_item(DISABLED_SKILLS, &split(DISABLED_SKILLS), name);
            setup.disabled_skills.push(name.clone());
        }
    }
    let excludes = Some(sources.variables.values.instruction_excludes.clone());
    let excludes = excludes.filter(|globs| !globs.is_empty());
    sources.variables.set("INSTRUCTION_EXCLUDES", &mut setup.instruction_excludes, excludes);
    setup
}

pub(super) fn goal(sources: &Sources<'_>) -> GoalRules {
    let mut rules = GoalRules { completion_verifier: CompletionVerifier::Off, max_rejections: 3 };
    for layer in [&sources.user, &sources.project] {
        let goal = &layer.values.goal;
        let verifier = &mut rules.completion_verifier;
        layer.set_guarded(VERIFIER, verifier, goal.completion_verifier, |old, new| {
            Effect::NeedsTrust.only_if(new < old)
        });
        layer.set("goal.maxRejections", &mut rules.max_rejections, goal.max_rejections);
    }
    rules
}

pub(super) fn context(sources: &Sources<'_>) -> Context {
    let mut context = Context::default();
    for layer in [&sources.user, &sources.project] {
        let microcompact = layer.values.agents.defaults.microcompact;
        layer.set("agents.defaults.microcompact", &mut context.microcompact, microcompact);
    }
    let (layer, set) = (&sources.variables, &sources.variables.values);
    layer.set("MAX_CONTEXT_TOKENS", &mut context.max_tokens, set.max_context_tokens.map(Some));
    layer.set("RESERVE_TOKENS", &mut context.reserve_tokens, set.reserve_tokens);
    layer.set("CONTEXT_STRATEGY", &mut context.strategy, set.context_strategy);
    layer.set("COMPACTION_MEMORY", &mut context.compaction_memory, set.compaction_memory);
    context
}
