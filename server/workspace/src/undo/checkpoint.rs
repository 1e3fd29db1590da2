//! A checkpoint: one private file that says what one turn changed, a JSON record a line.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use deepcode_config::{create_private_folder, private_file};
use parking_lot::ReentrantMutex;
use serde::{Deserialize, Serialize};

use super::Uncovered;
use super::entry::Entry;
use crate::splice::shared_ends;
use crate::{Bytes, Error, HunkId, StoredView, stored_text};

/// What all checkpoints together may take on disk.
const MAX_TOTAL_BYTES: u64 = 512 << 20;
/// What the smallest file takes on most disks.
const BLOCK_BYTES: u64 = 4096;
/// Each change that is read back holds a whole file, so a run's older ones are joined past this.
/// Apart, they let undo know a file that the user took half-way back.
const BYTES_KEPT_APART: usize = 32 << 20;

/// A command may end during an accept, and its records must not come between that one's.
static APPENDING: ReentrantMutex<()> = ReentrantMutex::new(());

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Record {
    /// The first record: what was pending when the turn began.
    Began(StoredView),
    /// These pending hunks gave way to later edits.
    Superseded(Vec<HunkId>),
    Changed {
        path: PathBuf,
        before: Option<Entry>,
        after: Option<Entry>,
    },
    /// The file of the record before changed again. A review hunk by hunk would otherwise store the
    /// whole file twice for each.
    Continued(Delta),
    Uncovered(Uncovered),
    CommandBegan,
    CommandEnded,
}

/// What now stands between so many bytes at either end of a file.
#[derive(Serialize, Deserialize)]
pub(crate) struct Delta {
    head: usize,
    tail: usize,
    #[serde(with = "stored_text")]
    middle: Bytes,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Checkpoint(pub(crate) PathBuf);

/// A file as a record left it, and the length of the checkpoint while that record is its last.
#[derive(Clone, PartialEq)]
pub(crate) struct LastChange {
    checkpoint: Checkpoint,
    length: u64,
    path: PathBuf,
    entry: Entry,
}

impl Checkpoint {
    pub(crate) fn create(&self, records: impl IntoIterator<Item = Record>) -> Result<(), Error> {
        // An earlier file of this name may be shared with a fork.
        _ = fs::remove_file(&self.0);
        let folder = create_private_folder(self.0.parent().unwrap_or(&self.0));
        let file = folder.and_then(|()| private_file().write(true).create_new(true).open(&self.0));
        self.write(file, records).map_err(Error::io(&self.0))
    }

    /// Work goes on if this fails, and undo then says that the checkpoint is missing.
    pub(crate) fn append(&self, records: impl IntoIterator<Item = Record>) {
        let _appending = APPENDING.lock();
        _ = self.write(File::options().append(true).open(&self.0), records);
    }

    /// Records a change of a file's text. What it returns keeps the next such record short.
    pub(crate) fn append_change(
        &self,
        path: &Path,
        before: Option<Entry>,
        after: Entry,
        last: Option<LastChange>,
    ) -> Option<LastChange> {
        let _appending = APPENDING.lock();
        let as_last = |entry: &Entry| {
            let (checkpoint, length) = (self.clone(), self.0.metadata().ok()?.len());
            Some(LastChange { checkpoint, length, path: path.into(), entry: entry.clone() })
        };
        let record = match before {
            Some(before) if last.is_some() && as_last(&before) == last => {
                let (head, tail) = shared_ends(&before.bytes, &after.bytes);
                let middle = after.bytes[head..after.bytes.len() - tail].into();
                Record::Continued(Delta { head, tail, middle })
            }
            before => Record::Changed { path: path.into(), before, after: Some(after.clone()) },
        };
        self.append([record]);
        as_last(&after)
    }

    fn write(
        &self,
        file: io::Result<File>,
        records: impl IntoIterator<Item = Record>,
    ) -> io::Result<()> {
        let written = file.and_then(|file| {
            let mut file = BufWriter::new(file);
            for record in records {
                // The line break comes first, to part a record from one that a crash tore.
                file.write_all(b"\n")?;
                serde_json::to_writer(&mut file, &record)?;
            }
            file.flush()
        });
        // A checkpoint with a gap would undo half a turn.
        written.inspect_err(|_| _ = fs::remove_file(&self.0))
    }

    /// What was pending at the start, and the later records, with each change in full. A torn one
    /// is `None`.
    pub(crate) fn read(&self) -> Result<(StoredView, Vec<Option<Record>>), Error> {
        let file = File::open(&self.0).map_err(|_| Error::NoCheckpoint)?;
        let lines = BufReader::new(file).split(b'\n').skip(1);
        let mut records = lines.map(|line| serde_json::from_slice(&line.ok()?).ok());
        match records.next() {
            Some(Some(Record::Began(pending))) => Ok((pending, in_full(records))),
            _ => Err(Error::NoCheckpoint),
        }
    }
}

fn in_full(records: impl Iterator<Item = Option<Record>>) -> Vec<Option<Record>> {
    let (mut records, mut full) = (records.peekable(), Vec::new());
    let continues = |record: &Option<Record>| matches!(record, Some(Record::Continued(_)));
    while let Some(record) = records.next() {
        let mut run = Vec::new();
        while let Some(Some(Record::Continued(delta))) = records.next_if(continues) {
            run.push(delta);
        }
        let later = if run.is_empty() { Some(Vec::new()) } else { continued(&record, &run) };
        full.push(record);
        full.extend(later.map_or(vec![None], |later| later.into_iter().map(Some).collect()));
    }
    full
}

/// The changes that a `run` made after the `first`, unless a record is damaged.
fn continued(first: &Option<Record>, run: &[Delta]) -> Option<Vec<Record>> {
    let Some(Record::Changed { path, after: Some(entry), .. }) = first else { return None };
    let (mut before, mut text, mut changes) = (entry.clone(), entry.bytes.to_vec(), Vec::new());
    let kept_apart = (BYTES_KEPT_APART / text.len().max(1)).max(1);
    for (done, Delta { head, tail, middle }) in run.iter().enumerate() {
        let end = text.len().checked_sub(*tail).filter(|end| head <= end)?;
        text.splice(*head..end, middle.iter().copied());
        if run.len() - done <= kept_apart {
            let after = Entry { bytes: text[..].into(), ..before };
            let before = Some(std::mem::replace(&mut before, after.clone()));
            changes.push(Record::Changed { path: path.clone(), before, after: Some(after) });
        }
    }
    Some(changes)
}

/// Deletes the oldest checkpoints, of whichever session, until the rest fit.
pub(crate) fn prune(store: &Path) {
    let children = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    let files = children(store).flat_map(|session| children(&session.path()));
    let mut files: Vec<_> =
        files.filter_map(|file| Some((file.metadata().ok()?, file.path()))).collect();
    files.sort_by_key(|(metadata, _)| std::cmp::Reverse(metadata.modified().ok()));
    let mut total = 0;
    for (metadata, path) in files {
        total += metadata.len().max(BLOCK_BYTES);
        if total > MAX_TOTAL_BYTES && fs::remove_file(&path).is_ok() {
            _ = path.parent().map(fs::remove_dir);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, SystemTime};

    use super::*;

    #[test]
    fn the_oldest_checkpoints_go_first() {
        let store = tempfile::tempdir().unwrap();
        let names = ["one/new", "two/middle", "one/old", "three/oldest"];
        for (age, name) in names.iter().enumerate() {
            let path = store.path().join(name);
            create_private_folder(path.parent().unwrap()).unwrap();
            let file = File::create(path).unwrap();
            file.set_len(MAX_TOTAL_BYTES / 2).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(age as u64)).unwrap();
        }
        prune(store.path());
        assert_eq!(names.map(|name| store.path().join(name).exists()), [true, true, false, false]);
        assert!(!store.path().join("three").exists());
    }
}
