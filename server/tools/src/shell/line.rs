//! The text of a shell line: putting secrets into it, and finding the paths that it names.

use std::path::Path;

use deepcode_privacy::Masker;

use crate::ToolError;

/// After one of these, plain quotes no longer tell how the shell reads the text.
const HARD_TO_FOLLOW: [&str; 6] = ["<<", "`", "$(", "${", "$'", "$["];

/// Swaps each placeholder for its secret, quoted so that the shell takes none of it for syntax.
pub(crate) fn with_secrets(line: &str, masker: &Masker) -> Result<String, ToolError> {
    let secrets = masker.restore(line)?.secrets;
    let mut places: Vec<_> = secrets
        .iter()
        .flat_map(|(finding, value)| {
            line.match_indices(&finding.placeholder).map(move |place| (place, value))
        })
        .collect();
    places.sort();
    let (mut restored, mut copied) = (String::new(), 0);
    for ((start, placeholder), value) in places {
        let quoted = quote(value, &line[..start]).ok_or_else(|| {
            ToolError(format!(
                "The value of {placeholder} holds shell syntax and cannot be quoted safely there. \
                 Start the command with V='{placeholder}'; and use \"$V\"."
            ))
        })?;
        restored.extend([&line[copied..start], &quoted]);
        copied = start + placeholder.len();
    }
    Ok(restored + &line[copied..])
}

/// The same for a line of input. Nobody knows how its reader quotes, so a secret that a shell would
/// take apart goes in only as the answer to a prompt.
pub(crate) fn input_with_secrets(line: &str, masker: &Masker) -> Result<String, ToolError> {
    let restored = masker.restore(line)?;
    match restored
        .secrets
        .iter()
        .find(|(it, value)| !is_plain(value) && it.placeholder != line.trim())
    {
        Some((secret, _)) => Err(ToolError(format!(
            "The value of {} holds spaces or shell syntax, so it can only be typed as a line of its own.",
            secret.placeholder
        ))),
        None => Ok(restored.text),
    }
}

fn is_plain(value: &str) -> bool {
    value.chars().all(|c| c.is_ascii_alphanumeric() || "_-+/=.:@%".contains(c))
}

/// `value` as it must be written after `before`.
fn quote(value: &str, before: &str) -> Option<String> {
    if is_plain(value) {
        return Some(value.to_owned());
    }
    if before.ends_with(['\\', '$']) || HARD_TO_FOLLOW.iter().any(|syntax| before.contains(syntax))
    {
        return None;
    }
    let open = ["", "'", "\""]
        .into_iter()
        .find(|quote| shlex::split(&format!("{before}{quote}")).is_some())?;
    Some(format!("{open}{}{open}", shlex::try_quote(value).ok()?))
}

/// The words that look like absolute paths. A guess, so it must never decide what is allowed.
pub(crate) fn absolute_paths(line: &str) -> impl Iterator<Item = &Path> {
    line.split(|c: char| c.is_whitespace() || "'\"`;|&<>()=".contains(c))
        .map(Path::new)
        .filter(|path| path.is_absolute())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shell_reads_a_quoted_value_as_text() {
        let value = r#"a'b"c $(echo d) `e`;\f!*"#;
        for (before, after) in [("printf %s ", ""), ("printf %s '", "'"), ("printf %s \"", "\"")] {
            let line = format!("{before}{}{after}", quote(value, before).unwrap());
            let output = std::process::Command::new("sh").args(["-c", &line]).output().unwrap();
            assert_eq!(String::from_utf8_lossy(&output.stdout), value, "{line}");
        }
    }

    #[test]
    fn only_a_plain_value_goes_where_quoting_is_unclear() {
        for before in ["cat <<EOF\n", "echo \"$(echo ", "echo \\", "echo $'"] {
            assert_eq!(quote("a b", before), None, "{before}");
            assert_eq!(quote("a-b", before).as_deref(), Some("a-b"));
        }
    }
}
