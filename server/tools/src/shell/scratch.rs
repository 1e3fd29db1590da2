//! A folder that belongs to one session and goes with it, even if the server is killed.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

use deepcode_platform::files::{create_private_folder, set_mode};

pub(crate) struct Scratch {
    path: PathBuf,
    /// Tells other servers that the folder is in use. The system releases it at a crash.
    _lock: File,
    /// Removes the folders of servers that crashed.
    sweeper: Option<JoinHandle<()>>,
}

impl Scratch {
    pub(crate) fn create(parent: &Path) -> io::Result<Self> {
        create_private_folder(parent)?;
        // Held so that no other server takes the new folder for abandoned before it is locked.
        let turn = File::open(parent)?;
        turn.lock()?;
        let abandoned: Vec<_> = fs::read_dir(parent)?
            .flatten()
            .filter_map(|entry| Self::lock(entry.path()).ok())
            .collect();
        let mut scratch = Self::lock(
            tempfile::Builder::new().prefix("").tempdir_in(parent.canonicalize()?)?.keep(),
        )?;
        scratch.sweeper = Some(std::thread::spawn(|| drop(abandoned)));
        Ok(scratch)
    }

    /// A folder inside, created if need be.
    pub(crate) fn folder(&self, name: &str) -> io::Result<PathBuf> {
        let path = self.path.join(name);
        create_private_folder(&path)?;
        Ok(path)
    }

    fn lock(path: PathBuf) -> io::Result<Self> {
        let lock = File::open(&path)?;
        lock.try_lock()?;
        Ok(Self { path, _lock: lock, sweeper: None })
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove_tree(&self.path);
        self.sweeper.take().map(JoinHandle::join);
    }
}

/// Removes a file or a folder as far as it can, also folders that were made read-only, as Go and
/// overlays do. What is left is tried again by the next session.
pub(crate) fn remove_tree(path: &Path) {
    if !path.symlink_metadata().is_ok_and(|status| status.is_dir()) {
        let _ = fs::remove_file(path);
        return;
    }
    let _ = set_mode(path, 0o700);
    fs::read_dir(path).into_iter().flatten().flatten().for_each(|entry| remove_tree(&entry.path()));
    let _ = fs::remove_dir(path);
}
