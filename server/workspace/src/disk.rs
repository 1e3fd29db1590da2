//! Files on disk: reading without hanging, writing whole or not at all.

use std::fs::{self, Metadata};
use std::io::{ErrorKind, Read};
use std::path::Path;

use deepcode_config::real_path;
use deepcode_platform::files;

use crate::staged::Staged;
use crate::{Bytes, Error};

/// The largest file that can be edited.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

/// The bytes of a regular file, or `None` if there is nothing at `path`.
pub(crate) fn read(path: &Path, limit: u64) -> Result<Option<Bytes>, Error> {
    let Some(metadata) = regular_file(path)? else { return Ok(None) };
    check_size(path, metadata.len(), limit)?;
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    files::open_at_once(path)
        .and_then(|file| file.take(limit.saturating_add(1)).read_to_end(&mut bytes))
        .map_err(Error::io(path))?;
    check_size(path, bytes.len() as u64, limit)?;
    Ok(Some(bytes.into()))
}

pub(crate) fn check_size(path: &Path, size: u64, limit: u64) -> Result<(), Error> {
    if size > limit { Err(Error::TooLarge { path: path.into(), size, limit }) } else { Ok(()) }
}

fn regular_file(path: &Path) -> Result<Option<Metadata>, Error> {
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => Ok(Some(metadata)),
        Ok(metadata) if metadata.is_dir() => Err(Error::Directory(path.into())),
        Ok(_) => Err(Error::Special(path.into())),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::io(path)(error)),
    }
}

/// Makes a new file and the folders above it.
pub(crate) fn create(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    create_with_mode(path, bytes, 0o666)
}

pub(crate) fn create_with_mode(path: &Path, bytes: &[u8], mode: u32) -> Result<(), Error> {
    create_parent(path)?;
    Staged::new(path, bytes, mode).and_then(|staged| staged.create(path)).map_err(Error::io(path))
}

/// Gives a file new content, keeping its mode, owner and links.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    check_route(path)?;
    let metadata = regular_file(path)?.ok_or_else(|| Error::NotFound(path.into()))?;
    if metadata.permissions().readonly() {
        return Err(Error::ReadOnly(path.into()));
    }
    let write = || {
        let staged = Staged::new(path, bytes, 0o600)?;
        if !files::can_succeed(&staged.file, &metadata) {
            // The staged copy has shown that there is room.
            drop(staged);
            return fs::write(path, bytes);
        }
        staged.replace(path)
    };
    write().map_err(Error::io(path))
}

pub(crate) fn remove(path: &Path) -> Result<(), Error> {
    check_route(path)?;
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::io(path)(error)),
        _ => Ok(()),
    }
}

pub(crate) fn rename(from: &Path, to: &Path) -> Result<(), Error> {
    check_route(from)?;
    create_parent(to)?;
    if to.symlink_metadata().is_ok() {
        return Err(Error::Exists(to.into()));
    }
    fs::rename(from, to).map_err(Error::io(from))
}

pub(crate) fn create_parent(path: &Path) -> Result<(), Error> {
    check_route(path)?;
    path.parent().map_or(Ok(()), |parent| fs::create_dir_all(parent).map_err(Error::io(parent)))
}

/// Access was judged for this very path, so a link that appeared since must not redirect a write.
fn check_route(path: &Path) -> Result<(), Error> {
    let real = real_path(path).map_err(Error::io(path))?;
    if real == path { Ok(()) } else { Err(Error::Relinked(path.into())) }
}
