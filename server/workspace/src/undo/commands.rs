//! Learning what a command changed, by looking at the mirror before and after it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant, SystemTime};

use deepcode_config::checkpoints_folder;
use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::checkpoint::{self, Record};
use super::mirror::{Mirror, Node, Seen};
use super::{Gap, Uncovered};
use crate::{View, Workspace};

/// File times come from a clock that lags by up to a tick of the kernel.
const CLOCK_LAG: Duration = Duration::from_millis(20);
const PREPARE_EVERY: Duration = Duration::from_secs(60);
/// How much of one command's work a checkpoint takes.
const MAX_RECORDED_BYTES: usize = 128 << 20;

/// Shared by all sessions.
#[derive(Default)]
pub(crate) struct Tracker {
    mirror: Option<Mirror>,
    prepared: Option<Instant>,
    /// What each running command has changed so far.
    running: Vec<Weak<Mutex<Vec<Seen>>>>,
}

impl Tracker {
    fn update(&mut self) {
        self.running.retain(|command| command.strong_count() > 0);
        let seen = self.mirror.as_mut().map(Mirror::update).unwrap_or_default();
        for command in self.running.iter().filter_map(Weak::upgrade) {
            command.lock().extend(seen.iter().cloned());
        }
    }

    fn prepare(&mut self, roots: Vec<PathBuf>, home: &Path) {
        self.update();
        let is_idle = self.running.is_empty();
        self.mirror.take_if(|mirror| is_idle && !mirror.serves(&roots));
        if self.mirror.is_none() {
            self.mirror = Mirror::new(roots, home, &checkpoints_folder(home)).ok();
        }
    }
}

impl Workspace {
    /// Copies the workspace in the background, ahead of the first command that needs the copy, and
    /// prunes old checkpoints. `home` is the folder of all stored state.
    pub fn prepare_for_commands(&self, home: &Path) {
        let Ok(mut tracker) = self.tracker().try_lock_owned() else { return };
        if tracker.prepared.is_some_and(|time| time.elapsed() < PREPARE_EVERY) {
            return;
        }
        tracker.prepared = Some(Instant::now());
        let (roots, home) = (self.roots(), home.to_owned());
        std::thread::spawn(move || {
            tracker.prepare(roots, &home);
            drop(tracker);
            checkpoint::prune(&checkpoints_folder(&home));
        });
    }

    /// On a plain thread, which unlike the runtime's own cannot hold up the process's exit.
    async fn track<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Tracker) -> T + Send + 'static,
    ) -> Option<T> {
        let mut tracker = self.tracker().lock_owned().await;
        let (done, result) = oneshot::channel();
        std::thread::spawn(move || done.send(work(&mut tracker)).is_ok());
        result.await.ok()
    }
}

/// A command that is being watched. Until [`Self::finish`], the checkpoint counts it as cut off.
#[must_use]
pub struct WatchedCommand {
    view: View,
    began: SystemTime,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl View {
    /// To be called right before a command that may write.
    pub async fn watch_command(&self, home: &Path) -> WatchedCommand {
        let seen = Arc::default();
        let (roots, home, command) =
            (self.workspace().roots(), home.to_owned(), Arc::downgrade(&seen));
        let begin = move |tracker: &mut Tracker| {
            tracker.prepare(roots, &home);
            tracker.running.push(command);
        };
        self.workspace().track(begin).await;
        self.checkpoint().inspect(|checkpoint| checkpoint.append([Record::CommandBegan]));
        WatchedCommand { view: self.clone(), began: SystemTime::now(), seen }
    }
}

impl WatchedCommand {
    /// Adds what the command changed to the turn's checkpoint.
    pub async fn finish(self) {
        self.finish_beside(Vec::new()).await;
    }

    /// The same, where commands in the background are writing to the files in `background`.
    pub async fn finish_beside(self, background: Vec<PathBuf>) {
        let workspace = self.view.workspace().clone();
        let record = move |tracker: &mut Tracker| {
            tracker.update();
            let (mirror, checkpoint) = (tracker.mirror.as_ref()?, self.view.checkpoint()?);
            checkpoint.append(self.records(mirror, background).chain([Record::CommandEnded]));
            Some(())
        };
        workspace.track(record).await;
    }

    fn records(&self, mirror: &Mirror, background: Vec<PathBuf>) -> impl Iterator<Item = Record> {
        let seen = std::mem::take(&mut *self.seen.lock());
        let saved: HashSet<_> = self.view.workspace().with(|state| {
            let meanwhile = state.written.iter().filter(|(_, time)| **time >= self.began);
            meanwhile.map(|(path, _)| path.clone()).collect()
        });
        let copied =
            seen.iter().filter_map(|it| it.before.as_ref()).filter(|it| it.content.is_ok());
        let copied: HashSet<_> = copied.map(|node| node.inode).collect();
        let is_old = |node: &Node| node.born.is_some_and(|born| born + CLOCK_LAG < self.began);
        // Taking back a file that was moved in would destroy its only copy.
        let is_foreign = move |node: &Node| is_old(node) && !copied.contains(&node.inode);
        // So might taking back what `gzip` made of an ignored file.
        let deleted_uncovered = deletes_uncovered(&seen);
        let may_hold_it = move |node: &Node| {
            deleted_uncovered
                && !is_old(node)
                && node.content.as_ref().is_ok_and(|it| !it.is_empty())
        };
        let mut room = MAX_RECORDED_BYTES;
        seen.into_iter().map(move |Seen { path, before, after }| {
            let mut entry = |node: &Option<Node>| {
                let Some(node) = node else { return Ok(None) };
                let entry = mirror.entry(node)?;
                room = room.checked_sub(entry.bytes.len()).ok_or(Gap::TooLarge)?;
                Ok(Some(entry))
            };
            let gap = match (entry(&before), entry(&after)) {
                (Err(gap), _) | (_, Err(gap)) => gap,
                _ if background.contains(&path) => Gap::Background,
                _ if saved.contains(&path) => Gap::SavedMeanwhile,
                _ if after.as_ref().is_some_and(&is_foreign) => Gap::MovedIn,
                _ if before.is_none() && after.as_ref().is_some_and(may_hold_it) => {
                    Gap::MaybeOnlyCopy
                }
                _ if path.to_str().is_none() => Gap::Unreadable,
                (Ok(before), Ok(after)) => return Record::Changed { path, before, after },
            };
            Record::Uncovered(Uncovered { gap, path: path.to_string_lossy().as_ref().into() })
        })
    }
}

/// Whether something of which there is no copy is gone, and not just moved.
fn deletes_uncovered(seen: &[Seen]) -> bool {
    // Inodes are reused, and only a time of birth tells a covered newcomer from what was moved.
    let arrived = seen.iter().filter_map(|it| it.after.as_ref());
    let arrived = arrived.filter(|it| it.content.is_err() || it.born.is_some());
    let arrived: HashSet<_> = arrived.map(|it| (it.inode, it.born)).collect();
    let mut gone = seen.iter().filter(|it| it.after.is_none()).filter_map(|it| it.before.as_ref());
    gone.any(|it| it.content.is_err() && !arrived.contains(&(it.inode, it.born)))
}
