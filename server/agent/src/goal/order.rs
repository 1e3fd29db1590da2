//! Reads what the user writes after `/goal`.

use super::Budget;

const BUDGET_HELP: &str = "Write any of `500k tokens`, `$2` and `30m`, or `none`.";

#[derive(Debug, PartialEq)]
pub(crate) enum Order {
    /// It sets the model to work.
    Pursue(Pursue),
    /// It is answered without the model.
    Manage(Manage),
}

#[derive(Debug, PartialEq)]
pub(crate) struct Pursue {
    /// `None` goes on with the session's goal.
    pub text: Option<String>,
    pub(super) terms: Terms,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Manage {
    /// With no terms, this only shows the goal.
    Amend(Terms),
    DropBudget,
    DropCheck(usize),
    Pause,
    Clear,
}

/// What the user adds to a goal.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Terms {
    pub checks: Vec<String>,
    pub budget: Budget,
}

impl Order {
    pub(crate) fn parse(argument: &str) -> Result<Self, String> {
        let (mut terms, mut text) = (Terms::default(), Vec::new());
        // Only at the start of a line, since `cargo fmt --check` is a fine part of a goal or a check.
        for line in argument.lines() {
            match first_word(line) {
                ("--check", "") => return Err("Write a command after --check.".into()),
                ("--check", command) => terms.checks.push(command.into()),
                ("--budget", limits) => terms.budget = budget(limits)?.or(terms.budget),
                _ => text.push(line),
            }
        }
        let text = text.join("\n").trim().to_owned();
        let (verb, rest) = first_word(&text);
        Ok(Self::Manage(match (verb.to_lowercase().as_str(), rest) {
            ("" | "status", "") => Manage::Amend(terms),
            ("pause", "") => Manage::Pause,
            ("clear", "") => Manage::Clear,
            ("budget", "none") => Manage::DropBudget,
            // A goal may begin with this word too.
            ("budget", limits) if !limits.starts_with(char::is_alphabetic) => {
                Manage::Amend(Terms { budget: budget(limits)?, ..terms })
            }
            ("drop-check", number) => Manage::DropCheck(
                number.parse().map_err(|_| "Write the check's number after drop-check.")?,
            ),
            ("resume", "") => return Ok(Self::Pursue(Pursue { text: None, terms })),
            _ => return Ok(Self::Pursue(Pursue { text: Some(text), terms })),
        }))
    }
}

fn budget(limits: &str) -> Result<Budget, String> {
    Budget::parse(limits).map_err(|cause| format!("That is no budget. {cause}. {BUDGET_HELP}"))
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_words_and_the_starts_of_lines_are_orders() {
        let start = |text: &str, checks: &[&str]| {
            let checks = checks.iter().map(ToString::to_string).collect();
            let terms = Terms { checks, ..Terms::default() };
            Order::Pursue(Pursue { text: Some(text.into()), terms })
        };
        for (argument, order) in [
            ("Pause", Order::Manage(Manage::Pause)),
            ("pause uploads when offline", start("pause uploads when offline", &[])),
            ("make fmt --check pass", start("make fmt --check pass", &[])),
            ("Tidy\r\n--check cargo fmt --check\r\nup", start("Tidy\nup", &["cargo fmt --check"])),
        ] {
            assert_eq!(Order::parse(argument), Ok(order), "{argument}");
        }
        for argument in ["budget", "budget 5", "Go\n--check", "Go\n--budget 5", "drop-check a"] {
            assert!(Order::parse(argument).is_err(), "{argument}");
        }
    }
}
