//! Tool names as people write them in presets and hooks.

/// Our tools, and what other agents call theirs that do the same.
const OTHER_NAMES: [(&str, &str); 3] =
    [("checklist", "TodoWrite"), ("ask_user", "AskUserQuestion"), ("agent", "Task")];

pub(crate) fn other_name(tool: &str) -> Option<&'static str> {
    OTHER_NAMES.iter().find(|(ours, _)| *ours == tool).map(|(_, theirs)| *theirs)
}

/// Whether a name as people write it, such as `WebFetch`, `mcp__git` or `web_*`, covers a tool.
pub(crate) fn means(written: &str, tool: &str) -> bool {
    if other_name(tool).is_some_and(|name| name.eq_ignore_ascii_case(written)) {
        return true;
    }
    let fold = |name: &str| name.replace("__", "/").replace(['_', '-'], "").to_lowercase();
    let (written, tool) = (fold(written), fold(tool));
    match written.strip_suffix('*') {
        Some(start) => tool.starts_with(start),
        None => tool == written || tool.starts_with(&format!("{written}/")),
    }
}
