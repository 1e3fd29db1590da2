//! Checkpoints: what each turn changed, through accepted edits and commands, and taking it back.
//!
//! Nothing here runs git or writes to the workspace, until the user asks for an undo.

mod changes;
mod checkpoint;
mod commands;
mod entry;
mod merge;
mod mirror;
mod take_back;

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use self::changes::ChangedFile;
pub(crate) use self::checkpoint::{Checkpoint, LastChange, Record};
pub(crate) use self::commands::Tracker;
pub use self::commands::WatchedCommand;
pub(crate) use self::entry::Entry;
use self::entry::Kind;
use crate::state::Session;
use crate::view::none;
use crate::{Error, HunkId, View};

/// The folder for one session's checkpoints, within the folder of all stored state.
pub fn checkpoint_folder(home: &Path, session: &str) -> PathBuf {
    deepcode_config::checkpoints_folder(home).join(session)
}

/// How an undo or redo went.
#[derive(Debug)]
pub struct TakenBack {
    pub restored: Vec<PathBuf>,
    /// How many pending hunks went with it.
    pub withdrawn: usize,
    /// Files in which later changes overlap, and were kept.
    pub conflicts: Vec<PathBuf>,
    /// In order of gap.
    pub uncovered: Vec<Uncovered>,
    /// Some command's changes were never recorded.
    pub cut_off: bool,
    pub failures: Vec<Error>,
}

/// A path that changed, and that undo leaves as it is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Uncovered {
    pub gap: Gap,
    pub path: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Gap {
    Ignored,
    TooLarge,
    Unreadable,
    MovedIn,
    MaybeOnlyCopy,
    SavedMeanwhile,
    Background,
}

impl fmt::Display for Gap {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Ignored => "ignored",
            Self::TooLarge => "over the size limits",
            Self::Unreadable => "could not be copied",
            Self::MovedIn => "moved in from elsewhere",
            Self::MaybeOnlyCopy => "may hold the only copy of what its command deleted",
            Self::SavedMeanwhile => "saved by you while a command ran",
            Self::Background => "written by a background command",
        })
    }
}

impl View {
    /// Starts the file that records a new turn. Its hunks go there whenever they are accepted.
    pub fn begin_turn(&self, checkpoint: PathBuf) -> Result<(), Error> {
        let checkpoint = Checkpoint(checkpoint);
        let began = Record::Began(self.export());
        self.with(none, |session, _| {
            let turn_of = |id| session.turns.iter().rposition(|(first, _)| *first <= id);
            let open: BTreeSet<_> = session.drafts.ids().into_iter().filter_map(turn_of).collect();
            session.turns = open.into_iter().map(|turn| session.turns[turn].clone()).collect();
            session.turns.push((HunkId(session.last_id + 1), checkpoint.clone()));
        });
        checkpoint.create([began])
    }

    fn checkpoint(&self) -> Option<Checkpoint> {
        self.with(none, |session, _| session.checkpoint().cloned())
    }
}

impl Session {
    /// The latest turn's.
    pub(crate) fn checkpoint(&self) -> Option<&Checkpoint> {
        self.turns.last().map(|(_, checkpoint)| checkpoint)
    }

    /// That of the turn which proposed a hunk.
    pub(crate) fn checkpoint_of(&self, id: HunkId) -> Option<&Checkpoint> {
        self.turns.iter().rfind(|(first, _)| *first <= id).map(|(_, checkpoint)| checkpoint)
    }
}

/// What an operation will do: take `before` away from `path`, and bring an entry to a destination.
/// It is recorded first, so that a kill cannot lose a deleted file.
pub(crate) fn footprint(
    path: &Path,
    before: Option<Entry>,
    arrival: Option<(&Path, Entry)>,
) -> Vec<Record> {
    let changed = |path: &Path, before, after| Record::Changed { path: path.into(), before, after };
    let mut records = Vec::from_iter(before.map(|before| changed(path, Some(before), None)));
    if let Some((destination, entry)) = arrival {
        let folders = destination.ancestors().skip(1).take_while(|it| !it.exists());
        let folder = || Entry { kind: Kind::Folder, mode: 0o755, bytes: Default::default() };
        records.extend(folders.map(|it| changed(it, None, Some(folder()))));
        records.push(changed(destination, None, Some(entry)));
    }
    records
}
