//! How paths, programs and variables are named.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use crate::ShellProgram;

/// What may follow a program's name in the name of its file.
pub const PROGRAM_SUFFIXES: &[&str] = &[""];

/// The variable that names the folder for programs' settings.
pub const SETTINGS_VARIABLE: &str = "XDG_CONFIG_HOME";

/// The one spelling of a path that exists.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize()
}

/// Refuses a spelling that could hide which file it stands for.
pub fn check_spelling(_: &Path) -> io::Result<()> {
    Ok(())
}

/// With `/` between its parts, as patterns and patches have it.
pub fn slashed(path: &Path) -> Cow<'_, Path> {
    path.into()
}

/// The path that the shell means by `word`, when it is in `folder`.
pub fn shell_path(folder: &Path, word: &str) -> PathBuf {
    folder.join(word)
}

/// The spelling under which a variable is looked up.
pub fn variable(name: &OsStr) -> Cow<'_, OsStr> {
    name.into()
}

/// What to start for `program`. `find` looks on `PATH`, where the system would not do so itself.
pub fn startable(program: PathBuf, _find: impl Fn(&str) -> Option<PathBuf>) -> PathBuf {
    program
}

/// `find` looks for a program on `PATH`.
pub fn shell(find: impl Fn(&str) -> Option<PathBuf>) -> io::Result<ShellProgram> {
    let bash = find("bash");
    Ok(ShellProgram { is_bash: bash.is_some(), path: bash.unwrap_or_else(|| "/bin/sh".into()) })
}
