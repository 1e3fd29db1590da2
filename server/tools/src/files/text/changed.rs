//! The part of a file that an edit touched.

use bstr::ByteSlice;
use deepcode_workspace::diff;

/// The lines from the first that differs to the last, before and after.
pub(crate) struct Changed<'a> {
    pub(crate) old: &'a [u8],
    pub(crate) new: &'a [u8],
}

impl<'a> Changed<'a> {
    pub(crate) fn new(old: &'a [u8], new: &'a [u8]) -> Self {
        let same = |(old, new): (&[u8], &[u8])| (old == new).then_some(old.len());
        let start: usize =
            old.lines_with_terminator().zip(new.lines_with_terminator()).map_while(same).sum();
        let (old, new) = (&old[start..], &new[start..]);
        let ends = old.lines_with_terminator().rev().zip(new.lines_with_terminator().rev());
        let end: usize = ends.map_while(same).sum();
        Self { old: &old[..old.len() - end], new: &new[..new.len() - end] }
    }

    /// How many lines were added, and how many removed. Their endings do not count.
    pub(crate) fn counts(&self) -> (usize, usize) {
        let steps = diff(self.old.lines(), self.new.lines());
        (steps.iter().map(|it| it.new.len()).sum(), steps.iter().map(|it| it.old.len()).sum())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_exact_for_moved_lines_and_for_thousands_of_changes() {
        assert_eq!(Changed::new(b"a\r\nb\r\nc\r\n", b"c\na\nb\nd\n").counts(), (2, 1));
        let old: String = (0..50_000).map(|number| format!("{number}\n")).collect();
        let new = old.replace("0\n", "0 changed\n");
        assert_eq!(Changed::new(old.as_bytes(), new.as_bytes()).counts(), (5_000, 5_000));
    }
}
