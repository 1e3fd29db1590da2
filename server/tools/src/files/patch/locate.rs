//! Finds where the hunks of an update go. A patch that could go two ways goes neither.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::{Hunk, Mark};
use crate::files::text::{Line, Shown, Splice, nearest, places, plain};

/// Ways to compare lines, strictest first. A hunk is placed by the first that finds it.
const COMPARISONS: [fn(&str) -> Cow<'_, str>; 4] = [
    |line| line.into(),
    |line| line.trim_end().into(),
    |line| line.trim().into(),
    |line| line.trim().chars().map(plain).collect(),
];

/// The changes that the hunks make to a file, or what to send instead.
pub(crate) fn splices(shown: &Shown, hunks: &[Hunk]) -> Result<Vec<Splice>, String> {
    let file = File { shown, lines: shown.lines().collect(), indexes: Default::default() };
    let fault = |index: usize, cause: String| format!("Hunk {} {cause}", index + 1);

    // Each hunk goes to its earliest place after the one before.
    let mut placed: Vec<Vec<Range<usize>>> = Vec::new();
    for (index, hunk) in hunks.iter().enumerate() {
        let from = placed.last().map_or(0, |places| places[0].end);
        placed.push(file.candidates(hunk, from).map_err(|cause| fault(index, cause))?);
    }
    // That is the only way if none could go later and still leave room for the next.
    let mut limit = file.lines.len();
    for (index, candidates) in placed.iter().enumerate().rev() {
        let fitting = candidates.iter().take_while(|lines| lines.end <= limit);
        let offsets: Vec<_> = fitting.map(|lines| file.offset(lines.start)).collect();
        if offsets.len() > 1 {
            let remedy = "Add lines to keep, or name the enclosing function after `@@`.";
            let places = places(shown, &offsets);
            return Err(fault(index, format!("matches more than one place. {remedy}\n{places}")));
        }
        limit = candidates[0].start;
    }

    let mut splices = Vec::new();
    for (index, (hunk, candidates)) in hunks.iter().zip(placed).enumerate() {
        let mut at = candidates[0].start;
        file.check_indentation(hunk, at).map_err(|cause| fault(index, cause))?;
        for run in hunk.lines.chunk_by(|a, b| (a.0 == Mark::Keep) == (b.0 == Mark::Keep)) {
            let old = at..at + run.iter().filter(|(mark, _)| *mark != Mark::Add).count();
            at = old.end;
            if run[0].0 != Mark::Keep {
                let added = run
                    .iter()
                    .filter(|(mark, _)| *mark == Mark::Add)
                    .map(|(_, line)| format!("{line}\n"));
                splices.push((old, added.collect::<String>()));
            }
        }
    }
    Ok(file.in_bytes(splices))
}

struct File<'a> {
    shown: &'a Shown<'a>,
    lines: Vec<Line<'a>>,
    indexes: [OnceCell<Index<'a>>; COMPARISONS.len()],
}

impl<'a> File<'a> {
    /// The lines, at or after `from`, that a hunk could mean. There is at least one range.
    fn candidates(&self, hunk: &Hunk, from: usize) -> Result<Vec<Range<usize>>, String> {
        let old = hunk.old_lines();
        let anchors = self.anchors(hunk, from)?;
        let end = self.lines.len();
        if old.is_empty() {
            let starts = if hunk.at_end_of_file || anchors.is_empty() {
                vec![end]
            } else {
                anchors.iter().map(|anchor| from.max(anchor + 1)).collect()
            };
            return Ok(starts.into_iter().map(|start| start..start).collect());
        }
        let from = anchors.first().map_or(from, |&anchor| anchor.max(from));
        let mut is_elsewhere = false;
        for comparison in 0..COMPARISONS.len() {
            let mut starts = self.index(comparison).find(&old);
            is_elsewhere |= !starts.is_empty();
            starts.retain(|&start| {
                start >= from && (!hunk.at_end_of_file || start + old.len() == end)
            });
            // After an anchor the format means the first match, but only an exact one is trusted.
            if comparison == 0 && !anchors.is_empty() {
                starts = first_after_each(&anchors, &starts);
            }
            if !starts.is_empty() {
                return Ok(starts.into_iter().map(|start| start..start + old.len()).collect());
            }
        }
        Err(if is_elsewhere {
            "matches only in the wrong part of the file. Hunks go top to bottom without sharing \
             lines, each after its `@@` line; one before `*** End of File` ends with the file."
                .into()
        } else {
            format!("was not found. {}", nearest(self.shown, &old.join("\n")))
        })
    }

    /// The lines that a hunk's innermost `@@` could mean.
    fn anchors(&self, hunk: &Hunk, from: usize) -> Result<Vec<usize>, String> {
        let mut outer: Vec<usize> = Vec::new();
        for anchor in &hunk.anchors {
            let within = |mut lines: Vec<usize>| {
                lines.retain(|line| outer.first().is_none_or(|outer| line > outer));
                if outer.is_empty() { lines } else { first_after_each(&outer, &lines) }
            };
            let mut found = within(self.index(2).find(&[anchor]));
            if found.is_empty() {
                // Models often give only the start of a signature.
                let holds = |&line: &usize| holds_words(self.lines[line].text, anchor);
                found = within((0..self.lines.len()).filter(holds).collect());
            }
            if found.is_empty() {
                return Err(format!(
                    "has an `@@` line that was not found. {}",
                    nearest(self.shown, anchor)
                ));
            }
            outer = found;
        }
        // A second hunk in one function repeats an anchor that is already passed.
        let passed = outer.partition_point(|&line| line < from);
        Ok(outer.split_off(passed.saturating_sub(1)))
    }

    /// A loose match is no use if the added lines repeat indentation that the file does not have.
    fn check_indentation(&self, hunk: &Hunk, start: usize) -> Result<(), String> {
        fn indent(line: &str) -> Option<&str> {
            line.find(|c: char| !c.is_whitespace()).map(|width| &line[..width])
        }
        let old = hunk.old_lines();
        let pairs = old
            .iter()
            .zip(&self.lines[start..])
            .map(|(old, real)| (indent(old), indent(real.text)));
        let (right, wrong): (HashSet<_>, HashSet<_>) = pairs.partition(|(old, real)| old == real);
        let wrong: HashSet<_> = wrong.into_iter().map(|(old, _)| old).collect();
        let mut added =
            hunk.lines.iter().filter(|(mark, _)| *mark == Mark::Add).map(|(_, line)| indent(line));
        if added.any(|indent| wrong.contains(&indent) && !right.contains(&(indent, indent))) {
            return Err(format!(
                "is not indented like the file. {}",
                nearest(self.shown, &old.join("\n"))
            ));
        }
        Ok(())
    }

    /// Turns changes to whole lines into changes to bytes. A file with no final newline gains none.
    fn in_bytes(&self, changes: Vec<(Range<usize>, String)>) -> Vec<Splice> {
        let mut joined: Vec<(Range<usize>, String)> = Vec::new();
        for (lines, text) in changes {
            let range = self.offset(lines.start)..self.offset(lines.end);
            match joined.last_mut() {
                Some(last) if last.0.end == range.start => {
                    last.0.end = range.end;
                    last.1 += &text;
                }
                _ => joined.push((range, text)),
            }
        }
        let whole = &self.shown.text;
        if let Some((range, text)) = joined.last_mut()
            && range.end == whole.len()
            && !(whole.is_empty() || whole.ends_with('\n'))
        {
            if text.pop().is_none() {
                range.start = range.start.saturating_sub(1);
            } else if range.start == range.end {
                text.insert(0, '\n');
            }
        }
        let splice =
            |(range, text)| Some(Splice { places: vec![self.shown.bytes_of(&range)?], text });
        joined
            .into_iter()
            .map(|change| splice(change).expect("no placeholder spans lines"))
            .collect()
    }

    fn offset(&self, line: usize) -> usize {
        self.lines.get(line).map_or(self.shown.text.len(), |line| line.start)
    }

    fn index(&self, comparison: usize) -> &Index<'a> {
        self.indexes[comparison].get_or_init(|| Index::new(&self.lines, COMPARISONS[comparison]))
    }
}

/// For each of `anchors`, the first of `lines` at or after it. Both are in order.
fn first_after_each(anchors: &[usize], lines: &[usize]) -> Vec<usize> {
    let first = |anchor: &usize| lines.get(lines.partition_point(|line| line < anchor)).copied();
    let mut firsts: Vec<_> = anchors.iter().filter_map(first).collect();
    firsts.dedup();
    firsts
}

/// Whether `words` are in the line, and not just as the start of a longer name.
fn holds_words(line: &str, words: &str) -> bool {
    let is_name = |c: char| c.is_alphanumeric() || c == '_';
    line.match_indices(words)
        .any(|(at, _)| !(words.ends_with(is_name) && line[at + words.len()..].starts_with(is_name)))
}

/// A file's lines as numbers, equal where the lines compare equal, so that a hunk costs no scan.
struct Index<'a> {
    compare: fn(&str) -> Cow<'_, str>,
    ids: HashMap<Cow<'a, str>, usize>,
    id_of_line: Vec<usize>,
    lines_of_id: Vec<Vec<usize>>,
}

impl<'a> Index<'a> {
    fn new(lines: &[Line<'a>], compare: fn(&str) -> Cow<'_, str>) -> Self {
        let mut index =
            Self { compare, ids: HashMap::new(), id_of_line: Vec::new(), lines_of_id: Vec::new() };
        for (at, line) in lines.iter().enumerate() {
            let id = *index.ids.entry(compare(line.text)).or_insert_with(|| {
                index.lines_of_id.push(Vec::new());
                index.lines_of_id.len() - 1
            });
            index.id_of_line.push(id);
            index.lines_of_id[id].push(at);
        }
        index
    }

    /// Every line at which these lines start.
    fn find(&self, wanted: &[&str]) -> Vec<usize> {
        let ids = wanted.iter().map(|line| self.ids.get((self.compare)(line).as_ref()).copied());
        let ids = ids.collect::<Option<Vec<_>>>().unwrap_or_default();
        let rarest = ids
            .iter()
            .map(|&id| &self.lines_of_id[id])
            .enumerate()
            .min_by_key(|(_, lines)| lines.len());
        let Some((offset, lines)) = rarest else { return Vec::new() };
        let starts = lines.iter().filter_map(|line| line.checked_sub(offset));
        starts.filter(|&start| self.id_of_line[start..].starts_with(&ids)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::patch::{Operation, parse};
    use crate::files::text::splice;

    const TWINS: &str = "class A:\n  def run():\n    x\nclass B:\n  def run():\n    x\n";

    fn apply(file: &str, body: &str) -> Result<String, String> {
        let patch = format!("*** Begin Patch\n*** Update File: f\n{body}\n*** End Patch");
        let operations = parse(&patch)?;
        let [Operation::Update { hunks, .. }] = &operations[..] else { panic!("{operations:?}") };
        let splices = splices(&Shown::new(file.as_bytes(), &[]), hunks)?;
        Ok(String::from_utf8(splice(file.as_bytes(), &splices)?).unwrap())
    }

    #[test]
    fn hunks_change_only_their_lines() {
        let cases = [
            ("a\nb\nc\n", " a\n-b\n+B\n c", "a\nB\nc\n"),
            ("\u{feff}a\r\nb\nc\r\n", "-a\n+A\n+A2\n b", "\u{feff}A\nA2\nb\nc\r\n"),
            ("a\nb", "-b\n+B", "a\nB"),
            ("a\r\nb", "-b", "a"),
            ("a\nb", " b\n+c", "a\nb\nc"),
            ("a\nb", "-b\n@@\n+c", "a\nc"),
            ("", "+a", "a\n"),
            ("a\n  *** Add File: b\n", "-a\n   *** Add File: b", "  *** Add File: b\n"),
            ("a\n*** End of File\na\n", "-a\n *** End of File", "*** End of File\na\n"),
            ("a\n\nb\n", "+x\n ", "a\nx\n\nb\n"),
            ("a\nb\n", "@@ a\n+x", "a\nx\nb\n"),
            ("x\ny\nx\n", "-x\n+z\n*** End of File", "x\ny\nz\n"),
            ("x\ny\nx\n", "-x\n+1\n@@\n-x\n+2", "1\ny\n2\n"),
            ("a\nb\n", "@@ -1,2 +1,2 @@\n a\n-b\n+c", "a\nc\n"),
            ("a  \n  “b”\nc\n", " a\n \"b\"\n-c\n+d", "a  \n  “b”\nd\n"),
            ("x \nx\n", "-x\n+y", "x \ny\n"),
            ("fn ab() {\nx\nfn a() {\nx\n", "@@ fn a\n-x\n+y", "fn ab() {\nx\nfn a() {\ny\n"),
            ("f\na\nb\n", "@@ f\n-a\n+A\n@@ f\n-b\n+B", "f\nA\nB\n"),
            (TWINS, "@@ class A:\n-    x\n+    y", &TWINS.replacen('x', "y", 1)),
            (TWINS, "@@ class B:\n@@ def run():\n-    x", &TWINS[..TWINS.len() - 6]),
        ];
        for (file, body, expected) in cases {
            assert_eq!(apply(file, body).as_deref(), Ok(expected), "{body:?}");
        }
    }

    #[test]
    fn a_doubtful_hunk_is_refused_with_the_real_text() {
        let cases = [
            (TWINS, "-    x\n+    y", "more than one place", "3\t    x\n6\t    x\n"),
            (TWINS, "@@ def run():\n-    x", "more than one place", "6\t    x\n"),
            (TWINS, "@@ class A:\n-x", "more than one place", "6\t    x\n"),
            (TWINS, "@@ class C:\n-    x", "`@@` line that was not found", "class A:"),
            (
                "all:\n\tcc main.c\n",
                "-    cc main.c\n+    cc app.c",
                "not indented",
                "2\t\tcc main.c\n",
            ),
            ("let total = 1;\n", "-let total = 2;", "Hunk 1 was not found", "1\tlet total = 1;\n"),
            ("a\nb\n", "-b\n@@\n-a", "Hunk 2 matches only", "top to bottom"),
        ];
        for (file, body, cause, shown) in cases {
            let error = apply(file, body).unwrap_err();
            assert!(error.contains(cause) && error.contains(shown), "{body:?}: {error}");
        }
    }
}
