//! What people bring from other agents: instruction files, presets and skills.

mod files;
mod instructions;
pub(crate) mod presets;
pub(crate) mod skills;
mod sub_agent;

use std::path::PathBuf;

use deepcode_config::Config;
use deepcode_tools::agent;
use serde::{Deserialize, Serialize};

pub(crate) use self::files::Files;
use self::presets::Preset;
use self::sub_agent::SubAgent;
use crate::session::Session;
use crate::turn::Turn;
use crate::{Error, ErrorKind, Result};

/// What a session keeps of them, whatever becomes of the files.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Setup {
    pub preset: Option<Preset>,
    /// Whether the system prompt lists any.
    has_skills: bool,
    /// The instruction files of subfolders that were worked in, the latest last.
    joined: Vec<PathBuf>,
    #[serde(skip)]
    pub sub_agent: Option<SubAgent>,
}

impl Setup {
    /// Whether the model is told of this tool.
    pub(crate) fn offers(&self, tool: &str) -> bool {
        self.check(tool).is_ok() && (tool != skills::TOOL || self.has_skills)
    }

    /// Says why, if this tool may not be called.
    pub(crate) fn check(&self, tool: &str) -> std::result::Result<(), String> {
        self.sub_agent.iter().try_for_each(|it| it.check(tool))?;
        self.preset.iter().try_for_each(|it| it.check(tool))
    }
}

impl Session {
    /// The id of its preset, or of the one that its first prompt would give it.
    pub(crate) fn preset(&self, config: &Config) -> Option<String> {
        let default = config.setup.default_preset.clone().filter(|_| !self.has_begun());
        let chosen = self.state.lock().setup.preset.as_ref().map(|preset| preset.id.clone());
        chosen.or(default).filter(|id| id != presets::NONE)
    }
}

impl Turn {
    /// Settles a new session's preset, and gives its system prompt.
    pub(crate) fn set_up(&self) -> Result<String> {
        let mut setup = self.session.state.lock().setup.clone();
        let wanted =
            self.agent.options.preset.as_ref().or(self.config.setup.default_preset.as_ref());
        if let (None, None, Some(id)) = (&setup.preset, &setup.sub_agent, wanted) {
            let found = presets::find(&self.files(), id);
            setup.preset = Some(found.map_err(|it| it.of_kind(ErrorKind::Settings))?);
        }
        let catalogue =
            skills::catalogue(&self.skills).filter(|_| setup.check(skills::TOOL).is_ok());
        setup.has_skills = catalogue.is_some();
        let mut parts = vec![crate::prompt::system(&self.config, setup.preset.as_ref())];
        parts.extend(setup.sub_agent.as_ref().map(|_| sub_agent::PROMPT.into()));
        parts.extend(setup.offers(agent::NAME).then(|| presets::catalogue(&self.files())));
        parts.extend(self.first_instructions().into_iter().chain(catalogue));
        self.session.state.lock().setup = setup;
        Ok(parts.join("\n\n"))
    }

    pub(crate) fn files(&self) -> Files<'_> {
        Files { config: &self.config, policy: &self.policy }
    }

    fn warn_once(&self, text: String) {
        if self.agent.told_warnings.lock().insert(text.clone()) {
            self.session.events.warn(text);
        }
    }
}

/// A preset or a skill as its list shows it: loaded, or with the reason why it is not.
pub(crate) struct Listed<T> {
    pub id: String,
    pub loaded: std::result::Result<T, String>,
}

/// `kind` is what is looked for, and `command` lists them.
fn pick<T>(all: Vec<Listed<T>>, id: &str, kind: &str, command: &str) -> Result<T> {
    let found = all.into_iter().find(|it| it.id.eq_ignore_ascii_case(id));
    let missing = || Error::invalid(format!("There is no {kind} `{id}`; {command} lists them."));
    let unusable = |reason| Error::invalid(format!("The {kind} `{id}` cannot be used. {reason}"));
    found.ok_or_else(missing)?.loaded.map_err(unusable)
}

/// As many whole words as fit, since a cut inside one could show part of a secret.
pub(crate) fn first_words(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.into();
    }
    let ends = text.match_indices(' ').map(|(at, _)| at).take_while(|&at| at <= bytes);
    format!("{}…", &text[..ends.last().unwrap_or(0)])
}
