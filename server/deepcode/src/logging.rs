//! The program's own log, on standard error, where editors collect it.

use deepcode_config::{Environment, LogLevel};
use tracing::Level;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

pub(crate) fn start(environment: &Environment, usual: LogLevel) {
    let level = match LogLevel::of(environment).unwrap_or(usual) {
        LogLevel::Debug => Level::DEBUG,
        LogLevel::Info => Level::INFO,
        LogLevel::Warning => Level::WARN,
        LogLevel::Error => Level::ERROR,
    };
    // Libraries stay quiet below errors: their messages can hold unmasked text.
    let ours = Targets::new().with_default(Level::ERROR).with_target("deepcode", level);
    // What goes wrong with an MCP server is reported in our own words.
    let ours = ours.with_target("rmcp", LevelFilter::OFF);
    let log = tracing_subscriber::fmt().with_writer(std::io::stderr).with_max_level(level);
    log.finish().with(ours).init();
}
