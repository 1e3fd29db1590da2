//! End-to-end tests of the real binary, one folder for each part of the product.
//!
//! They belong to the `deepcode` package so that Cargo builds the binary first:
//! `cargo test -p deepcode --test e2e FILTER`.

mod abuse;
mod agent;
mod architecture;
mod cli;
mod editors;
mod harness;
mod model;
mod safety;
mod sandbox;
mod session;
mod tools;
mod workspace;
