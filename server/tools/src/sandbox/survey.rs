//! Finds the sensitive files, links and repositories of the workspace before each command.
//!
//! A folder is listed again only if its change time has moved, so a survey costs one `stat` a folder.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use deepcode_config::{Rule, Security};
use deepcode_platform::files;
use deepcode_policy::Policy;

pub(super) const MAX_FOLDERS: usize = 100_000;
/// As deep as `target/debug/deps`.
const OUTPUT_DEPTH: usize = 2;

/// A folder that holds one of these is build output or a Python environment.
pub(crate) const GENERATED_MARKS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];
pub(crate) const NODE_MODULES: &str = "node_modules";

#[derive(Default)]
pub(crate) struct Surveyor {
    listings: HashMap<OsString, Listing>,
    /// The settings that said which files in them may be read.
    judged_by: (Vec<Rule>, Vec<PathBuf>, bool),
}

#[derive(Default)]
pub(crate) struct Survey {
    /// Also the files that a rule closes to reading.
    pub(super) sensitive: Vec<PathBuf>,
    pub(super) links: Vec<PathBuf>,
    /// The folders that hold a `.git`.
    pub(super) repositories: Vec<PathBuf>,
    /// There are more than [`MAX_FOLDERS`].
    pub(super) is_partial: bool,
    /// The folders with one of the [`GENERATED_MARKS`], which are not entered.
    generated: Vec<PathBuf>,
    last_change: Option<SystemTime>,
}

#[derive(Default)]
struct Listing {
    /// The folder's change time, unless that was so recent that it could change again unseen.
    changed: Option<SystemTime>,
    folders: Vec<PathBuf>,
    sensitive: Vec<PathBuf>,
    links: Vec<PathBuf>,
    is_repository: bool,
    is_generated: bool,
}

impl Surveyor {
    pub(crate) fn survey(&mut self, policy: &Policy, security: &Security) -> Survey {
        let judged_by = (
            security.rules.clone(),
            security.blocked_directories.clone(),
            security.allow_sensitive_reads,
        );
        if self.judged_by != judged_by {
            *self = Self { listings: HashMap::new(), judged_by };
        }
        let mut earlier = std::mem::take(&mut self.listings);
        self.listings.reserve(earlier.len());
        let mut survey = Survey::default();
        let mut waiting = policy.roots().to_vec();
        while let Some(folder) = waiting.pop() {
            if self.listings.len() == MAX_FOLDERS {
                survey.is_partial = true;
                break;
            }
            let Some(changed) = change_time(&folder) else { continue };
            let unchanged =
                earlier.remove(folder.as_os_str()).filter(|old| old.changed == Some(changed));
            let listing = unchanged.unwrap_or_else(|| list(&folder, changed, policy));
            waiting.extend_from_slice(&listing.folders);
            survey.sensitive.extend_from_slice(&listing.sensitive);
            survey.links.extend_from_slice(&listing.links);
            survey.repositories.extend(listing.is_repository.then(|| folder.clone()));
            survey.generated.extend(listing.is_generated.then(|| folder.clone()));
            survey.last_change = survey.last_change.max(Some(changed));
            self.listings.insert(folder.into(), listing);
        }
        survey
    }
}

impl Survey {
    /// When a file was last made or removed in the workspace or in `places`, as a build does.
    pub(crate) fn last_change(&self, places: &[PathBuf], roots: &[PathBuf]) -> SystemTime {
        let outputs =
            self.generated.iter().chain(places.iter().filter(|place| !roots.contains(place)));
        let changes = outputs.filter_map(|folder| last_change_within(folder, OUTPUT_DEPTH));
        changes.chain(self.last_change).max().unwrap_or(SystemTime::UNIX_EPOCH)
    }
}

fn last_change_within(folder: &Path, depth: usize) -> Option<SystemTime> {
    let entries =
        (depth > 0).then(|| fs::read_dir(folder)).into_iter().flatten().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    folders
        .filter_map(|entry| last_change_within(&entry.path(), depth - 1))
        .chain(change_time(folder))
        .max()
}

pub(crate) fn change_time(path: &Path) -> Option<SystemTime> {
    fs::symlink_metadata(path).ok().as_ref().map(files::change_time)
}

fn list(folder: &Path, changed: SystemTime, policy: &Policy) -> Listing {
    let mut listing =
        Listing { changed: has_settled(changed).then_some(changed), ..Listing::default() };
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let (name, path) = (entry.file_name(), entry.path());
        listing.is_generated |= GENERATED_MARKS.iter().any(|mark| name == *mark);
        if name == ".git" {
            listing.is_repository = true;
        } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            listing.folders.extend((name != NODE_MODULES).then_some(path));
        } else if !policy.may_read(&path) {
            listing.sensitive.push(path);
        } else if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
            listing.links.push(path);
        }
    }
    if listing.is_generated {
        listing.folders.clear();
    }
    listing
}

/// File times move in ticks: of milliseconds, or of up to two seconds where they have no fraction.
fn has_settled(changed: SystemTime) -> bool {
    let is_whole =
        changed.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|time| time.subsec_nanos() == 0);
    let tick = Duration::from_millis(if is_whole { 2000 } else { 20 });
    changed.elapsed().is_ok_and(|age| age > tick)
}
