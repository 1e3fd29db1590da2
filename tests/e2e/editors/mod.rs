//! The LSP front end, for our own clients and for editors without one.

mod editor_traps;
mod editor_views;
mod plain_lsp;
mod real_neovim;
mod stock_editors;
mod transport;
