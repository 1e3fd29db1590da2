//! Reads the patch envelope.

use super::{Hunk, Mark, Operation};

const BEGIN: &str = "*** Begin Patch";
const END: &str = "*** End Patch";
const ADD: &str = "*** Add File:";
const DELETE: &str = "*** Delete File:";
const UPDATE: &str = "*** Update File:";
const MOVE: &str = "*** Move to:";
const END_OF_FILE: &str = "*** End of File";

/// A line of the patch, after its number.
type Line<'a> = (usize, &'a str);

pub(crate) fn parse(patch: &str) -> Result<Vec<Operation<'_>>, String> {
    let lines: Vec<Line> = (1..).zip(patch.lines()).collect();
    let mut rest = without_blank_start(inside_envelope(&lines)?);
    let mut operations = Vec::new();
    while let [header, after @ ..] = rest {
        let has_hunks = path_after(UPDATE, header.1).is_some();
        let is_next = |line| is_header(line) && !(has_hunks && is_kept(line));
        let length = after.iter().position(is_next).unwrap_or(after.len());
        operations.push(operation(*header, &after[..length])?);
        rest = &after[length..];
    }
    if operations.is_empty() {
        return Err(format!(
            "The patch is empty. Start each file with `{ADD}`, `{UPDATE}` or `{DELETE}`."
        ));
    }
    Ok(operations)
}

fn inside_envelope<'l, 'a>(lines: &'l [Line<'a>]) -> Result<&'l [Line<'a>], String> {
    let mut lines = without_blank_start(without_blank_end(lines));
    // Models that learnt the format as a shell command wrap it in a here-document.
    if let [(_, first), inside @ .., _] = lines
        && (first.contains("<<") || first.starts_with("```"))
        && inside.last().is_some_and(|(_, line)| line.trim() == END)
    {
        lines = inside;
    }
    match lines {
        [(_, first), inside @ .., (_, last)] if first.trim() == BEGIN && last.trim() == END => {
            Ok(inside)
        }
        [(_, first), ..] if first.trim() == BEGIN => Err(format!(
            "The patch must end with `{END}`. If it was cut short, send it in smaller parts."
        )),
        _ => Err(format!(
            "The patch must start with `{BEGIN}`, then `{UPDATE} PATH`. It is not a unified diff."
        )),
    }
}

fn without_blank_start<'l, 'a>(lines: &'l [Line<'a>]) -> &'l [Line<'a>] {
    &lines[lines.iter().position(has_text).unwrap_or(lines.len())..]
}

fn without_blank_end<'l, 'a>(lines: &'l [Line<'a>]) -> &'l [Line<'a>] {
    &lines[..lines.iter().rposition(has_text).map_or(0, |last| last + 1)]
}

fn has_text((_, line): &Line) -> bool {
    !line.trim().is_empty()
}

/// Empty lines after a hunk only space the patch out, but one space is a line to keep.
fn without_empty_end<'l, 'a>(lines: &'l [Line<'a>]) -> &'l [Line<'a>] {
    &lines[..lines.iter().rposition(|(_, line)| !line.is_empty()).map_or(0, |last| last + 1)]
}

fn is_header((_, line): &Line) -> bool {
    [ADD, DELETE, UPDATE].iter().any(|marker| path_after(marker, line).is_some())
}

/// In an update, such a line is the file's own, even where the file quotes this format.
fn is_kept((_, line): &Line) -> bool {
    line.starts_with(' ')
}

fn path_after<'a>(marker: &str, line: &'a str) -> Option<&'a str> {
    Some(line.trim().strip_prefix(marker)?.trim()).filter(|path| !path.is_empty())
}

fn operation<'a>(header: Line<'a>, body: &[Line<'a>]) -> Result<Operation<'a>, String> {
    if let Some(path) = path_after(ADD, header.1) {
        let body = without_blank_end(body);
        let line = |line: &Line| match line.1.strip_prefix('+') {
            None if !line.1.is_empty() => {
                Err(fault(*line, "every line of an added file starts with `+`"))
            }
            text => Ok(format!("{}\n", text.unwrap_or_default())),
        };
        Ok(Operation::Add { path, content: body.iter().map(line).collect::<Result<_, _>>()? })
    } else if let Some(path) = path_after(DELETE, header.1) {
        match body.iter().find(|line| has_text(line)) {
            Some(line) => Err(fault(*line, "no lines follow the header of a deleted file")),
            None => Ok(Operation::Delete { path }),
        }
    } else if let Some(path) = path_after(UPDATE, header.1) {
        let move_to = body.first().filter(|it| !is_kept(it)).and_then(|it| path_after(MOVE, it.1));
        let hunks = hunks(&body[usize::from(move_to.is_some())..])?;
        if move_to.is_none()
            && hunks.iter().flat_map(|hunk| &hunk.lines).all(|(mark, _)| *mark == Mark::Keep)
        {
            return Err(fault(header, "an update needs a line that starts with `-` or `+`"));
        }
        Ok(Operation::Update { path, move_to, hunks })
    } else {
        Err(fault(
            header,
            &format!("a file starts with `{ADD} PATH`, `{UPDATE} PATH` or `{DELETE} PATH`"),
        ))
    }
}

fn hunks<'a>(body: &[Line<'a>]) -> Result<Vec<Hunk<'a>>, String> {
    let opens = |line: &Line| line.1.starts_with("@@");
    let parts = body.chunk_by(|line, next| opens(line) || !opens(next)).map(without_empty_end);
    let mut hunks = Vec::new();
    for part in parts.filter(|part| !part.is_empty()) {
        let (openers, mut lines) =
            part.split_at(part.iter().take_while(|line| opens(line)).count());
        let mut hunk = Hunk::default();
        if let [before @ .., (_, last)] = lines
            && last.trim_end() == END_OF_FILE
        {
            (lines, hunk.at_end_of_file) = (before, true);
        }
        for line in lines {
            let mark = match line.1.chars().next() {
                None | Some(' ') => Mark::Keep,
                Some('-') => Mark::Remove,
                Some('+') => Mark::Add,
                _ => {
                    return Err(fault(
                        *line,
                        "every line of a hunk starts with a space, `-` or `+`",
                    ));
                }
            };
            hunk.lines.push((mark, line.1.get(1..).unwrap_or_default()));
        }
        for opener in openers {
            let mut anchor = opener.1[2..].trim();
            if let Some(label) = after_line_numbers(anchor) {
                if hunk.old_lines().is_empty() {
                    return Err(fault(
                        *opener,
                        "line numbers do not place a hunk; give it lines to keep",
                    ));
                }
                anchor = label;
            }
            let anchor = anchor.trim_end_matches("@@").trim();
            hunk.anchors.extend(Some(anchor).filter(|anchor| !anchor.is_empty()));
        }
        if !hunk.lines.is_empty() {
            hunks.push(hunk);
        }
    }
    Ok(hunks)
}

/// What follows `-1,2 +1,3 @@`, which models bring along from unified diffs.
fn after_line_numbers(anchor: &str) -> Option<&str> {
    let (numbers, label) = anchor.strip_prefix('-')?.split_once("@@")?;
    numbers.chars().all(|c| c.is_ascii_digit() || " ,+".contains(c)).then_some(label)
}

fn fault((number, line): Line, rule: &str) -> String {
    // The line is not quoted whole: it may be huge.
    let start = &line[..line.floor_char_boundary(60)];
    format!("Line {number} of the patch, which starts `{start}`, is wrong: {rule}.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_operation_is_read_in_every_wrapping() {
        let patch = "*** Begin Patch\n*** Add File: a b.txt\n+one\n\n+two\n\n*** Update File: old.rs\n\
                     *** Move to: new.rs\n@@ impl A\n@@ fn b\n-x\n\n+y\n*** End of File\n\n\
                     *** Delete File: junk \n*** End Patch";
        let lines = vec![(Mark::Remove, "x"), (Mark::Keep, ""), (Mark::Add, "y")];
        let hunk = Hunk { anchors: vec!["impl A", "fn b"], lines, at_end_of_file: true };
        let expected = [
            Operation::Add { path: "a b.txt", content: "one\n\ntwo\n".into() },
            Operation::Update { path: "old.rs", move_to: Some("new.rs"), hunks: vec![hunk] },
            Operation::Delete { path: "junk" },
        ];
        for patch in [
            patch.to_owned(),
            patch.replace('\n', "\r\n"),
            format!("\n  {patch}  \n\n"),
            format!("apply_patch <<'EOF'\n{patch}\nEOF\n"),
        ] {
            assert_eq!(parse(&patch).unwrap(), expected);
        }
    }

    #[test]
    fn a_fault_names_its_line_and_the_rule() {
        let cases = [
            ("", "is empty"),
            ("hello\n", "Line 2 of the patch, which starts `hello`, is wrong: a file starts with"),
            ("*** Add File: a\nplain\n", "Line 3 of the patch"),
            ("*** Update File: a\n@@\n-x\ny\n", "Line 5 of the patch"),
            ("*** Update File: a\n@@\n x\n", "an update needs"),
            ("*** Update File: a\n@@ -1,0 +1 @@\n+x\n", "line numbers do not"),
            ("*** Delete File: a\n-x\n", "no lines follow"),
        ];
        for (body, expected) in cases {
            let error = parse(&format!("{BEGIN}\n{body}{END}")).unwrap_err();
            assert!(error.contains(expected), "{body:?}: {error}");
        }
        assert!(parse("--- a\n+++ b\n").unwrap_err().contains("must start with"));
        assert!(parse("*** Begin Patch\n*** Add File: a\n+x").unwrap_err().contains("cut short"));
    }
}
