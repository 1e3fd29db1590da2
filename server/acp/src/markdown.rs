//! Clients draw all text as Markdown, and much of ours is plain.

/// A block that shows `text` as it is, whatever it holds.
pub(crate) fn fenced(text: &str) -> String {
    deepcode_text::code_block("", text.trim_end())
}

/// One line as prose, and several as a block, which keeps their layout.
pub(crate) fn plain(text: &str) -> String {
    if text.trim_end().contains('\n') {
        return fenced(text);
    }
    // Our messages put commands between backticks, where a backslash would show.
    let is_balanced = text.matches('`').count().is_multiple_of(2) && !text.contains("``");
    let (mut escaped, mut is_code) = (String::new(), false);
    for char in text.trim_end().chars() {
        if char == '`' && is_balanced {
            is_code = !is_code;
        } else if !is_code && r"\`*_[<&~#".contains(char) {
            escaped.push('\\');
        }
        escaped.push(char);
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        for (text, expected) in [
            ("Run `a_b *`.", "Run `a_b *`."),
            ("__init__.py ![x](y) <b>", r"\_\_init\_\_.py !\[x](y) \<b>"),
            ("one ` tick [", r"one \` tick \["),
            ("two\nlines\n", "```\ntwo\nlines\n```"),
            ("a\n```\nb", "````\na\n```\nb\n````"),
        ] {
            assert_eq!(plain(text), expected);
        }
    }
}
