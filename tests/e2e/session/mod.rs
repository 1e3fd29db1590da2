//! Stored sessions.

mod session_faults;
pub(crate) mod sessions;
