//! The latest output of a background command, and how far the model has read it.
//!
//! Half a secret cannot be recognised, so the model gets whole lines, and what came before them is
//! at hand to be scanned.

use crate::shell::capture::plain;

/// At least this much is kept, and at most twice as much.
const KEPT: usize = 512 * 1024;
/// Room for a private key, whose lines are known by the first.
const CONTEXT: usize = 16 * 1024;
/// One of these before a space may end a prompt, which waits for input with no line end.
const PROMPT_MARKS: &[u8] = b">:?$#])";

#[derive(Default)]
pub(super) struct Log {
    kept: Vec<u8>,
    /// How much came before `kept`. The places below count from the very start.
    dropped: u64,
    /// The end of the last whole line that was read.
    read: u64,
    /// The end of what was read. A prompt is given again with the rest of its line.
    seen: u64,
    pub(super) exit_code: Option<i32>,
}

pub(super) struct Unread {
    pub(super) context: String,
    /// How many bytes went unread before `text`, and are gone.
    pub(super) lost: u64,
    /// The start of `text`, which was read before.
    pub(super) repeated: String,
    pub(super) text: String,
    /// How many bytes wait for the end of their line.
    pub(super) held: usize,
    pub(super) exit_code: Option<i32>,
    read: u64,
    seen: u64,
}

impl Log {
    pub(super) fn push(&mut self, chunk: &[u8]) {
        self.kept.extend_from_slice(chunk);
        if self.kept.len() > 2 * KEPT {
            self.dropped += self.kept.drain(..self.kept.len() - KEPT).len() as u64;
        }
    }

    /// For the user, from whom nothing is hidden.
    pub(super) fn tail(&self, bytes: usize) -> String {
        plain(&self.kept[self.kept.len().saturating_sub(bytes)..])
    }

    pub(super) fn unread(&self) -> Unread {
        let Self { kept, dropped, .. } = self;
        let index = |place: u64| place.saturating_sub(*dropped) as usize;
        let start = index(self.read).max(self.first_whole_line());
        let lines = kept[start..].iter().rposition(is_line_end).map_or(start, |at| start + at + 1);
        // A signal may have cut the last line short.
        let is_complete = self.exit_code.is_some_and(|code| code < 128);
        let end = if is_complete { kept.len() } else { lines + prompt_length(&kept[lines..]) };
        let seen = index(self.seen).clamp(start, end);
        Unread {
            context: plain(&kept[start.saturating_sub(CONTEXT)..start]),
            lost: (dropped + start as u64).saturating_sub(self.seen),
            repeated: plain(&kept[start..seen]),
            text: if seen < end { plain(&kept[start..end]) } else { String::new() },
            held: kept.len() - end,
            exit_code: self.exit_code,
            read: dropped + lines as u64,
            seen: dropped + end as u64,
        }
    }

    pub(super) fn mark_read(&mut self, unread: &Unread) {
        (self.read, self.seen) = (unread.read, unread.seen);
    }

    /// The first that has its context too.
    fn first_whole_line(&self) -> usize {
        if self.dropped == 0 {
            return 0;
        }
        let line_end = self.kept[CONTEXT..].iter().position(is_line_end);
        line_end.map_or(self.kept.len(), |at| CONTEXT + at + 1)
    }
}

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

fn prompt_length(line: &[u8]) -> usize {
    let is_end = |pair: &[u8]| PROMPT_MARKS.contains(&pair[0]) && pair[1] == b' ';
    line.windows(2).rposition(is_end).map_or(0, |at| at + 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(log: &mut Log) -> Unread {
        let unread = log.unread();
        log.mark_read(&unread);
        unread
    }

    #[test]
    fn a_read_gives_whole_lines_and_prompts() {
        let mut log = Log::default();
        for (written, given, held) in [
            ("one\ntw", "one\n", 2),
            ("o words", "", 9),
            ("\nName: ", "two words\nName: ", 0),
            ("", "", 0),
            ("Al", "", 2),
            ("ice\n", "Name: Alice\n", 0),
        ] {
            log.push(written.as_bytes());
            let unread = read(&mut log);
            assert_eq!((&*unread.text, unread.held, unread.lost), (given, held, 0), "{written}");
        }
    }

    #[test]
    fn only_an_exit_completes_the_last_line() {
        for (code, given) in [(0, "a\nb"), (1, "a\nb"), (143, "a\n")] {
            let mut log = Log { exit_code: Some(code), ..Log::default() };
            log.push(b"a\nb");
            assert_eq!(read(&mut log).text, given);
            assert_eq!(read(&mut log).text, "");
        }
    }

    #[test]
    fn the_bound_drops_whole_lines_and_counts_them() {
        for length in [7, 1000, 3 * KEPT] {
            let line = format!("<{}>\n", "x".repeat(length));
            let written = line.repeat(1 + 5 * KEPT / length) + "end\n";
            let (mut log, mut accounted) = (Log::default(), 0);
            for burst in written.as_bytes().chunks(2 * KEPT + 1001) {
                burst.chunks(4099).for_each(|chunk| log.push(chunk));
                assert!(log.kept.len() <= 2 * KEPT);
                let unread = read(&mut log);
                assert!(unread.text.split_inclusive('\n').all(|it| it == line || it == "end\n"));
                accounted += unread.lost as usize + unread.text.len();
            }
            assert_eq!(accounted, written.len());
        }
    }
}
