//! The many ways in which Windows and Git's bash name one file.

use std::path::{Path, PathBuf};

const DEVICES: [&str; 6] = ["con", "conin$", "conout$", "prn", "aux", "nul"];

/// Refuses what a guard could take for another file than Windows does. It must come before any
/// look at the disk: a look at a share already sends that server the user's credentials.
pub(crate) fn check(path: &str) -> Result<(), &'static str> {
    let path = path.replace('/', "\\");
    if path.starts_with(r"\\") || path.starts_with(r"\??\") {
        return Err("network and device paths are not supported; use a path on a local drive");
    }
    let names = after_drive(&path).unwrap_or(&path).split('\\');
    for name in names.filter(|name| !matches!(*name, "." | "..")) {
        if name.contains(':') {
            return Err("a colon in a name stands for a part of another file");
        }
        if name.ends_with(['.', ' ']) {
            return Err("Windows drops a dot or a space from the end of a name");
        }
        if is_device(name) {
            return Err("Windows keeps that name for a device");
        }
    }
    Ok(())
}

/// What follows `C:\`.
pub(crate) fn after_drive(path: &str) -> Option<&str> {
    path.strip_prefix(|letter: char| letter.is_ascii_alphabetic())?.strip_prefix(":\\")
}

fn is_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_end().to_lowercase();
    let port = stem.strip_suffix(char::is_numeric);
    DEVICES.contains(&stem.as_str()) || matches!(port, Some("com" | "lpt"))
}

/// To Git's bash, `C:\a` is `/c/a`.
pub(crate) fn from_bash(word: &str) -> String {
    let rooted = word.strip_prefix("/proc/cygdrive").unwrap_or(word).strip_prefix('/');
    match rooted.map(|rest| rest.split_once('/').unwrap_or((rest, ""))) {
        Some((drive, rest)) if matches!(drive.as_bytes(), [it] if it.is_ascii_alphabetic()) => {
            format!("{drive}:/{rest}")
        }
        _ => word.to_owned(),
    }
}

/// `git` lies in `cmd`, `bin` or `mingw64\bin` of its installation.
pub(crate) fn bash_beside(git: &Path) -> Option<PathBuf> {
    let installations = git.ancestors().skip(2).take(2);
    installations.map(|folder| folder.join("bin").join("bash.exe")).find(|bash| bash.is_file())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn refuses_each_spelling_that_hides_a_file() {
        let hiding = [
            r"C:\app\.env.",
            r"C:\app\.env ",
            r"C:\app\.git.\hooks\pre-commit",
            r"C:\app\.env::$DATA",
            r"C:\app\.git:$I30:$INDEX_ALLOCATION\config",
            r"C:.env",
            r"\\?\C:\app\a",
            r"\\.\C:\app\a",
            r"\??\C:\app\a",
            r"\\localhost\c$\app\a",
            "//localhost/c$/app/a",
            r"/\localhost\c$",
            r"C:\app\NUL",
            "C:/app/con.txt",
            r"C:\app\Com1 .log",
        ];
        for path in hiding {
            assert!(check(path).is_err(), "{path}");
        }
        for path in [r"C:\", r"c:\app\..\a b\.\.env", "D:/app/console.rs", r"src\com10", "é"] {
            assert_eq!(check(path), Ok(()), "{path}");
        }
    }

    #[test]
    fn reads_drives_as_bash_writes_them() {
        let cases = [
            ("/c/Users/me/.ssh", "c:/Users/me/.ssh"),
            ("/proc/cygdrive/D/a", "D:/a"),
            ("/c", "c:/"),
            ("/code/a", "/code/a"),
            ("c/a", "c/a"),
            ("/", "/"),
        ];
        for (word, path) in cases {
            assert_eq!(from_bash(word), path);
        }
    }

    #[test]
    fn finds_only_the_bash_of_git() {
        let drive = tempfile::tempdir().unwrap();
        let [bash, wsl] =
            ["Git/bin/bash.exe", "Windows/System32/bash.exe"].map(|it| drive.path().join(it));
        for file in [&bash, &wsl] {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        for git in ["Git/cmd/git.exe", "Git/bin/git.exe", "Git/mingw64/bin/git.exe"] {
            assert_eq!(bash_beside(&drive.path().join(git)).as_ref(), Some(&bash));
        }
        assert_eq!(bash_beside(&wsl.with_file_name("git.exe")), None);
    }
}
