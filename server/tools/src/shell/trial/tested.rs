//! The text that a trial ran on, to tell when its result no longer holds.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;

use deepcode_workspace::View;

use super::harvest::Harvest;
use super::sources::Sources;
use super::{Files, differing, shown};
use crate::Context;
use crate::sandbox::change_time;

pub struct Tested {
    /// The name of a file that the trial saw changed in a way that no proposal carries.
    pub unproposed: Option<String>,
    /// The name of a source file that the trial made, perhaps after its tests had run.
    pub created: Option<String>,
    view: View,
    roots: Vec<PathBuf>,
    /// These are compared by their text, so that accepting them changes nothing.
    files: Files,
    ran: Range<SystemTime>,
    /// How many other source files the first look at the disk found.
    others: OnceLock<usize>,
}

impl Tested {
    pub(super) fn new(
        context: &Context,
        files: Files,
        ran: Range<SystemTime>,
        harvest: &Harvest,
    ) -> Self {
        let (view, roots) = (context.view.clone(), context.policy.roots().to_vec());
        let (unproposed, created) = (harvest.unproposed.clone(), harvest.created.clone());
        Self { unproposed, created, view, roots, files, ran, others: OnceLock::new() }
    }

    /// Whether an edit, a rejection or typing has changed the text. This is quick.
    pub fn differs_in_view(&self) -> bool {
        let now = differing(&self.view, &self.roots);
        let text = |path| now.get(path).cloned().unwrap_or_else(|| shown(&self.view, path));
        now.keys().any(|path| !self.files.contains_key(path))
            || self.files.iter().any(|(path, tested)| text(path) != *tested)
    }

    /// Whether any other source file was written, added or removed. This walks the workspace.
    pub fn differs_on_disk(&self) -> bool {
        // Only its folder shows that a file was removed before the first look. After the trial, an
        // accept changes folders too.
        let is_first = self.others.get().is_none();
        let changed_meanwhile = |folder: &Path| {
            let may_be_an_accept = |time| {
                time >= self.ran.end && self.files.keys().any(|file| file.starts_with(folder))
            };
            is_first
                && change_time(folder)
                    .is_some_and(|time| time >= self.ran.start && !may_be_an_accept(time))
        };
        let (mut differs, mut others) = (false, 0);
        let mut sources = Sources::new(&self.view);
        for root in &self.roots {
            differs |= changed_meanwhile(root);
            sources.walk(root, &mut |entry| {
                let path = entry.path();
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    differs |= changed_meanwhile(&path);
                } else if !self.files.contains_key(&path) {
                    differs |= change_time(&path).is_some_and(|time| time >= self.ran.start);
                    others += 1;
                }
            });
        }
        differs || *self.others.get_or_init(|| others) != others
    }
}

impl fmt::Debug for Tested {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.files.keys()).finish()
    }
}
