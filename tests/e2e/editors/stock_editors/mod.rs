//! What editors without a plugin get beyond hints and code actions.

mod chat;
mod long_work;
mod real_helix;
mod setup_helix;
