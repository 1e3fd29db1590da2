//! Matches a pattern against text as the model sees it, and lists the lines within a budget.

use std::collections::VecDeque;
use std::fmt::Write;

use deepcode_privacy::Masker;
use grep_matcher::Matcher;
use grep_regex::{ErrorKind, RegexMatcher, RegexMatcherBuilder};
use serde_json::{Value, json};

use super::text::{Line, Shown};
use super::{MOST_FOR_PROGRAMS, MOST_OUTPUT_BYTES};
use crate::ToolError;

pub(super) const MOST_MATCHES: usize = 200;
const MOST_CONTEXT_LINES: usize = 50;
const LINE_WIDTH: usize = 400;
const MOST_COMPILED_BYTES: usize = 10 << 20;

/// A regular expression, for both forms of a file's text.
pub(super) struct Pattern {
    /// With secrets in place of their placeholders.
    pub(super) in_bytes: RegexMatcher,
    in_shown: RegexMatcher,
}

impl Pattern {
    pub(super) fn new(
        written: &str,
        ignore_case: bool,
        masker: &Masker,
    ) -> Result<Self, ToolError> {
        let mut builder = RegexMatcherBuilder::new();
        builder.case_insensitive(ignore_case).multi_line(true).size_limit(MOST_COMPILED_BYTES);
        // In this order `$` matches before `\r\n`, while lines still end at any `\n`.
        builder.crlf(true).line_terminator(Some(b'\n'));
        let in_shown = builder.build(written).map_err(|error| {
            ToolError(match error.kind() {
                ErrorKind::NotAllowed(_) => {
                    "A pattern cannot span lines. Match one, and use context_lines.".into()
                }
                _ => format!(
                    "The pattern is not a valid regular expression: {error}\nTo match one of \
                     `\\.+*?()|[]{{}}^$` itself, put a backslash before it."
                ),
            })
        })?;
        // Part of a placeholder is no fault here: it matches only where a file really holds it.
        let secrets = masker.restore(written).map(|restored| restored.secrets).unwrap_or_default();
        let restored = secrets.iter().fold(written.to_owned(), |pattern, (secret, value)| {
            pattern.replace(&secret.placeholder, &regex::escape(value))
        });
        // This error would quote a secret.
        let unusable =
            |_| ToolError("Put a placeholder only where plain text may stand in a pattern.".into());
        let in_bytes = if secrets.is_empty() {
            in_shown.clone()
        } else {
            builder.build(&restored).map_err(unusable)?
        };
        Ok(Self { in_bytes, in_shown })
    }

    /// Where a line matches. A match inside a secret is none, and neither is one that holds only
    /// of the placeholder.
    fn find(&self, shown: &Shown, line: Line) -> Option<usize> {
        let mut start = None;
        let search = self.in_shown.find_iter(line.text.as_bytes(), |found| {
            let found = line.start + found.start()..line.start + found.end();
            start = shown.bytes_of(&found).map(|_| found.start);
            start.is_none()
        });
        let start = search.ok().and(start)?;
        let bytes = shown.bytes_of(&(line.start..line.start + line.text.len()))?;
        self.in_bytes.is_match(&shown.bytes[bytes]).ok()?.then_some(start)
    }
}

/// Matching lines in ripgrep's format.
pub(super) struct Listing<'a> {
    pattern: &'a Pattern,
    context_lines: usize,
    pub(super) text: String,
    /// For a program: the matches as data, in place of `text`.
    pub(super) data: Option<Vec<Value>>,
    pub(super) matches: usize,
    pub(super) files: usize,
    /// The first match that found no room.
    pub(super) left_off: Option<String>,
}

impl<'a> Listing<'a> {
    pub(super) fn new(pattern: &'a Pattern, context_lines: usize) -> Self {
        let context_lines = context_lines.min(MOST_CONTEXT_LINES);
        Self {
            pattern,
            context_lines,
            text: String::new(),
            data: None,
            matches: 0,
            files: 0,
            left_off: None,
        }
    }

    pub(super) fn add(&mut self, name: &str, shown: &Shown) {
        if let Some(data) = &mut self.data {
            for line in shown.lines().filter(|&line| self.pattern.find(shown, line).is_some()) {
                if data.len() == MOST_FOR_PROGRAMS {
                    self.left_off = Some(format!("{name}:{}", line.number));
                    return;
                }
                data.push(json!({"path": name, "line": line.number, "text": line.text}));
            }
            return;
        }
        let mut before = VecDeque::new();
        let (mut last_match, mut last_listed) = (None, None);
        for line in shown.lines() {
            let found = self.pattern.find(shown, line);
            if found.is_some() {
                if self.matches == MOST_MATCHES || self.text.len() >= MOST_OUTPUT_BYTES {
                    self.left_off = Some(format!("{name}:{}", line.number));
                    return;
                }
                self.matches += 1;
                self.files += usize::from(last_match.is_none());
                last_match = Some(line.number);
            }
            before.push_back((line, found));
            if last_match.is_some_and(|number| line.number <= number + self.context_lines) {
                for (line, found) in before.drain(..) {
                    let follows = last_listed.replace(line.number) == Some(line.number - 1);
                    if !follows && self.context_lines > 0 && !self.text.is_empty() {
                        self.text += "--\n";
                    }
                    let mark = if found.is_some() { ':' } else { '-' };
                    let text = shown.clip(line, found.unwrap_or(line.start), LINE_WIDTH);
                    let _ = writeln!(self.text, "{name}{mark}{}{mark}{text}", line.number);
                }
            } else if before.len() > self.context_lines {
                before.pop_front();
            }
        }
    }
}
