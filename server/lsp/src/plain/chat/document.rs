//! The text of the chat: what deepcode draws, the prompt heading, and the user's draft below it.
//!
//! The buffer is the truth. An edit removes only text that we wrote or that was sent, so nothing
//! typed is ever lost, wherever it was typed.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use super::markdown::PROMPT;

pub(super) struct Document {
    text: String,
    /// What we last drew above the heading.
    drawn: String,
    /// The hash of everything that we ever drew, since the editor's undo may bring any of it back.
    history: HashSet<u64>,
    hasher: RandomState,
    /// A prompt that was sent and is still to be taken out of the draft.
    sent: Option<String>,
    /// A question's id and its document, which is still to be put into the empty draft.
    offered: Option<(String, String)>,
    /// The question whose document the draft began as.
    edits: Option<String>,
    awaited: Option<Awaited>,
}

/// An edit on its way to the editor.
struct Awaited {
    text: String,
    drawn: String,
    sent: Option<String>,
    edits: Option<String>,
}

pub(super) type Splice = (Range<usize>, String);

impl Document {
    /// What stands above the heading is left from an earlier time, and ours to replace.
    pub(super) fn new(text: String) -> Self {
        let drawn = text[..heading(&text).map_or(0, |it| it.start)].to_owned();
        let (history, hasher) = Default::default();
        Self { text, drawn, history, hasher, sent: None, offered: None, edits: None, awaited: None }
    }

    /// The heading and an empty line to type in.
    pub(super) fn ending() -> String {
        format!("{PROMPT}\n\n\n")
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn set_text(&mut self, text: String) {
        if let Some(shown) = self.awaited.take_if(|it| it.text == text) {
            self.drawn = shown.drawn;
            self.sent.take_if(|sent| Some(&*sent) == shown.sent.as_ref());
            self.edits = shown.edits.or(self.edits.take());
        }
        self.text = text;
        // What the user types into an empty draft is a prompt, and never passes for the document.
        if self.is_blank() { self.edits = None } else { self.offered = None }
    }

    pub(super) fn is_blank(&self) -> bool {
        self.draft_start().is_some_and(|start| self.text[start..].trim().is_empty())
    }

    pub(super) fn offer(&mut self, request_id: String, document: String) {
        self.offered = Some((request_id, document));
    }

    pub(super) fn edits(&self) -> Option<&str> {
        self.edits.as_deref()
    }

    /// The heading and all below it.
    pub(super) fn prompt(&self) -> Option<&str> {
        Some(&self.text[heading(&self.text)?.start..])
    }

    /// Where the draft begins, unless the heading was deleted.
    pub(super) fn draft_start(&self) -> Option<usize> {
        let draft = self.text[heading(&self.text)?.end..].trim_start_matches(['\r', '\n']);
        Some(self.text.len() - draft.len())
    }

    /// The draft without the document's last line break, so that the cursor keeps its line.
    pub(super) fn unsent(&self) -> Option<&str> {
        let draft = &self.text[self.draft_start()?..];
        let draft = draft.strip_suffix('\n').map_or(draft, |it| it.trim_end_matches('\r'));
        Some(self.sent.as_ref().and_then(|sent| draft.strip_prefix(sent)).unwrap_or(draft))
    }

    pub(super) fn mark_sent(&mut self, prompt: &str) {
        self.sent.get_or_insert_default().push_str(prompt);
    }

    pub(super) fn awaits_edit(&self) -> bool {
        self.awaited.is_some()
    }

    /// The edits that show `wanted` above the heading. They count once the text shows them.
    pub(super) fn plan(&mut self, wanted: String) -> Vec<Splice> {
        let mut splices = Vec::from_iter(self.redraw(&wanted));
        let draft = self.draft_start().unwrap_or(self.text.len());
        let sent = self.sent.as_ref().and_then(|it| Some((self.text[draft..].find(it)?, it.len())));
        match sent {
            Some((at, length)) => splices.push((draft + at..draft + at + length, String::new())),
            None => self.sent = None,
        }
        let (edits, document) = self.offered.clone().unzip();
        splices.extend(document.map(|text| (self.text.len()..self.text.len(), text)));
        let mut text = self.text.clone();
        for (range, new) in splices.iter().rev() {
            text.replace_range(range.clone(), new);
        }
        self.history.insert(self.hasher.hash_one(&wanted));
        let awaited = Awaited { text, drawn: wanted, sent: self.sent.clone(), edits };
        self.awaited = (!splices.is_empty()).then_some(awaited);
        splices
    }

    fn redraw(&mut self, wanted: &str) -> Option<Splice> {
        let heading = heading(&self.text);
        let above = &self.text[..heading.as_ref().map_or(self.text.len(), |it| it.start)];
        if self.history.contains(&self.hasher.hash_one(above)) {
            self.drawn = above.into();
        }
        let same = common(self.drawn.split_inclusive('\n'), wanted.split_inclusive('\n'));
        let (old, mut new) = (&self.drawn[same..], wanted[same..].to_owned());
        // If the user has typed among the lines that would go, they all stay.
        let old = if above.ends_with(old) { old } else { "" };
        if heading.is_none() {
            let is_mid_line = above[..above.len() - old.len()].ends_with(|it| it != '\n');
            new = format!("{}{new}{}", if is_mid_line { "\n" } else { "" }, Self::ending());
        }
        // The narrower the edit, the less it moves a cursor.
        let start = common(chars(old), chars(&new));
        let end = common(chars(&old[start..]).rev(), chars(&new[start..]).rev());
        let range = above.len() - old.len() + start..above.len() - end;
        (old != new).then(|| (range, new[start..new.len() - end].into()))
    }
}

/// The last line that is the prompt heading.
fn heading(text: &str) -> Option<Range<usize>> {
    let mut start = text.len();
    text.split_inclusive('\n').rev().find_map(|line| {
        start -= line.len();
        (line.trim_end() == PROMPT).then_some(start..start + line.len())
    })
}

fn chars(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split_inclusive(|_| true)
}

/// The length of the parts that both begin with.
fn common<'a>(one: impl Iterator<Item = &'a str>, other: impl Iterator<Item = &'a str>) -> usize {
    one.zip(other).take_while(|(one, other)| one == other).map(|(part, _)| part.len()).sum()
}
