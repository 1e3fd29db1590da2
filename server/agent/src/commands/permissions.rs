//! `/permissions`: shows and changes the access preset and the session's grants.

use deepcode_config::AccessPreset;
use deepcode_protocol::Suggestion;

use super::Command;
use crate::session::Session;
use crate::turn::Turn;
use crate::{Agent, Error, Result};

pub(crate) const PRESETS: [(AccessPreset, &str); 3] = [
    (AccessPreset::ReadOnly, "Edits and commands that write are refused"),
    (AccessPreset::Ask, "Edits wait for review, and commands that write ask"),
    (AccessPreset::FullAccess, "Edits are accepted at once, and commands run with no sandbox"),
];

pub(super) const PERMISSIONS: Command = Command {
    name: "permissions",
    detail: "Show or change what the agent may do",
    options,
    run: |turn, _, argument| {
        Box::pin(async move {
            change(&turn.session, argument)?;
            turn.session.events.info(overview(turn));
            Ok(())
        })
    },
};

fn change(session: &Session, argument: &str) -> Result<()> {
    let mut state = session.state.lock();
    let usage = || {
        Error::invalid(
            "Use /permissions with read_only, ask, full_access, `revoke NUMBER` or `revoke all`.",
        )
    };
    match argument.split_whitespace().collect::<Vec<_>>()[..] {
        [] => {}
        [preset] => state.access = Some(preset.parse().map_err(|_| usage())?),
        ["revoke", "all"] => state.grants = Default::default(),
        ["revoke", number] => {
            let index = number.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
            let missing =
                || Error::invalid(format!("There is no grant {number}; /permissions lists them."));
            index.and_then(|index| state.grants.remove(index)).ok_or_else(missing)?;
        }
        _ => return Err(usage()),
    }
    Ok(())
}

fn overview(turn: &Turn) -> String {
    let (state, security) = (turn.session.state.lock(), &turn.config.security);
    let current = state.access.unwrap_or(security.preset);
    let presets = PRESETS.iter().filter(|(preset, _)| *preset == current);
    let mut lines: Vec<_> =
        presets.map(|(preset, detail)| format!("Access: {preset}. {detail}.")).collect();
    if !security.rules.is_empty() {
        lines.push("Rules:".into());
        lines.extend(security.rules.iter().map(|rule| format!("  {rule}")));
    }
    if !state.grants.as_slice().is_empty() {
        lines.push(
            "Allowed in this session (take one back with /permissions revoke NUMBER):".into(),
        );
        lines.extend(
            (1..)
                .zip(state.grants.as_slice())
                .map(|(number, grant)| format!("  {number}. {grant}")),
        );
    }
    lines.join("\n")
}

fn options(_: &Agent, session: &Session) -> Result<Vec<Suggestion>> {
    let presets = PRESETS.map(|(preset, detail)| (preset.to_string(), detail.to_owned()));
    let state = session.state.lock();
    let grants = (1..)
        .zip(state.grants.as_slice())
        .map(|(number, grant)| (format!("revoke {number}"), grant.to_string()));
    Ok(presets
        .into_iter()
        .chain(grants)
        .map(|(text, detail)| Suggestion { text, detail })
        .collect())
}
