//! A copy of the workspace, so that what a command overwrites can still be had afterwards.
//!
//! The copy is one file without a name. No other process can open it, and it is gone when ours is.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use deepcode_config::create_private_folder;
use deepcode_platform::files;
use deepcode_platform::linux::Watcher;
use ignore::{IncrementalIgnore, WalkBuilder};

use super::Gap;
use super::entry::{Entry, Kind};

const MAX_FILE_BYTES: u64 = 8 << 20;
const MAX_BYTES: u64 = 1 << 30;
const MAX_PATHS: usize = 200_000;
/// A file written twice within its file system's clock tick keeps its times. FAT's is the longest.
const CLOCK_TICK: Duration = Duration::from_secs(2);
/// Met by an editor that was started in `/`. Reading what is in them can have effects.
const KERNEL_FOLDERS: [&str; 3] = ["/dev", "/proc", "/sys"];
const VERSION_CONTROL: [&str; 4] = [".git", ".hg", ".jj", ".svn"];

pub(crate) fn is_version_control(path: &Path) -> bool {
    path.iter().any(|name| VERSION_CONTROL.iter().any(|known| name == *known))
}

/// What the mirror knows of one path.
#[derive(Clone)]
pub(crate) struct Node {
    kind: Kind,
    mode: u32,
    pub(crate) inode: u64,
    pub(crate) born: Option<SystemTime>,
    /// Size and change time. A folder's say only that its children changed, so it has none.
    stamp: Option<(u64, SystemTime)>,
    /// The content may change without the stamp.
    unsure: bool,
    /// Where the content is in the copy.
    pub(crate) content: Result<Range<u64>, Gap>,
}

impl Node {
    fn new(metadata: &Metadata, inode: u64, content: Result<Range<u64>, Gap>) -> Self {
        let kind = Kind::of(metadata);
        let changed = files::change_time(metadata);
        Self {
            kind,
            mode: files::mode(metadata),
            inode,
            born: metadata.created().ok().filter(|_| kind != Kind::Folder),
            stamp: (kind != Kind::Folder).then_some((metadata.len(), changed)),
            unsure: SystemTime::now() < changed + CLOCK_TICK,
            content,
        }
    }

    fn looks_like(&self, other: &Self) -> bool {
        (self.kind, self.mode, self.inode, self.stamp)
            == (other.kind, other.mode, other.inode, other.stamp)
    }

    fn same(&self, other: &Self) -> bool {
        let same_copy =
            (self.kind, self.mode, &self.content) == (other.kind, other.mode, &other.content);
        same_copy && (self.content.is_ok() || self.looks_like(other))
    }

    fn is_listed(&self) -> bool {
        self.kind == Kind::Folder && self.content.is_ok()
    }
}

#[derive(Clone)]
pub(crate) struct Seen {
    pub(crate) path: PathBuf,
    pub(crate) before: Option<Node>,
    pub(crate) after: Option<Node>,
}

pub(crate) struct Mirror {
    roots: Vec<PathBuf>,
    /// Our own state, should it lie in the workspace.
    home: PathBuf,
    ignores: Vec<IncrementalIgnore>,
    watcher: Watcher,
    folders: HashMap<PathBuf, HashMap<OsString, Node>>,
    paths: usize,
    /// Files with other names, through which they can be written unseen.
    linked: BTreeSet<PathBuf>,
    copy: File,
    /// How long the copy may get. It never takes the room that the user's work needs.
    room: u64,
    length: u64,
    first_length: u64,
    seen: Vec<Seen>,
}

impl Mirror {
    pub(crate) fn new(roots: Vec<PathBuf>, home: &Path, store: &Path) -> io::Result<Self> {
        create_private_folder(store)?;
        let mut mirror = Self {
            roots,
            home: deepcode_config::real_path(home)?,
            ignores: Vec::new(),
            watcher: Watcher::start(),
            folders: HashMap::new(),
            paths: 0,
            linked: BTreeSet::new(),
            copy: tempfile::tempfile_in(store)?,
            room: MAX_BYTES.min(files::free_space(store)? / 4),
            length: 0,
            first_length: 0,
            seen: Vec::new(),
        };
        mirror.walk(Report::Nothing);
        mirror.first_length = mirror.length;
        Ok(mirror)
    }

    /// The copy only grows, so it is made anew once old versions may fill much of it.
    pub(crate) fn serves(&self, roots: &[PathBuf]) -> bool {
        self.roots == roots && self.length - self.first_length < self.room / 4
    }

    /// Catches up with the disk, and returns what changed.
    pub(crate) fn update(&mut self) -> Vec<Seen> {
        let touched = self.watcher.touched();
        let links = self.linked.len();
        let mut complete = touched.is_some();
        let rules_change =
            |path: &PathBuf| path.ends_with(".gitignore") || self.roots.contains(path);
        let touched = touched.unwrap_or_default();
        complete &= !touched.iter().any(rules_change);
        for path in touched {
            if let Some(node) = self.siblings(&path).and_then(|it| it.get_mut(path.file_name()?)) {
                node.unsure = true;
            }
            if complete {
                self.visit(&path, Report::Changes);
            }
        }
        if !complete || self.linked.len() > links {
            self.walk(Report::Changes);
        }
        for path in self.linked.clone() {
            self.visit(&path, Report::Changes);
        }
        std::mem::take(&mut self.seen)
    }

    pub(crate) fn entry(&self, node: &Node) -> Result<Entry, Gap> {
        let place = node.content.clone()?;
        let mut bytes = vec![0; (place.end - place.start) as usize];
        self.copy_at(place.start)
            .and_then(|mut copy| copy.read_exact(&mut bytes))
            .map_err(|_| Gap::Unreadable)?;
        Ok(Entry { kind: node.kind, mode: node.mode, bytes: bytes.into() })
    }

    fn copy_at(&self, offset: u64) -> io::Result<&File> {
        (&self.copy).seek(SeekFrom::Start(offset)).map(|_| &self.copy)
    }

    fn walk(&mut self, report: Report) {
        let matchers = |root: &PathBuf| {
            // In a repository the rules are git's, which end at its top. Outside they still count.
            let in_repository = root.ancestors().any(|folder| folder.join(".git").exists());
            let mut builder = WalkBuilder::new(root);
            builder
                .hidden(false)
                .ignore(false)
                .require_git(in_repository)
                .current_dir(root)
                .build_matchers()
        };
        self.ignores = self.roots.iter().flat_map(matchers).collect();
        for root in self.roots.clone() {
            self.list(&root, report);
        }
    }

    fn list(&mut self, folder: &Path, report: Report) {
        self.watcher.watch(folder);
        let known = self.folders.entry(folder.into()).or_default();
        let found = fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.file_name());
        for name in BTreeSet::from_iter(found.chain(known.keys().cloned())) {
            self.visit(&folder.join(name), report);
        }
    }

    /// Brings one path, and everything under it, up to date.
    fn visit(&mut self, path: &Path, report: Report) {
        let (Some(name), Some(siblings)) = (path.file_name(), self.siblings(path)) else { return };
        let before = siblings.remove(name);
        self.paths -= usize::from(before.is_some());
        let after = self.look(path, before.as_ref());
        if let (Some(node), Some(siblings)) = (&after, self.siblings(path)) {
            siblings.insert(name.into(), node.clone());
            self.paths += 1;
        }
        // What a folder held while it was not covered is not known, so nothing in it is news.
        let is_gap = |node: &Option<Node>| node.as_ref().is_some_and(|it| it.content.is_err());
        let within = if is_gap(&before) || is_gap(&after) { Report::Nothing } else { report };
        if after.as_ref().is_some_and(Node::is_listed) {
            self.list(path, within);
        } else {
            self.forget(path, within);
        }
        if !matches!((&before, &after), (Some(before), Some(after)) if before.same(after)) {
            self.report(report, Seen { path: path.into(), before, after });
        }
    }

    fn forget(&mut self, folder: &Path, report: Report) {
        for (name, node) in self.folders.remove(folder).unwrap_or_default() {
            let path = folder.join(name);
            self.paths -= 1;
            self.forget(&path, report);
            self.report(report, Seen { path, before: Some(node), after: None });
        }
    }

    fn report(&mut self, report: Report, seen: Seen) {
        if report == Report::Changes && (seen.before.is_some() || seen.after.is_some()) {
            self.seen.push(seen);
        }
    }

    fn look(&mut self, path: &Path, before: Option<&Node>) -> Option<Node> {
        let metadata = path.symlink_metadata().ok();
        self.linked.remove(path);
        let metadata = metadata.filter(|it| it.is_file() || it.is_dir() || it.is_symlink())?;
        let identity = files::identity(path, &metadata);
        let node = |content| Some(Node::new(&metadata, identity.inode, content));
        if self.is_ignored(path, metadata.is_dir()) {
            return node(Err(Gap::Ignored));
        }
        if metadata.is_dir() {
            let is_new = !self.folders.contains_key(path);
            return node(if is_new && self.paths >= MAX_PATHS {
                Err(Gap::TooLarge)
            } else {
                Ok(0..0)
            });
        }
        if identity.links > 1 {
            self.linked.insert(path.into());
        }
        let copied = before.filter(|before| before.content.is_ok());
        if let Some(copied) = copied.filter(|it| {
            !it.unsure && it.looks_like(&Node::new(&metadata, identity.inode, Ok(0..0)))
        }) {
            return Some(copied.clone());
        }
        node(self.copy(path, &metadata, copied))
    }

    fn copy(
        &mut self,
        path: &Path,
        metadata: &Metadata,
        copied: Option<&Node>,
    ) -> Result<Range<u64>, Gap> {
        let is_full = copied.is_none() && (self.length > self.room || self.paths >= MAX_PATHS);
        if is_full || metadata.len() > MAX_FILE_BYTES {
            return Err(Gap::TooLarge);
        }
        let bytes = Entry::read(path, metadata, MAX_FILE_BYTES).map_err(|_| Gap::Unreadable)?.bytes;
        if let Some(same) = copied.filter(|node| self.entry(node).is_ok_and(|it| it.bytes == bytes))
        {
            return same.content.clone();
        }
        self.copy_at(self.length)
            .and_then(|mut copy| copy.write_all(&bytes))
            .map_err(|_| Gap::Unreadable)?;
        self.length += bytes.len() as u64;
        Ok(self.length - bytes.len() as u64..self.length)
    }

    /// Of nested roots, the innermost decides.
    fn is_ignored(&mut self, path: &Path, is_folder: bool) -> bool {
        let rules = self.ignores.iter_mut().filter(|it| path.starts_with(it.root()));
        let Some(rules) = rules.max_by_key(|it| it.root().as_os_str().len()) else { return true };
        let within = path.strip_prefix(rules.root()).unwrap_or(path);
        path == self.home
            || KERNEL_FOLDERS.iter().any(|folder| path == Path::new(folder))
            || is_version_control(within)
            || rules.matched(within, is_folder).is_ignore()
    }

    fn siblings(&mut self, path: &Path) -> Option<&mut HashMap<OsString, Node>> {
        self.folders.get_mut(path.parent()?)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Report {
    Changes,
    Nothing,
}
