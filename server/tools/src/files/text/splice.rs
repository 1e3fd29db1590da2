//! Puts new text into a file's bytes, and keeps the bytes that are not UTF-8.
//!
//! Line endings are left to the workspace, which gives each line the ending of its place.

use std::ops::Range;

use bstr::ByteSlice;
use deepcode_workspace::diff;

/// New text for some ranges of a file's bytes.
#[derive(Debug)]
pub(crate) struct Splice {
    pub(crate) places: Vec<Range<usize>>,
    pub(crate) text: String,
}

/// Applies splices whose places are in order and do not overlap.
pub(crate) fn splice(file: &[u8], splices: &[Splice]) -> Result<Vec<u8>, String> {
    let has_stray_bytes = str::from_utf8(file).is_err();
    let mut out = Vec::with_capacity(file.len());
    let mut done = 0;
    for Splice { places, text } in splices {
        let stands_in = has_stray_bytes && text.contains(char::REPLACEMENT_CHARACTER);
        for place in places {
            out.extend(&file[done..place.start]);
            if stands_in {
                keep_stray_bytes(&file[place.clone()], text, &mut out)?;
            } else {
                out.extend(text.as_bytes());
            }
            done = place.end;
        }
    }
    out.extend(&file[done..]);
    Ok(out)
}

/// Writes `new`, with the bytes of `old` for each `�` that is plainly still in its place.
fn keep_stray_bytes(old: &[u8], new: &str, out: &mut Vec<u8>) -> Result<(), String> {
    let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.split_inclusive('\n').collect());
    let old_texts: Vec<_> = old.iter().map(|line| line.to_str_lossy()).collect();
    let new_texts: Vec<_> =
        new.iter().map(|line| line.trim_end_matches(['\r', '\n']).into()).collect();
    // Each run is some equal lines, and the replacement that follows them.
    let ends = diff(&old_texts, &new_texts).into_iter().map(|step| (step.old.end, step.new.end));
    let mut done = (0, 0);
    for end in ends.chain([(old.len(), new.len())]) {
        let start = std::mem::replace(&mut done, end);
        let mut olds = old[start.0..end.0].iter().copied();
        for index in start.1..end.1 {
            keep_in_line(olds.next().unwrap_or_default(), &new_texts[index], out)?;
            out.extend(&new[index].as_bytes()[new_texts[index].len()..]);
        }
    }
    Ok(())
}

/// Takes the start and end that the two lines share from the old one.
fn keep_in_line(mut old: &[u8], mut new: &str, out: &mut Vec<u8>) -> Result<(), String> {
    while let (Some((_, end, same)), Some(next)) = (old.char_indices().next(), new.chars().next())
        && same == next
    {
        out.extend(&old[..end]);
        (old, new) = (&old[end..], &new[same.len_utf8()..]);
    }
    let mut kept = old.len();
    for (start, _, same) in old.char_indices().rev() {
        let Some(before) = new.strip_suffix(same) else { break };
        (kept, new) = (start, before);
    }
    if new.contains(char::REPLACEMENT_CHARACTER) {
        return Err(
            "`\u{fffd}` stands for bytes of this file that are not UTF-8, and writing it would \
                    lose them. Make smaller edits, between those characters."
                .into(),
        );
    }
    out.extend(new.as_bytes());
    out.extend(&old[kept..]);
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::files::text::Shown;

    fn rewrite(file: &[u8], text: &str) -> Result<Vec<u8>, String> {
        splice(file, &[Shown::new(file, &[]).rewrite(text)])
    }

    #[test]
    fn stray_bytes_that_stay_in_place_are_kept() {
        let cases: &[(&[u8], &str, &[u8])] = &[
            (b"\xe9\na\n\xfc\n", "new\n\u{fffd}\na\n\u{fffd}", b"new\n\xe9\na\n\xfc"),
            (b"caf\xe9 = 1 # \xfc\n", "caf\u{fffd} = 2 # \u{fffd}\n", b"caf\xe9 = 2 # \xfc\n"),
            (b"caf\xe9\n", "tea\n", b"tea\n"),
            (b"a", "\u{fffd}", "\u{fffd}".as_bytes()),
        ];
        for (file, text, expected) in cases {
            assert_eq!(rewrite(file, text).unwrap().as_bstr(), expected.as_bstr());
        }
    }

    #[test]
    fn a_stray_byte_is_never_saved_as_its_stand_in() {
        assert!(rewrite(b"1 \xe9 1\n", "2 \u{fffd} 2\n").unwrap_err().contains("not UTF-8"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn adding_to_the_shown_text_changes_no_other_byte(
            pieces in prop::collection::vec(
                prop::sample::select(vec![&b"a"[..], b"b", b"\n", b"\x99", b"\xe2\x82", "é".as_bytes()]),
                0..30,
            ),
            place: prop::sample::Index,
        ) {
            let file = pieces.concat();
            let shown = Shown::new(&file, &[]);
            let at = shown.text.floor_char_boundary(place.index(shown.text.len() + 1));
            let text = format!("{}X{}", &shown.text[..at], &shown.text[at..]);
            let mut expected = file.clone();
            expected.insert(shown.bytes_of(&(at..at)).unwrap().start, b'X');
            prop_assert_eq!(rewrite(&file, &text).unwrap(), expected);
        }
    }
}
