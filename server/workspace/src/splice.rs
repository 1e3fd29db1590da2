//! The exact bytes that hunks change: one value behind the view, the disk write and the editor's
//! edit, so the three cannot disagree.

use std::ops::Range;

use crate::hunk::Hunk;
use crate::lines::{self, Lines, is_terminated};
use crate::position::Grid;
use crate::{TextEdit, TextRange};

/// Replacements of bytes in `base`, in order, no two of which touch.
pub(crate) struct Splices<'a> {
    base: &'a Lines<'a>,
    splices: Vec<(Range<usize>, Vec<u8>)>,
}

impl<'a> Splices<'a> {
    pub(crate) fn new<'h>(base: &'a Lines, hunks: impl IntoIterator<Item = &'h Hunk>) -> Self {
        let mut splices: Vec<(Range<usize>, Vec<u8>)> = Vec::new();
        for hunk in hunks {
            let start = base.offset(hunk.lines.start);
            let (mut range, mut bytes) =
                splices.pop_if(|(last, _)| last.end == start).unwrap_or((start..start, Vec::new()));
            range.end = base.offset(hunk.lines.end);
            let before =
                if bytes.is_empty() { &base.bytes()[base.offset(0)..range.start] } else { &bytes };
            if !before.is_empty() && !is_terminated(before) && !hunk.new.is_empty() {
                bytes.extend(ending_near(base, hunk.lines.start).unwrap_or(b"\n"));
            }
            write_new_lines(base, hunk, &mut bytes);
            splices.push((range, bytes));
        }
        Self { base, splices }
    }

    pub(crate) fn whole(base: &'a Lines, content: &[u8]) -> Self {
        Self { base, splices: vec![(base.offset(0)..base.bytes().len(), content.into())] }
    }

    pub(crate) fn apply(&self) -> Vec<u8> {
        let base = self.base.bytes();
        let mut result = Vec::with_capacity(base.len());
        let mut next = 0;
        for (range, bytes) in &self.splices {
            result.extend_from_slice(&base[next..range.start]);
            result.extend_from_slice(bytes);
            next = range.end;
        }
        result.extend_from_slice(&base[next..]);
        result
    }

    /// Each cut down to the characters that differ, so that cursors and marks stay put.
    pub(crate) fn text_edits(&self, grid: Grid) -> Vec<TextEdit> {
        let (base, locate) = (self.base.bytes(), grid.locator(self.base));
        let edit = |(range, new): &(Range<usize>, Vec<u8>)| {
            // Neovim adds a blank line to an edit that starts past its last line, so one at the
            // end of the text is made to start before the last line ending.
            let lead =
                if range.end == base.len() { lines::ending(&base[..range.start]) } else { &[] };
            let (start, new) = (range.start - lead.len(), [lead, new].concat());
            let (head, tail) = shared_ends(&base[start..range.end], &new);
            TextEdit {
                range: TextRange { start: locate(start + head), end: locate(range.end - tail) },
                text: String::from_utf8_lossy(&new[head..new.len() - tail]).into(),
            }
        };
        self.splices.iter().map(edit).collect()
    }
}

/// Each new line takes the ending of the line whose place it takes.
fn write_new_lines(base: &Lines, hunk: &Hunk, bytes: &mut Vec<u8>) {
    let count = hunk.new_len();
    for (index, line) in lines::split(&hunk.new).enumerate() {
        let content = lines::content(line);
        bytes.extend(content);
        if !is_terminated(content) && (index + 1 < count || ends_terminated(base, hunk)) {
            let place = (hunk.lines.start + index).min(hunk.lines.end.saturating_sub(1));
            let own = Some(lines::ending(line)).filter(|ending| !ending.is_empty());
            bytes.extend(ending_near(base, place).or(own).unwrap_or(b"\n"));
        }
    }
}

/// A final newline stays as the file has it now, unless changing it is the hunk's purpose.
fn ends_terminated(base: &Lines, hunk: &Hunk) -> bool {
    if hunk.lines.end < base.len() {
        true
    } else if !hunk.old.is_empty() && is_terminated(&hunk.old) == is_terminated(&hunk.new) {
        is_terminated(base.bytes())
    } else {
        is_terminated(&hunk.new)
    }
}

fn ending_near<'a>(base: &Lines<'a>, line: usize) -> Option<&'a [u8]> {
    let nearby = [line, line.saturating_sub(1), line.saturating_sub(2)];
    let endings = nearby.map(|line| lines::ending(base.slice(line..line + 1)));
    endings.into_iter().find(|ending| !ending.is_empty())
}

/// How many bytes both begin and end with, splitting neither a character nor a `\r\n`.
pub(crate) fn shared_ends(old: &[u8], new: &[u8]) -> (usize, usize) {
    let can_cut = |text: &[u8], at: usize| match text.get(at) {
        Some(b'\n') => !text[..at].ends_with(b"\r"),
        Some(byte) => byte & 0xC0 != 0x80,
        None => true,
    };
    let same = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
    let cuts = |tail: &usize| can_cut(old, old.len() - tail) && can_cut(new, new.len() - tail);
    let tail = (0..=same).rfind(cuts).unwrap_or(0);
    let forwards = old[..old.len() - tail].iter().zip(&new[..new.len() - tail]);
    let same = forwards.take_while(|(old, new)| old == new).count();
    ((0..=same).rfind(|&head| can_cut(old, head) && can_cut(new, head)).unwrap_or(0), tail)
}
