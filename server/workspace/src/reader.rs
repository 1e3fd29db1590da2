//! What each model that works on a view knows of its files.
//!
//! A session's sub-agents share its pending hunks, but not what they have read. So none of them
//! can write over another's edit without having seen it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::hunk::{self, Tag};
use crate::lines::{Fingerprint, Lines};
use crate::splice::Splices;
use crate::{Bytes, Extent, HunkId};

/// The default is the session's own model.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ReaderKey(pub(crate) u64);

#[derive(Clone, Default)]
pub(crate) struct Reader {
    /// The text that it believes each file to have.
    pub(crate) seen: BTreeMap<PathBuf, Fingerprint>,
    missed: BTreeMap<PathBuf, Missed>,
    /// How many of the session's notes a sub-agent is past.
    pub(crate) notes_heard: usize,
    /// For a program of code mode: the model that wrote it, which knows what it edits.
    pub(crate) owner: Option<ReaderKey>,
}

/// A file that other agents have changed since this one looked.
#[derive(Clone)]
struct Missed {
    /// The file without their changes.
    without: Bytes,
    /// The model was told of a conflict here, so its next look is a look at that.
    is_told: bool,
}

/// All that a reader knew of one file.
pub(crate) struct Knowledge(PathBuf, Option<Fingerprint>, Option<Missed>);

impl Reader {
    pub(crate) fn having_seen(seen: BTreeMap<PathBuf, Fingerprint>) -> Self {
        Self { seen, ..Self::default() }
    }

    /// Its task was written without knowledge of the edits that this reader missed.
    pub(crate) fn child(&self, notes_heard: usize) -> Self {
        Self { seen: BTreeMap::new(), missed: self.missed.clone(), notes_heard, owner: None }
    }

    pub(crate) fn program_of(&self, owner: ReaderKey) -> Self {
        Self { owner: Some(owner), ..self.clone() }
    }

    /// A look at one part says nothing of what changed elsewhere since an earlier look.
    pub(crate) fn look(&mut self, path: &Path, fingerprint: Fingerprint, extent: Extent) {
        let seen = self.seen.entry(path.into()).or_insert(fingerprint);
        if extent == Extent::Whole {
            *seen = fingerprint;
        }
        if extent == Extent::Whole || self.missed.get(path).is_some_and(|it| it.is_told) {
            self.missed.remove(path);
        }
    }

    /// Another agent is changing a file that held `before`.
    pub(crate) fn miss(&mut self, path: &Path, before: &Bytes) {
        let missed = Missed { without: before.clone(), is_told: false };
        self.missed.entry(path.into()).or_insert(missed).is_told = false;
    }

    pub(crate) fn tell_of_conflict(&mut self, path: &Path) {
        self.missed.get_mut(path).into_iter().for_each(|it| it.is_told = true);
    }

    /// Whether `current` holds an edit by another agent that this one has not seen.
    pub(crate) fn has_missed(&self, path: &Path, current: &[u8]) -> bool {
        let differs = |it: &Missed| Fingerprint::of(&it.without) != Fingerprint::of(current);
        self.missed.get(path).is_some_and(differs)
    }

    /// For a file that is not there: whether another agent took it away, unknown to this one.
    pub(crate) fn has_missed_removal(&self, path: &Path) -> bool {
        self.missed.get(path).is_some_and(|it| !it.is_told && !it.without.is_empty())
    }

    /// Takes note of this reader's own edit. Returns `false` if it is in lines that it missed.
    pub(crate) fn edit(&mut self, path: &Path, current: &[u8], edited: &[u8]) -> bool {
        let Some(missed) = self.missed.get_mut(path) else { return true };
        let [current, edited, without] = [current, edited, &missed.without].map(Lines::of_file);
        let mut hunks = hunk::revise(&current, &[], &edited, |_| Tag::new(HunkId(0), None));
        let theirs = current.moves_to(&without);
        if hunks.iter().any(|hunk| !hunk.hit_by(&theirs).is_empty()) {
            return false;
        }
        hunk::follow(&mut hunks, &theirs, |lines| without.slice(lines).into());
        missed.without = Splices::new(&without, &hunks).apply().into();
        true
    }

    pub(crate) fn forget(&mut self, path: &Path) {
        self.seen.remove(path);
        self.missed.remove(path);
    }

    pub(crate) fn knowledge(&self, path: &Path) -> Knowledge {
        Knowledge(path.into(), self.seen.get(path).copied(), self.missed.get(path).cloned())
    }

    pub(crate) fn go_back(&mut self, Knowledge(path, seen, missed): Knowledge) {
        self.forget(&path);
        self.seen.extend(seen.map(|it| (path.clone(), it)));
        self.missed.extend(missed.map(|it| (path, it)));
    }

    pub(crate) fn follow_move(&mut self, from: &Path, to: &Path) {
        let (seen, missed) = (self.seen.remove(from), self.missed.remove(from));
        self.seen.extend(seen.map(|it| (to.into(), it)));
        self.missed.extend(missed.map(|it| (to.into(), it)));
    }
}
