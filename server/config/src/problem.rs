//! Where a setting came from, and what is wrong with it.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;

use serde::{Serialize, Serializer};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Source {
    Default,
    /// Lines count from 1.
    File {
        path: PathBuf,
        line: usize,
    },
    Variable(String),
    Keychain,
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Default => formatter.write_str("default"),
            Self::File { path, line } => write!(formatter, "{}:{line}", path.display()),
            Self::Variable(name) => write!(formatter, "${name}"),
            Self::Keychain => formatter.write_str("keychain"),
        }
    }
}

impl Serialize for Source {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Severity {
    /// Stops new turns.
    Error,
    Warning,
    /// No mistake: the value waits for the user's trust.
    Withheld,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    pub severity: Severity,
    pub source: Source,
    /// In characters, from 1.
    pub column: usize,
    /// The bytes at fault in the file's text.
    pub span: Range<usize>,
    pub message: String,
}

impl Problem {
    /// An error about a source as a whole.
    pub(crate) fn error(source: Source, message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, source, column: 1, span: 0..0, message: message.into() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { source, column, message, .. } = self;
        match source {
            Source::File { .. } => write!(formatter, "{source}:{column}: {message}"),
            _ => write!(formatter, "{source}: {message}"),
        }
    }
}

/// The settings cannot be used. Prints each error on a line of its own.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{}", self.errors().map(Problem::to_string).collect::<Vec<_>>().join("\n"))]
pub struct ConfigError {
    /// At least one error, and the warnings found on the way.
    pub problems: Vec<Problem>,
}

impl ConfigError {
    fn errors(&self) -> impl Iterator<Item = &Problem> {
        self.problems.iter().filter(|problem| problem.severity == Severity::Error)
    }
}

/// Spells out control characters, with which a project's keys could forge lines of our own.
pub(crate) fn printable(text: &str) -> String {
    let spell = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    text.chars().map(spell).collect()
}
