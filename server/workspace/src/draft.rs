//! What one session wants done to one file.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::buffer::Buffers;
use crate::disk::MAX_FILE_BYTES;
use crate::hunk::{self, Hunk, Tag};
use crate::lines::{Fingerprint, Lines, Replace};
use crate::splice::Splices;
use crate::{Bytes, HunkId, patch, stored_text};

#[derive(Clone)]
pub(crate) struct Draft {
    pub(crate) path: PathBuf,
    /// The text whose lines the hunks count. `None` while they follow the file's buffer.
    pub(crate) base: Option<Bytes>,
    pub(crate) hunks: Vec<Hunk>,
    pub(crate) operation: Option<(Tag, Operation)>,
}

/// A change to the file as a whole.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Operation {
    Create(#[serde(with = "stored_text")] Bytes),
    /// Only while the file has this text.
    Delete(Fingerprint),
    Move(PathBuf),
}

/// A hunk or an operation, with the text that it replaces and the text that it brings.
pub(crate) struct Piece<'a> {
    pub(crate) tag: &'a Tag,
    title: String,
    pub(crate) old: Bytes,
    pub(crate) new: Bytes,
}

impl Piece<'_> {
    /// For reading.
    pub(crate) fn excerpt(&self) -> String {
        self.title.clone() + &patch::excerpt(&self.old, &self.new)
    }
}

impl Draft {
    pub(crate) fn new(path: &Path) -> Self {
        Self { path: path.into(), base: None, hunks: Vec::new(), operation: None }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.hunks.is_empty() && self.operation.is_none()
    }

    /// Whether any piece is free of conflict.
    pub(crate) fn is_live(&self) -> bool {
        self.tags().any(|tag| !tag.conflicted)
    }

    pub(crate) fn tags(&self) -> impl Iterator<Item = &Tag> {
        self.operation.iter().map(|(tag, _)| tag).chain(self.hunks.iter().map(|hunk| &hunk.tag))
    }

    pub(crate) fn tags_mut(&mut self) -> impl Iterator<Item = &mut Tag> {
        let operation = self.operation.iter_mut().map(|(tag, _)| tag);
        operation.chain(self.hunks.iter_mut().map(|hunk| &mut hunk.tag))
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = HunkId> {
        self.tags().map(|tag| tag.id)
    }

    pub(crate) fn remove(&mut self, ids: &HashSet<HunkId>) {
        self.operation.take_if(|(tag, _)| ids.contains(&tag.id));
        self.hunks.retain(|hunk| !ids.contains(&hunk.tag.id));
    }

    pub(crate) fn live_hunks(&self) -> impl Iterator<Item = &Hunk> {
        self.hunks.iter().filter(|hunk| hunk.is_live())
    }

    pub(crate) fn live_operation(&self) -> Option<&Operation> {
        self.operation.as_ref().filter(|(tag, _)| !tag.conflicted).map(|(_, operation)| operation)
    }

    pub(crate) fn creates(&self) -> bool {
        matches!(self.operation, Some((_, Operation::Create(_))))
    }

    /// The path that must be free for the operation.
    pub(crate) fn destination(&self) -> Option<&Path> {
        match &self.operation.as_ref()?.1 {
            Operation::Create(_) => Some(&self.path),
            Operation::Move(to) => Some(to),
            Operation::Delete(_) => None,
        }
    }

    pub(crate) fn involves(&self, path: &Path) -> bool {
        self.path == path || self.destination() == Some(path)
    }

    pub(crate) fn vacates(&self, path: &Path) -> bool {
        self.path == path && self.live_operation().is_some() && !self.creates()
    }

    /// Where the view shows this draft's text.
    pub(crate) fn shown_at(&self) -> Option<&Path> {
        match self.live_operation() {
            Some(_) => self.destination(),
            None if self.creates() => None,
            None => Some(&self.path),
        }
    }

    /// The text that the hunks apply to, as of the last [`Self::catch_up`].
    pub(crate) fn base(&self, buffers: &Buffers) -> Bytes {
        let buffer = || buffers.of_file(&self.path).map(|buffer| buffer.bytes().into());
        self.base.clone().filter(|_| !self.creates()).or_else(buffer).unwrap_or_default()
    }

    /// The text with every hunk applied that can be.
    pub(crate) fn shown(&self, buffers: &Buffers) -> Bytes {
        match &self.operation {
            Some((_, Operation::Create(content))) => content.clone(),
            _ => {
                Splices::new(&Lines::of_file(&self.base(buffers)), self.live_hunks()).apply().into()
            }
        }
    }

    /// In the order of [`Self::tags`].
    pub(crate) fn pieces(&self, buffers: &Buffers) -> impl Iterator<Item = Piece<'_>> {
        let operation = self.operation.iter().map(|(tag, operation)| {
            let none = Bytes::default;
            let (title, old, new) = match operation {
                Operation::Create(content) => ("new file\n".into(), none(), content.clone()),
                Operation::Delete(_) => ("deleted file\n".into(), self.base(buffers), none()),
                Operation::Move(to) => (format!("rename to {}\n", to.display()), none(), none()),
            };
            Piece { tag, title, old, new }
        });
        operation.chain(self.hunks.iter().map(|Hunk { tag, old, new, .. }| Piece {
            tag,
            title: String::new(),
            old: old.clone(),
            new: new.clone(),
        }))
    }

    /// Carries the hunks over to `text`, which `moves` made of their base.
    pub(crate) fn follow(&mut self, moves: &[Replace], text: &Lines) -> bool {
        hunk::follow(&mut self.hunks, moves, |lines| text.slice(lines).into())
    }

    /// Checks the draft against the file as it is now; `vacated` says that another draft frees
    /// the destination. Returns whether any piece moved or changed state.
    pub(crate) fn catch_up(&mut self, buffers: &Buffers, vacated: bool) -> bool {
        let conflicts = |draft: &Self| Vec::from_iter(draft.tags().map(|tag| tag.conflicted));
        let before = conflicts(self);
        let read = |path| buffers.read(path, MAX_FILE_BYTES);
        let blocked =
            !vacated && self.destination().is_some_and(|to| !matches!(read(to), Ok(None)));
        let current = read(&self.path).ok().flatten();
        let mut moved = false;
        if let Some(current) = &current {
            if let Some(base) = self.base.take().filter(|base| base != current) {
                let text = Lines::of_file(current);
                moved = self.follow(&Lines::of_file(&base).moves_to(&text), &text);
            }
            self.base = buffers.of_file(&self.path).is_none().then(|| current.clone());
        } else {
            self.hunks.iter_mut().for_each(|hunk| hunk.tag.conflicted = true);
        }
        if let Some((tag, operation)) = &mut self.operation {
            let now = || current.as_deref().map(Fingerprint::of);
            let done;
            (tag.conflicted, done) = match operation {
                Operation::Create(content) => {
                    (blocked, blocked && now() == Some(Fingerprint::of(content)))
                }
                Operation::Delete(expected) => {
                    (now() != Some(*expected), current.is_none() && !self.path.exists())
                }
                Operation::Move(_) => (blocked || current.is_none(), false),
            };
            self.operation.take_if(|_| done);
        }
        moved || before != conflicts(self)
    }
}
