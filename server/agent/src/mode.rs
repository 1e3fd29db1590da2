//! Access and planning as one choice, for a front end that has one picker for both.

use deepcode_config::{AccessPreset, Config};
use deepcode_protocol::SessionId;

use crate::commands::PRESETS;
use crate::{Agent, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Access(AccessPreset),
    Planning,
}

impl Mode {
    pub fn all() -> impl Iterator<Item = Self> {
        PRESETS.into_iter().map(|(preset, _)| Self::Access(preset)).chain([Self::Planning])
    }

    pub fn id(self) -> String {
        match self {
            Self::Access(preset) => preset.to_string(),
            Self::Planning => "plan".into(),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Access(AccessPreset::ReadOnly) => "Read only",
            Self::Access(AccessPreset::Ask) => "Ask",
            Self::Access(AccessPreset::FullAccess) => "Full access",
            Self::Planning => "Plan",
        }
    }

    pub fn detail(self) -> &'static str {
        let preset = PRESETS.into_iter().find(|(preset, _)| self == Self::Access(*preset));
        preset.map_or("The agent only reads until you approve its plan", |(_, detail)| detail)
    }
}

impl Agent {
    /// The front end's choice outranks the session's, and that outranks the settings.
    pub(crate) fn access(&self, of_session: Option<AccessPreset>, config: &Config) -> AccessPreset {
        self.options.access.or(of_session).unwrap_or(config.security.preset)
    }

    pub fn mode(&self, id: &SessionId) -> Result<Mode> {
        let session = self.session(id)?;
        let config = self.load_settings()?;
        let state = session.state.lock();
        let access = self.access(state.access, &config);
        Ok(if state.planning { Mode::Planning } else { Mode::Access(access) })
    }

    /// Planning keeps the access, which holds again once a plan is approved.
    pub fn set_mode(&self, id: &SessionId, mode: Mode) -> Result<()> {
        let session = self.session(id)?;
        if let Mode::Access(preset) = mode {
            session.state.lock().access = Some(preset);
        }
        session.set_planning(mode == Mode::Planning)?;
        if session.inbox.running_turn().is_some() {
            session.events.info(
                "The new mode holds from your next prompt. Stop this turn if it must hold now.",
            );
        }
        session.save()
    }
}
