//! Bytes as lines, and the difference between two runs of lines.

use std::collections::HashMap;
use std::hash::Hash;
use std::ops::Range;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag};

pub(crate) const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Past this a diff is still right, only coarser.
const DIFF_TIME: Duration = Duration::from_millis(300);

/// Text with an index of its lines. Line numbers past the end mean the end.
pub(crate) struct Lines<'a> {
    bytes: &'a [u8],
    /// Where each line starts, then where the last one ends.
    bounds: Vec<usize>,
}

impl<'a> Lines<'a> {
    /// A byte-order mark belongs to no line, so no hunk can change it.
    pub(crate) fn of_file(bytes: &'a [u8]) -> Self {
        Self::starting_at(bytes, bytes.len() - without_mark(bytes).len())
    }

    pub(crate) fn of(bytes: &'a [u8]) -> Self {
        Self::starting_at(bytes, 0)
    }

    fn starting_at(bytes: &'a [u8], mut offset: usize) -> Self {
        let mut bounds = vec![offset];
        for line in split(&bytes[offset..]) {
            offset += line.len();
            bounds.push(offset);
        }
        Self { bytes, bounds }
    }

    pub(crate) fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    pub(crate) fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    pub(crate) fn offset(&self, line: usize) -> usize {
        self.bounds[line.min(self.len())]
    }

    pub(crate) fn slice(&self, lines: Range<usize>) -> &'a [u8] {
        &self.bytes[self.offset(lines.start)..self.offset(lines.end)]
    }

    pub(crate) fn range(&self, lines: Range<usize>) -> impl Iterator<Item = &'a [u8]> {
        lines.map(|line| self.slice(line..line + 1))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &'a [u8]> {
        self.range(0..self.len())
    }

    /// How to get from these lines to `new`, whatever either's line endings.
    pub(crate) fn moves_to(&self, new: &Lines) -> Vec<Replace> {
        diff(self.iter().map(content), new.iter().map(content))
    }
}

/// Breaks where LSP does: after `\n`, `\r\n` and a lone `\r`.
pub(crate) fn split(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let length = match memchr::memchr2(b'\n', b'\r', bytes) {
            Some(at) if bytes[at..].starts_with(b"\r\n") => at + 2,
            Some(at) => at + 1,
            None => bytes.len(),
        };
        bytes.split_off(..length).filter(|line| !line.is_empty())
    })
}

/// A line without its `\n` or `\r\n`. A lone `\r` is data, which no editor converts.
pub(crate) fn content(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\r\n").or_else(|| line.strip_suffix(b"\n")).unwrap_or(line)
}

pub(crate) fn ending(line: &[u8]) -> &[u8] {
    &line[content(line).len()..]
}

pub(crate) fn is_terminated(text: &[u8]) -> bool {
    matches!(text.last(), Some(b'\n' | b'\r'))
}

pub(crate) fn without_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes)
}

pub(crate) fn same_content(one: &[u8], other: &[u8]) -> bool {
    one == other || split(one).map(content).eq(split(other).map(content))
}

/// Stands for a file's text. Opening the file in an editor does not change it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fingerprint(u64);

impl Fingerprint {
    pub(crate) fn of(file: &[u8]) -> Self {
        let lines: Vec<_> = split(without_mark(file)).map(content).collect();
        let hash = blake3::hash(&lines.join(&b'\n'));
        Self(u64::from_le_bytes(std::array::from_fn(|index| hash.as_bytes()[index])))
    }
}

/// The lines `old` of one text became the lines `new` of the next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replace {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

impl Replace {
    pub(crate) fn offset_by(self, old: usize, new: usize) -> Self {
        Self {
            old: self.old.start + old..self.old.end + old,
            new: self.new.start + new..self.new.end + new,
        }
    }

    /// Where a line that comes after this replacement ends up.
    pub(crate) fn carry(&self, line: usize) -> usize {
        line + self.new.end - self.old.end
    }
}

/// The replacements that turn `old` into `new`, in order, with equal lines between any two.
pub fn diff<T: Eq + Hash>(
    old: impl IntoIterator<Item = T>,
    new: impl IntoIterator<Item = T>,
) -> Vec<Replace> {
    let (old, new) = (Vec::from_iter(old), Vec::from_iter(new));
    let head = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let (old, new) = (&old[head..], &new[head..]);
    let tail = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
    let mut numbers = HashMap::new();
    let [old, new] = [old, new].map(|lines| {
        Vec::from_iter(lines[..lines.len() - tail].iter().map(|line| {
            let next = numbers.len();
            *numbers.entry(line).or_insert(next)
        }))
    });
    diff_numbers(&old, &new).into_iter().map(|step| step.offset_by(head, head)).collect()
}

/// Each distinct line has a number, counted from 0. The library is large, and this way it is
/// compiled for one type alone.
fn diff_numbers(old: &[usize], new: &[usize]) -> Vec<Replace> {
    // A line of one side alone cannot match. Without those, scattered edits leave little work.
    let shared = |lines: &[usize], others: &[usize]| {
        let mut is_other = vec![false; old.len() + new.len()];
        others.iter().for_each(|&number| is_other[number] = true);
        Vec::from_iter((0..lines.len()).filter(|&line| is_other[lines[line]]))
    };
    let (in_old, in_new) = (shared(old, new), shared(new, old));
    let steps = similar::capture_diff_slices_deadline(
        Algorithm::Myers,
        &Vec::from_iter(in_old.iter().map(|&line| old[line])),
        &Vec::from_iter(in_new.iter().map(|&line| new[line])),
        Some(Instant::now() + DIFF_TIME),
    );
    let equal = steps.iter().filter(|step| step.tag() == DiffTag::Equal);
    let equal = equal.flat_map(|step| step.old_range().zip(step.new_range()));
    let mut replaces = Vec::new();
    let mut next = (0, 0);
    for (old, new) in equal.map(|it| (in_old[it.0], in_new[it.1])).chain([(old.len(), new.len())]) {
        if (old, new) != next {
            replaces.push(Replace { old: next.0..old, new: next.1..new });
        }
        next = (old + 1, new + 1);
    }
    replaces
}
