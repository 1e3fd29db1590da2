//! The user's MCP servers, and a project's once it is trusted.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::json;

use super::Sources;
use super::layer::Effect;
use crate::format::without_blanks;
use crate::{Config, McpServer, Severity, create_private_folder};

/// These look for code and settings in the folder that they start in.
const LAUNCHERS: &str = "bun bunx deno node npm npx pipx pnpm pnpx python uv uvx yarn";

pub(super) fn servers(
    sources: &Sources<'_>,
    home: &Path,
    root: &Path,
) -> BTreeMap<String, McpServer> {
    let mut servers = BTreeMap::new();
    for (layer, is_trusted_here) in [(&sources.user, false), (&sources.project, true)] {
        for (name, server) in &layer.values.mcp_servers {
            let key = ["mcpServers", name];
            if server.is_enabled() && server.target().is_none() {
                let message = "ignored, as it needs a `command` for stdio or a `url` for HTTP";
                layer.report(Severity::Warning, &key, message);
                continue;
            }
            // All of it is shown for trust, since a variable can decide what runs.
            let effect = Effect::NeedsTrust.only_if(server.is_enabled());
            if layer.admits(&key, &without_blanks(json!(server)), effect) {
                layer.show_item(&key.join("."), &key, &server.label());
                let mut server = server.clone();
                if !is_trusted_here {
                    keep_out_of_project(&mut server, home, root);
                }
                servers.insert(name.clone(), server);
            }
        }
    }
    servers
}

impl Config {
    /// Adds an editor's servers, which are the user's too. A name in the settings outranks them.
    pub fn with_mcp_servers(mut self, servers: &BTreeMap<String, McpServer>) -> Self {
        for (name, mut server) in servers.clone() {
            // Launchers start there, and nothing else need have made it. They report its absence.
            let _ = create_private_folder(&self.home);
            keep_out_of_project(&mut server, &self.home, &self.project_root);
            self.mcp_servers.entry(name).or_insert(server);
        }
        self
    }
}

/// The user's servers run in every project, so a cloned one must not choose what a launcher starts.
fn keep_out_of_project(server: &mut McpServer, home: &Path, root: &Path) {
    let program = server.command.as_deref().and_then(|it| Path::new(it).file_stem()?.to_str());
    let program = program.unwrap_or_default().trim_end_matches(|c: char| c.is_ascii_digit());
    if server.cwd.is_none() && LAUNCHERS.split(' ').any(|launcher| launcher == program) {
        server.cwd = Some(home.into());
        for argument in server.args.iter_mut().filter(|it| *it == "." || it.starts_with("./")) {
            *argument = root.join(&argument).to_string_lossy().into();
        }
    }
}
