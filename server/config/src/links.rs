//! Where a path really leads.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use deepcode_platform::names;

/// As many as Linux follows in one path.
const MAX_LINKS: u32 = 40;

/// Where `path` really leads, with every link, `.` and `..` resolved. Unlike
/// [`fs::canonicalize`], it also answers for a file that does not exist yet, even behind a link.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    names::check_spelling(path)?;
    let real = names::canonical(path).or_else(|_| {
        let mut real = PathBuf::new();
        descend(&mut real, &std::path::absolute(path)?, &mut 0)?;
        io::Result::Ok(as_spelled_on_disk(real))
    })?;
    names::check_spelling(&real).map(|()| real)
}

/// Where letter case does not count, or a folder has a short name too, the disk knows the real one.
fn as_spelled_on_disk(path: PathBuf) -> PathBuf {
    let respelled =
        |folder| Some(names::canonical(folder).ok()?.join(path.strip_prefix(folder).ok()?));
    path.ancestors().skip(1).find_map(respelled).unwrap_or(path)
}

/// [`real_path`], or the path itself if it leads nowhere.
pub fn resolved(path: &Path) -> PathBuf {
    real_path(path).unwrap_or_else(|_| path.to_owned())
}

fn descend(real: &mut PathBuf, path: &Path, links: &mut u32) -> io::Result<()> {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = real.pop(),
            Component::RootDir | Component::Prefix(_) => real.push(component),
            Component::Normal(name) => {
                real.push(name);
                let Ok(target) = fs::read_link(&real) else { continue };
                *links += 1;
                if *links > MAX_LINKS {
                    return Err(io::Error::other("too many levels of links"));
                }
                real.pop();
                descend(real, &target, links)?;
            }
        }
    }
    Ok(())
}
