//! Finding and changing text in a file's bytes. Nothing here touches the disk.
//!
//! The model sees [`Shown`] text and describes its changes in those terms. They are matched there,
//! and [`splice`] carries them over to the bytes.

mod changed;
mod elision;
mod nearest;
mod replace;
mod shown;
mod splice;

pub(crate) use changed::Changed;
pub(crate) use elision::elision;
pub(crate) use nearest::{nearest, places};
pub(crate) use replace::Replacement;
pub(crate) use shown::{Hidden, Line, Shown};
pub(crate) use splice::{Splice, splice};

/// The plain character that a typographic one is easily taken for.
pub(super) fn plain(character: char) -> char {
    match character {
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        '\u{2018}'..='\u{201b}' => '\'',
        '\u{201c}'..='\u{201f}' => '"',
        other if other.is_whitespace() => ' ',
        other => other,
    }
}
