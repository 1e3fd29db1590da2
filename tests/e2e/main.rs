//! End-to-end tests of the real binary, one module a topic.
//!
//! They belong to the `deepcode` package so that Cargo builds the binary first:
//! `cargo test -p deepcode --test e2e FILTER`.

mod agent_loop;
mod background;
mod bad_input;
mod bad_requests;
mod code_mode;
mod connections;
mod context;
mod doctor;
mod door;
mod editor_traps;
mod editor_views;
mod failures;
mod file_edits;
mod file_search;
mod file_secrets;
mod goal_reviewer;
mod goals;
mod harness;
mod hooks;
mod install;
mod instructions;
mod limits;
mod mcp;
mod media;
mod permissions;
mod plain_lsp;
mod plans;
mod planted;
mod presets;
mod privacy;
mod providers;
mod real_neovim;
mod review;
mod review_mixed;
mod run;
mod sandbox;
mod sandbox_trials;
mod session_faults;
mod sessions;
mod settings;
mod shell;
mod shortcuts;
mod skills;
mod soak;
mod stock_editors;
mod sub_agents;
mod transport;
mod undo;
mod web;
mod windows;
