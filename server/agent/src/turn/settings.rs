//! Loads the settings for a turn, asks for trust in the project, and tells of mistakes once.

use deepcode_config::{Config, Severity, Trust, TrustState};
use deepcode_privacy::Sources;
use deepcode_protocol::{Choice, PermissionRequest};
use tokio_util::sync::CancellationToken;

use crate::session::{Session, unique_id};
use crate::{Agent, Result};

/// The rest would bury the answer, and `deepcode config` lists them all.
const MAX_WARNINGS: usize = 10;

impl Agent {
    /// The settings as they are now. The masker takes them too.
    pub(crate) fn load_settings(&self) -> Result<Config> {
        let config = Config::load(&self.environment, &self.root()?)?;
        let config = config.with_mcp_servers(&self.options.mcp_servers);
        self.masker.refresh(Sources::from_config(&config, &self.workspace.roots()));
        Ok(config)
    }

    pub(super) async fn settings_for_turn(
        &self,
        session: &Session,
        cancel: &CancellationToken,
    ) -> Result<Config> {
        let mut config = self.load_settings()?;
        if config.trust.state == TrustState::Undecided && !self.options.skips_trust_question {
            cancel.run_until_cancelled(ask_for_trust(session, &config.trust)).await;
            config = self.load_settings()?;
        }
        self.tell_of_mistakes(session, &config);
        self.door.learn_keychain(&config);
        Ok(config)
    }

    fn tell_of_mistakes(&self, session: &Session, config: &Config) {
        // Who has refused trust needs no reminder.
        let is_news = |severity| {
            severity != Severity::Withheld || config.trust.state == TrustState::Undecided
        };
        let mut told = self.told_warnings.lock();
        let warnings = config.warnings.iter().filter(|warning| is_news(warning.severity));
        let mut lines: Vec<_> =
            warnings.map(ToString::to_string).filter(|line| told.insert(line.clone())).collect();
        if lines.len() > MAX_WARNINGS {
            lines.truncate(MAX_WARNINGS);
            lines.push("`deepcode config` lists more.".into());
        }
        if !lines.is_empty() {
            session.events.warn(lines.join("\n"));
        }
    }
}

async fn ask_for_trust(session: &Session, trust: &Trust) {
    let requests: Vec<_> = trust.requests.iter().map(ToString::to_string).collect();
    let request = PermissionRequest {
        request_id: unique_id(),
        tool: "project settings".into(),
        title: trust.folder.display().to_string(),
        reason: format!(
            "Its files ask for more than your own settings give:\n{}",
            requests.join("\n")
        ),
        choices: [("always", "Trust until they change"), ("deny", "Do not trust")]
            .map(|(decision, label)| Choice { decision: decision.into(), label: label.into() })
            .into(),
        ..Default::default()
    };
    let saved = match session.questions.ask(request).await.decision.as_str() {
        "always" => trust.grant(),
        "deny" => trust.refuse(),
        _ => Ok(()),
    };
    if let Err(error) = saved {
        session.events.warn(format!("The project stays untrusted: {error}"));
    }
}
