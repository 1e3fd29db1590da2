//! The rules of `security.permissions` and the session's grants, and which of them wins.

use std::borrow::Cow;

use deepcode_config::Permission;

use crate::action::ACCESS_PREFIX;
use crate::wildcard::Wildcard;
use crate::{Decision, Grant, Grants, Verdict, tool_names};

#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub(crate) tool_name: String,
    tool: Wildcard,
    /// As written.
    pub(crate) text: String,
    pub(crate) pattern: Wildcard,
    pub(crate) permission: Permission,
    /// The rule with its file and line; `None` for a session's grant.
    saved: Option<String>,
}

impl Rule {
    /// What a saved rule means, also in the spellings that people bring from other agents.
    pub(crate) fn readings(rule: &deepcode_config::Rule) -> Vec<Self> {
        // `Bash(git push:*)` holds its pattern.
        let joined = rule.tool.strip_suffix(')').and_then(|it| it.split_once('('));
        let joined =
            joined.filter(|(tool, _)| !tool.starts_with(ACCESS_PREFIX) && rule.pattern == "*");
        let (tool, pattern) = joined.unwrap_or((&rule.tool, &rule.pattern));
        // `test:*` is also a plain wildcard, and an `allow` must not reach further than was meant.
        let may_widen = joined.is_some() || rule.permission != Permission::Allow;
        let other = foreign_pattern(pattern).filter(|_| may_widen);
        let mut rules = Vec::new();
        for tool in tool_names::readings(tool) {
            let read = |text| Self::of(&tool, text, rule.permission, Some(rule.to_string()));
            rules.extend([pattern].into_iter().chain(other.as_deref()).map(read));
        }
        rules
    }

    pub(crate) fn granted(Grant { tool, pattern }: &Grant) -> Self {
        Self::of(tool, pattern, Permission::Allow, None)
    }

    fn of(tool: &str, text: &str, permission: Permission, saved: Option<String>) -> Self {
        Self {
            tool_name: tool.to_owned(),
            tool: Wildcard::new(&tool.to_lowercase()),
            text: text.to_owned(),
            pattern: Wildcard::new(text.trim()),
            permission,
            saved,
        }
    }

    pub(crate) fn is_for(&self, tool: &str) -> bool {
        if tool.starts_with(ACCESS_PREFIX) {
            self.tool_name == tool
        } else {
            self.tool.matches(tool)
        }
    }

    pub(crate) fn is_grant(&self) -> bool {
        self.saved.is_none()
    }

    pub(crate) fn allows(&self) -> bool {
        self.permission == Permission::Allow
    }

    pub(crate) fn denies(&self) -> bool {
        self.permission == Permission::Deny
    }

    /// Of the rules that match, the greatest wins: any `deny`, then the most specific. On a tie,
    /// what the user said in this session comes first, then `ask`.
    pub(crate) fn rank(&self) -> impl Ord + use<> {
        (
            self.denies(),
            self.pattern.specificity(),
            self.is_grant(),
            self.tool.specificity(),
            self.permission,
        )
    }

    pub(crate) fn verdict(&self, subject: &str) -> Verdict {
        let (decision, reason) = match self.permission {
            Permission::Allow => (Decision::Allow, format!("`{subject}` is allowed.")),
            Permission::Ask => (Decision::Ask, format!("A rule asks before `{subject}`.")),
            Permission::Deny => (Decision::Deny, format!("A rule denies `{subject}`.")),
        };
        Verdict::new(decision, reason, self.source())
    }

    pub(crate) fn source(&self) -> String {
        self.saved.clone().unwrap_or_else(|| format!("granted in this session: {}", self.text))
    }
}

/// Our spelling of `git push:*`, `domain:example.com` and `//etc/hosts`.
fn foreign_pattern(pattern: &str) -> Option<String> {
    let command = pattern.strip_suffix(":*").map(|start| format!("{start} *"));
    let path = pattern.strip_prefix('/').filter(|rest| rest.starts_with('/'));
    pattern.strip_prefix("domain:").or(path).map(String::from).or(command)
}

/// The rules and grants for one tool.
pub(crate) struct Rules<'a>(Vec<Cow<'a, Rule>>);

impl<'a> Rules<'a> {
    pub(crate) fn for_tool(tool: &str, rules: &'a [Rule], grants: &Grants) -> Self {
        let granted =
            grants.as_slice().iter().filter(|grant| grant.tool == tool).map(Rule::granted);
        Self(
            rules
                .iter()
                .filter(|rule| rule.is_for(tool))
                .map(Cow::Borrowed)
                .chain(granted.map(Cow::Owned))
                .collect(),
        )
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The winner among the rules that pass the test.
    pub(crate) fn best(&self, matches: impl Fn(&Rule) -> bool) -> Option<&Rule> {
        self.0.iter().map(Cow::as_ref).filter(|rule| matches(rule)).max_by_key(|rule| rule.rank())
    }
}
