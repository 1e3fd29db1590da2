//! Providers and the way to them.

mod connections;
mod door;
mod failures;
mod media;
mod providers;
