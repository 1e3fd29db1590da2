//! Fits text into a sentence, a line, Markdown or a message, alike in every crate.

mod messages;

pub use messages::{replace_lone_surrogates, shorten_error};

const BRIEF_CHARS: usize = 60;

/// `1 line`, `2 lines`, `2 matches`.
pub fn count(number: usize, noun: &str) -> String {
    match number {
        1 => format!("1 {noun}"),
        _ if noun.ends_with("ch") => format!("{number} {noun}es"),
        _ => format!("{number} {noun}s"),
    }
}

/// All of its words, with one space between them.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The start of its first line. The cut may part a secret, so this is not for a model.
pub fn brief(text: &str) -> String {
    let start: String = text.lines().next().unwrap_or_default().chars().take(BRIEF_CHARS).collect();
    if start.len() < text.trim_end().len() { start + "…" } else { start }
}

/// Code within a line of Markdown, which the text inside cannot close.
pub fn code_span(text: &str) -> String {
    let (fence, pad) = (fence(text, 1), if text.contains('`') { " " } else { "" });
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// A Markdown block, which the text inside cannot close.
pub fn code_block(language: &str, text: &str) -> String {
    let fence = fence(text, 3);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end_matches(['\r', '\n']))
}

/// More backticks than `text` has in a row.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or_default();
    "`".repeat(least.max(longest + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nouns_agree_with_their_number() {
        let counts = [count(0, "file"), count(1, "match"), count(2, "match")];
        assert_eq!(counts, ["0 files", "1 match", "2 matches"]);
    }

    #[test]
    fn a_brief_says_when_it_leaves_something_out() {
        let full = "é".repeat(BRIEF_CHARS);
        assert_eq!(brief(&format!("{full}\r\n")), full);
        assert_eq!(brief(&format!("{full}é")), format!("{full}…"));
        assert_eq!(brief("one\ntwo"), "one…");
    }

    #[test]
    fn code_stays_code() {
        assert_eq!(code_span("ls *"), "`ls *`");
        assert_eq!(code_span("echo `date`"), "`` echo `date` ``");
        assert_eq!(code_block("diff", "+a\n \n"), "```diff\n+a\n \n```");
        assert_eq!(code_block("", "a\n```\nb"), "````\na\n```\nb\n````");
    }
}
