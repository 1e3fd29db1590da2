//! Python's bytecode cache.
//!
//! Python trusts it while a source has the same size and the same time in whole seconds, so a fresh
//! time stamp is not enough to have a quick edit noticed.

use std::fs;
use std::path::{Path, PathBuf};

pub(super) const FOLDER: &str = "__pycache__";

/// The files that Python and pytest have compiled from `source`.
pub(super) fn compiled_from(source: &Path) -> Vec<PathBuf> {
    let name = source.file_name().unwrap_or_default().as_encoded_bytes();
    let Some(start) = name.strip_suffix(b"py").filter(|start| start.ends_with(b".")) else {
        return Vec::new();
    };
    let cached = fs::read_dir(source.with_file_name(FOLDER)).into_iter().flatten().flatten();
    cached
        .filter(|entry| entry.file_name().as_encoded_bytes().starts_with(start))
        .map(|entry| entry.path())
        .collect()
}
