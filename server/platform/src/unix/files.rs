//! Modes, owners, links and locks.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions, TryLockError};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::Identity;

/// The permission bits.
pub fn mode(status: &Metadata) -> u32 {
    status.mode() & 0o7777
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}

pub fn is_executable(permissions: &Permissions) -> bool {
    permissions.mode() & 0o111 != 0
}

/// Options that give a new file this mode.
pub fn options_with_mode(mode: u32) -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(mode);
    options
}

/// Creates a folder and its missing parents with mode 0700.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).recursive(true).create(path)
}

/// Opens for reading. Should a pipe have taken the file's place, it does not wait for a writer.
pub fn open_at_once(path: &Path) -> io::Result<File> {
    let nonblocking = rustix::fs::OFlags::NONBLOCK.bits().cast_signed();
    File::options().read(true).custom_flags(nonblocking).open(path)
}

/// Takes a lock that ends with the process, and that stops nobody from reading.
pub fn try_lock(file: &File) -> Result<(), TryLockError> {
    file.try_lock()
}

/// Of the path itself, if it is a link.
pub fn identity(_: &Path, status: &Metadata) -> Identity {
    Identity { inode: status.ino(), links: status.nlink() }
}

/// Unlike the time of modification, no program can set this back.
pub fn change_time(status: &Metadata) -> SystemTime {
    SystemTime::UNIX_EPOCH
        + Duration::from_secs(status.ctime().unsigned_abs())
        + Duration::from_nanos(status.ctime_nsec().unsigned_abs())
}

/// Readies `new` to be renamed over `old`. False if that would part the file from its other
/// names, its owner or its permissions.
pub fn can_succeed(new: &File, old: &Metadata) -> bool {
    old.nlink() <= 1
        && std::os::unix::fs::fchown(new, Some(old.uid()), Some(old.gid())).is_ok()
        && new.set_permissions(old.permissions()).is_ok()
}

pub fn symlink(target: &[u8], path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(OsStr::from_bytes(target), path)
}

pub fn is_socket(status: &Metadata) -> bool {
    status.file_type().is_socket()
}

pub fn may_write(path: &Path) -> bool {
    rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_ok()
}

/// The bytes that this user can still write to the disk of `folder`.
pub fn free_space(folder: &Path) -> io::Result<u64> {
    let disk = rustix::fs::statvfs(folder)?;
    Ok(disk.f_bavail.saturating_mul(disk.f_frsize))
}
