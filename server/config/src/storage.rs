//! Folders and files under `$DEEPCODE_HOME`, which hold raw text and so are the user's alone.

use std::fs::OpenOptions;
use std::path::{Path, PathBuf};

pub use deepcode_platform::files::create_private_folder;

/// Undo's copies of every project's files.
pub fn checkpoints_folder(home: &Path) -> PathBuf {
    home.join("checkpoints")
}

/// Options that give a new file mode 0600.
pub fn private_file() -> OpenOptions {
    deepcode_platform::files::options_with_mode(0o600)
}

/// The name of a project's own folder there: its name for people, and a hash of its path.
pub fn project_key(root: &Path) -> String {
    let name = root.file_name().unwrap_or_default().to_string_lossy();
    let name: String = name.chars().filter(char::is_ascii_alphanumeric).take(32).collect();
    format!("{name}-{}", &blake3::hash(root.as_os_str().as_encoded_bytes()).to_hex()[..16])
}
