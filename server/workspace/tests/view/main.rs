//! The view and its proposals, against real files and a small editor.

mod bench;
mod files;
mod mixed;
mod review;
mod sub_agents;
mod undo;
