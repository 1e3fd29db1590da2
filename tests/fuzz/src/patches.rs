//! The input is a file, a `§` and a patch. It is also read as a diff of a whole file.

use bstr::ByteSlice;

use crate::files::patch::{Operation, parse, splices};
use crate::files::text::{Shown, splice};

pub(crate) fn check(input: &[u8]) {
    if let Some((file, patch)) = input.split_once_str("§") {
        let _ = apply(file, &patch.to_str_lossy());
    }
    check_diff(&input.to_str_lossy().replace(['\r', '\u{feff}'], ""));
}

/// A patch that was made from a change gives that change or is refused, and never gives another.
/// Lines that start with `+`, `-` or a space go in the patch. Any other parts two hunks.
fn check_diff(diff: &str) {
    let (mut old, mut new, mut body) = (String::new(), String::new(), String::new());
    let lines: Vec<_> = diff.lines().collect();
    let is_marked = |line: &str| line.starts_with(['+', '-', ' ']);
    for run in lines.chunk_by(|line, next| is_marked(line) == is_marked(next)) {
        if is_marked(run[0]) {
            // Nothing says where such a hunk goes.
            if run.iter().all(|line| line.starts_with('+')) {
                continue;
            }
            body += &format!("@@\n{}\n", run.join("\n"));
        }
        for line in run {
            let text = if is_marked(line) { &line[1..] } else { line };
            for (side, lacks) in [(&mut old, '+'), (&mut new, '-')] {
                if !line.starts_with(lacks) {
                    side.extend([text, "\n"]);
                }
            }
        }
    }
    let patch = format!("*** Begin Patch\n*** Update File: f\n{body}*** End Patch");
    for file in [old.clone(), format!("\u{feff}{}", old.replace('\n', "\r\n"))] {
        if let Some(patched) = apply(file.as_bytes(), &patch) {
            assert_eq!(Shown::normal(&String::from_utf8(patched).unwrap()), new, "{patch}");
        }
    }
}

fn apply(file: &[u8], patch: &str) -> Option<Vec<u8>> {
    let mut file = file.to_vec();
    for operation in parse(patch).ok()? {
        match operation {
            Operation::Update { hunks, .. } => {
                file = splice(&file, &splices(&Shown::new(&file, &[]), &hunks).ok()?).ok()?;
            }
            Operation::Add { content, .. } => file = content.into(),
            Operation::Delete { .. } => file.clear(),
        }
    }
    Some(file)
}
