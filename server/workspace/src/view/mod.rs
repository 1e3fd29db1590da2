//! One session's view: the disk, overlaid by open buffers, overlaid by its own pending hunks.

mod accept;
mod list;
mod propose;
mod stored;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use stored::StoredView;

use crate::buffer::Buffers;
use crate::draft::Draft;
use crate::lines::Fingerprint;
use crate::reader::{Reader, ReaderKey};
use crate::state::{Session, SessionKey, State};
use crate::{Bytes, Difference, Differs, Error, Extent, HunkId, Note, Selection, Workspace, disk};

/// What one session sees and proposes. Its pending hunks go when the last clone does.
#[derive(Clone)]
pub struct View(Arc<Handle>);

struct Handle {
    workspace: Workspace,
    key: SessionKey,
    reader: ReaderKey,
    /// The view that a sub-agent's or a program's was made from.
    parent: Option<View>,
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.workspace.with(|state| {
            if self.parent.is_none() {
                state.changed |= state.sessions.remove(&self.key).is_some();
            } else if let Some(session) = state.sessions.get_mut(&self.key) {
                session.readers.remove(&self.reader);
            }
        });
    }
}

impl View {
    pub(crate) fn new(workspace: Workspace) -> Self {
        let key = workspace.with(|state| {
            state.views_made += 1;
            SessionKey(state.views_made)
        });
        Self(Arc::new(Handle { workspace, key, reader: ReaderKey::default(), parent: None }))
    }

    /// The same files and pending hunks, for another model that has read none of them.
    pub fn for_sub_agent(&self) -> Self {
        self.with_reader(Reader::child)
    }

    /// The same for a program that this view's model wrote. What it reads, the model has not seen.
    pub fn for_program(&self) -> Self {
        self.with_reader(|reader, _| reader.program_of(self.0.reader))
    }

    /// `derive` is given this view's reader, and the number of notes so far.
    fn with_reader(&self, derive: impl FnOnce(&Reader, usize) -> Reader) -> Self {
        let reader = self.with(none, |session, state| {
            state.views_made += 1;
            let (key, notes) = (ReaderKey(state.views_made), session.notes.len());
            let child = derive(session.reader(self.0.reader), notes);
            session.readers.insert(key, child);
            key
        });
        let (workspace, parent) = (self.workspace().clone(), Some(self.clone()));
        Self(Arc::new(Handle { workspace, key: self.0.key, reader, parent }))
    }

    pub fn workspace(&self) -> &Workspace {
        &self.0.workspace
    }

    /// A file of at most `limit` bytes. Only a closed file shows its byte-order mark.
    pub fn read(&self, path: &Path, limit: u64) -> Result<Bytes, Error> {
        let overlaid = self.with(involving(path), |session, state| {
            let overlaid =
                state.buffers.of_file(path).is_some() || session.drafts.iter().any(involving(path));
            overlaid.then(|| session.read(&state.buffers, path, limit))
        });
        // Plain reads stay outside the lock, where they can run side by side.
        let content = overlaid.unwrap_or_else(|| disk::read(path, limit))?;
        content.ok_or_else(|| Error::NotFound(path.into()))
    }

    /// Records that the model was shown `content`, which a later whole-file write may replace.
    pub fn mark_read(&self, path: &Path, content: &[u8], extent: Extent) {
        let fingerprint = Fingerprint::of(content);
        self.with(none, |session, _| session.reader(self.0.reader).look(path, fingerprint, extent));
    }

    /// The files that the view shows other than the disk has them. `None` is a file that is gone.
    pub fn overlay(&self) -> BTreeMap<PathBuf, Option<Bytes>> {
        self.with(all, |session, state| {
            let unsaved = state.buffers.0.iter().filter(|it| !it.is_clean()).map(|it| &*it.path);
            let content = |path| session.read(&state.buffers, path, u64::MAX).ok().flatten();
            session
                .pending_paths()
                .chain(unsaved)
                .map(|path| (path.into(), content(path)))
                .collect()
        })
    }

    /// Which files differ from the disk, and how. A file can differ in two ways.
    pub fn differences(&self) -> Vec<Difference> {
        let behind = self.workspace().with(State::check_disk);
        let mut differences: Vec<_> = self.with(all, |session, state| {
            let unsaved = state.buffers.0.iter().filter_map(|buffer| {
                let is_behind = behind.iter().any(|(path, ..)| *path == buffer.editor_path);
                let how = match buffer.is_clean() {
                    true => is_behind.then_some(Differs::Diverged)?,
                    false if buffer.holds_accepted => Differs::AcceptedUnsaved,
                    false if buffer.diverged => Differs::Diverged,
                    false => Differs::UserUnsaved,
                };
                Some((&*buffer.path, how))
            });
            let pending = session.pending_paths().map(|path| (path, Differs::Pending));
            pending
                .chain(unsaved)
                .map(|(path, how)| Difference { path: path.into(), how })
                .collect()
        });
        differences.sort();
        differences.dedup();
        differences
    }

    /// Drops hunks, and keeps the news for the model. Returns those dropped.
    pub fn reject(
        &self,
        selection: Selection,
        comment: Option<String>,
    ) -> Result<Vec<HunkId>, Error> {
        self.with(all, |session, state| {
            let ids = session.select(selection)?;
            for draft in &session.drafts {
                let rejected = draft.tags().filter(|tag| ids.contains(&tag.id));
                let diff =
                    brief(rejected.map(|tag| draft.excerpt(tag.id, &state.buffers)).collect());
                if !diff.is_empty() {
                    let (path, comment) = (draft.path.clone(), comment.clone());
                    session.notes.push(Note::Rejected { path, diff, comment });
                }
            }
            session.remove(&ids);
            state.changed = true;
            Ok(ids)
        })
    }

    /// What was rejected or became conflicted since the last call.
    pub fn take_notes(&self) -> Vec<Note> {
        self.with(all, |session, state| {
            for draft in &mut session.drafts {
                let news = draft.tags().filter(|tag| tag.conflicted && !tag.reported);
                let diff = brief(news.map(|tag| draft.excerpt(tag.id, &state.buffers)).collect());
                if !diff.is_empty() {
                    session.notes.push(Note::Conflicted { path: draft.path.clone(), diff });
                }
                draft.tags_mut().for_each(|tag| tag.reported = tag.conflicted);
            }
            if self.0.parent.is_none() {
                return std::mem::take(&mut session.notes);
            }
            // They stay for the other sub-agents, and for the session's own model.
            let count = session.notes.len();
            let heard = std::mem::replace(&mut session.reader(self.0.reader).notes_heard, count);
            session.notes.iter().skip(heard).cloned().collect()
        })
    }

    /// Runs `action` on this session, once the `chosen` drafts have caught up with their files.
    /// For that time the session is not among the state's own.
    pub(crate) fn with<T>(
        &self,
        chosen: impl Fn(&Draft) -> bool,
        action: impl FnOnce(&mut Session, &mut State) -> T,
    ) -> T {
        self.workspace().with(|state| {
            let mut session = state.sessions.remove(&self.0.key).unwrap_or_default();
            state.changed |= session.catch_up(&state.buffers, chosen);
            let result = action(&mut session, state);
            state.sessions.insert(self.0.key, session);
            result
        })
    }
}

pub(crate) fn all(_: &Draft) -> bool {
    true
}

pub(crate) fn none(_: &Draft) -> bool {
    false
}

fn involving(path: &Path) -> impl Fn(&Draft) -> bool {
    move |draft| draft.involves(path)
}

/// Enough of a diff for the model to know its own edit by. Cutting it could show part of a secret
/// that the masker would no longer know, so a long one is only counted.
fn brief(diff: String) -> String {
    const MAX_BYTES: usize = 2000;
    if diff.len() <= MAX_BYTES {
        diff
    } else {
        format!("({} changed lines)\n", diff.lines().count())
    }
}

impl Session {
    fn read(&self, buffers: &Buffers, path: &Path, limit: u64) -> Result<Option<Bytes>, Error> {
        match self.shown_at(path) {
            Some(index) => {
                let content = self.drafts[index].shown(buffers);
                disk::check_size(path, content.len() as u64, limit)?;
                Ok(Some(content))
            }
            None if self.vacates(path) => Ok(None),
            None => buffers.read(path, limit),
        }
    }

    /// The draft that decides what the view shows at `path`.
    fn shown_at(&self, path: &Path) -> Option<usize> {
        self.drafts.iter().position(|draft| draft.shown_at() == Some(path) && draft.is_live())
    }

    fn pending_paths(&self) -> impl Iterator<Item = &Path> {
        let live = self.drafts.iter().filter(|draft| draft.is_live());
        live.flat_map(|draft| [Some(&*draft.path), draft.shown_at()]).flatten()
    }

    fn select(&self, selection: Selection) -> Result<Vec<HunkId>, Error> {
        let tags = || self.drafts.iter().flat_map(Draft::tags);
        match selection {
            Selection::All => Ok(self.ids()),
            Selection::Unflagged => Ok(tags()
                .filter(|tag| tag.flag.is_none() && !tag.conflicted)
                .map(|tag| tag.id)
                .collect()),
            Selection::Only(ids) => match ids.iter().find(|id| tags().all(|tag| tag.id != **id)) {
                Some(unknown) => Err(Error::UnknownHunk(*unknown)),
                None => Ok(ids),
            },
        }
    }
}
