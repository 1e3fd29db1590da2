//! What the model is told: the system prompt, and the user's messages with their attachments.

mod complete;
mod compose;
mod parse;

use std::env::consts::OS;

use deepcode_config::Config;
use deepcode_privacy::PLACEHOLDER_PROMPT;
use deepcode_protocol::Attachment;
use deepcode_session::Memory;

pub(crate) use self::parse::SHORTCUTS;
use self::parse::{Input, Reference};
use crate::commands::{self, Command};
use crate::goal::{Order, Pursue, Terms};
use crate::planning::Phase;
use crate::setup::presets::Preset;
use crate::{Error, Result};

/// Text and attachments together. It is several times what the largest windows hold.
pub const MAX_PROMPT_BYTES: usize = 16 << 20;

const MAX_INDEX_BYTES: usize = 8 << 10;

/// Stays the same for a whole session, so that providers can cache it.
pub(crate) fn system(config: &Config, preset: Option<&Preset>) -> String {
    let usual = include_str!("system.md");
    let habits = match preset.filter(|preset| !preset.prompt.is_empty()) {
        Some(preset) if preset.replaces_prompt => format!("{}\n", preset.prompt),
        Some(preset) => format!("{usual}\n{}\n", preset.prompt),
        None => usual.into(),
    };
    let (root, os) = (config.project_root.display(), OS);
    let mut system =
        format!("{habits}\n{PLACEHOLDER_PROMPT}\n\nThe project is at {root}, on {os}.");
    let memory = Memory::of(config);
    let index = memory.index();
    if !index.trim().is_empty() {
        // Whole lines only, since a cut inside one could show part of a secret.
        let mut length = 0;
        let lines = index.split_inclusive('\n').take_while(|line| {
            length += line.len();
            length <= MAX_INDEX_BYTES
        });
        system += &format!(
            "\n\nYour notes from earlier sessions are in {}. Read one when it bears on the task. \
             MEMORY.md there begins:\n{}",
            memory.folder().display(),
            lines.collect::<String>()
        );
    }
    system
}

/// Something that the user sent, understood.
pub(crate) struct Prompt {
    pub text: String,
    pub work: Work,
}

pub(crate) enum Work {
    Command(&'static Command, String),
    Message(Additions),
}

/// What goes to the model along with a message's text.
#[derive(Default)]
pub(crate) struct Additions {
    references: Vec<Reference>,
    attachments: Vec<Attachment>,
    /// Set by `/plan`. It changes the policy, so the message needs a turn of its own.
    pub phase: Option<Phase>,
    /// The goal that it sets or resumes.
    pub goal: Option<Pursue>,
}

impl Prompt {
    /// Mistakes are refused here, while the client still has the text to correct.
    /// `terms` are those of a goal, where the front end has flags for them.
    pub(crate) fn new(
        text: String,
        attachments: Vec<Attachment>,
        terms: Option<&Terms>,
    ) -> Result<Self> {
        let attached = attachments.iter().map(|attachment| match attachment {
            Attachment::Text { text, .. } | Attachment::Image { data: text } => text.len(),
            _ => 0,
        });
        if text.len() + attached.sum::<usize>() > MAX_PROMPT_BYTES {
            let limit = MAX_PROMPT_BYTES >> 20;
            return Err(Error::invalid(format!(
                "The prompt is over {limit} MB. Save the text as a file and name it instead."
            )));
        }
        if text.trim().is_empty() && attachments.is_empty() {
            return Err(Error::invalid("The prompt is empty. Say what you want done."));
        }
        let work = match parse::parse(&text).map_err(Error::invalid)? {
            Input::Command { name, argument }
                if name.eq_ignore_ascii_case(commands::SKILLS.name) && !argument.is_empty() =>
            {
                let references = parse::skill_and_task(&argument).map_err(Error::invalid)?;
                Work::Message(Additions { references, attachments, ..Additions::default() })
            }
            Input::Command { name, argument }
                if name.eq_ignore_ascii_case(commands::PLAN.name)
                    && commands::plan_phase(&argument).is_some() =>
            {
                let references = parse::references(&argument).map_err(Error::invalid)?;
                let phase = commands::plan_phase(&argument);
                Work::Message(Additions { references, attachments, phase, goal: None })
            }
            Input::Command { name, argument } if name.eq_ignore_ascii_case(commands::GOAL.name) => {
                let order = match terms {
                    Some(terms) => Order::with_terms(&argument, terms.clone()),
                    None => Order::parse(&argument),
                };
                match order.map_err(Error::invalid)? {
                    Order::Manage(_) => Work::Command(&commands::GOAL, argument),
                    Order::Pursue(order) => {
                        let references =
                            parse::references(order.text.as_deref().unwrap_or_default());
                        let references = references.map_err(Error::invalid)?;
                        Work::Message(Additions {
                            references,
                            attachments,
                            goal: Some(order),
                            phase: None,
                        })
                    }
                }
            }
            Input::Command { name, argument } => Work::Command(commands::find(&name)?, argument),
            Input::Message(references) => {
                Work::Message(Additions { references, attachments, ..Additions::default() })
            }
        };
        Ok(Self { text, work })
    }

    /// A message in which nothing is a command or a shortcut.
    pub(crate) fn words(text: String) -> Self {
        Self { text, work: Work::Message(Additions::default()) }
    }

    pub(crate) fn phase(&self) -> Option<Phase> {
        match &self.work {
            Work::Message(additions) => additions.phase,
            Work::Command(..) => None,
        }
    }

    /// Whether a turn that is under way can take it.
    pub(crate) fn can_join(&self) -> bool {
        matches!(self.work, Work::Message(Additions { phase: None, .. }))
    }
}
