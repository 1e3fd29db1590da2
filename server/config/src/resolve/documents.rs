//! Finds and reads the settings files of the user and of one project.

use std::path::{Path, PathBuf};

use crate::Environment;
use crate::document::Document;
use crate::hooks::PROJECT_HOOK_FILES;
use crate::links::resolved;

pub(super) struct Documents<'a> {
    pub(super) environment: &'a Environment,
    pub(super) home: &'a Path,
    pub(super) project_root: &'a Path,
    /// A path, and the text to take for it instead of the disk's.
    pub(super) unsaved: Option<(&'a Path, &'a str)>,
}

impl Documents<'_> {
    pub(super) fn of_user(&self, name: &str) -> Document {
        self.read(&self.home.join(name))
    }

    /// The nearest file of this name, in the project's root or above it.
    pub(super) fn of_project(&self, name: &str) -> Document {
        // In the home folder, these names are no project's.
        let user_home = self.environment.user_home().filter(|_| PROJECT_HOOK_FILES.contains(&name));
        let (home, user_home) = (resolved(self.home), user_home.map(resolved));
        let is_users = |folder: &Path| {
            folder.join(name).parent() == Some(&home) || Some(folder) == user_home.as_deref()
        };
        let exists =
            |path: &PathBuf| path.symlink_metadata().is_ok() || self.unsaved_text(path).is_some();
        let folders = self.project_root.ancestors().filter(|folder| !is_users(folder));
        match folders.map(|folder| folder.join(name)).find(exists) {
            Some(path) => self.read(&path),
            None => Document::parse(&self.project_root.join(name), String::new()),
        }
    }

    fn read(&self, path: &Path) -> Document {
        match self.unsaved_text(path) {
            Some(text) => Document::parse(path, text.to_owned()),
            None => Document::read(path),
        }
    }

    fn unsaved_text(&self, path: &Path) -> Option<&str> {
        self.unsaved.filter(|(it, _)| resolved(it) == resolved(path)).map(|(_, text)| text)
    }
}
