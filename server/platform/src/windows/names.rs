//! How paths, programs and variables are named.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use crate::{ShellProgram, spelling};

pub const PROGRAM_SUFFIXES: &[&str] = &[".exe", ".cmd", ".bat"];

pub const SETTINGS_VARIABLE: &str = "APPDATA";

/// Without the leading `\\?\`, which editors and shells do not use. std adds it to long paths.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    check_spelling(path)?;
    let real = path.canonicalize()?;
    let plain = real.to_str().and_then(|text| text.strip_prefix(r"\\?\"));
    let plain = plain.filter(|text| spelling::after_drive(text).is_some()).map(PathBuf::from);
    Ok(plain.unwrap_or(real))
}

pub fn check_spelling(path: &Path) -> io::Result<()> {
    spelling::check(&path.to_string_lossy()).map_err(io::Error::other)
}

pub fn slashed(path: &Path) -> Cow<'_, Path> {
    PathBuf::from(path.to_string_lossy().replace('\\', "/")).into()
}

pub fn shell_path(folder: &Path, word: &str) -> PathBuf {
    folder.join(spelling::from_bash(word))
}

pub fn variable(name: &OsStr) -> Cow<'_, OsStr> {
    name.to_ascii_uppercase().into()
}

/// Windows itself would look only for `npx.exe`, where there is `npx.cmd`.
pub fn startable(program: PathBuf, find: impl Fn(&str) -> Option<PathBuf>) -> PathBuf {
    program.to_str().and_then(find).unwrap_or(program)
}

/// The `bash` on `PATH` is usually WSL's, which runs in another system with other paths.
pub fn shell(find: impl Fn(&str) -> Option<PathBuf>) -> io::Result<ShellProgram> {
    let path = find("git").and_then(|git| spelling::bash_beside(&git)).ok_or_else(|| {
        io::Error::other("Git's bash was not found. Install Git for Windows, with `git` on PATH")
    })?;
    Ok(ShellProgram { path, is_bash: true })
}
