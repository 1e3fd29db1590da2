//! The environment that a command starts with.

use std::ffi::OsStr;

use deepcode_config::Config;

/// Nobody is there to page, edit or type a password.
const UNATTENDED: [(&str, &str); 10] = [
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("MANPAGER", "cat"),
    ("EDITOR", "true"),
    ("VISUAL", "true"),
    ("GIT_EDITOR", "true"),
    ("GIT_SEQUENCE_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("TERM", "dumb"),
    ("NO_COLOR", "1"),
];

const CREDENTIAL_WORDS: [&str; 6] = ["KEY", "TOKEN", "SECRET", "PASSWORD", "CREDENTIAL", "AUTH"];

pub(crate) fn for_command(config: &Config) -> impl Iterator<Item = (&OsStr, &OsStr)> {
    let is_withheld = move |name: &str| {
        let upper = name.to_uppercase();
        config.security.scrub_env && CREDENTIAL_WORDS.iter().any(|word| upper.contains(word))
            || !config.security.full_env && holds_model_key(name, config)
    };
    let inherited =
        config.environment.iter().filter(move |(name, _)| !is_withheld(&name.to_string_lossy()));
    inherited.chain(UNATTENDED.iter().map(|(name, value)| (name.as_ref(), value.as_ref())))
}

fn holds_model_key(name: &str, config: &Config) -> bool {
    config.key_variables().any(|variable| variable.eq_ignore_ascii_case(name))
        || deepcode_model::key_variables().any(|variable| variable == name)
}
