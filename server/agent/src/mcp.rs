//! MCP servers as the user meets them: their prompts, their resources and their failures.

use std::sync::Arc;

use deepcode_config::Config;
use deepcode_protocol::Suggestion;
use deepcode_tools::mcp::Content;

use crate::session::Session;
use crate::turn::Turn;
use crate::{Agent, Error, Result};

impl Agent {
    /// Lets servers come up while the user types. A mistake in the settings is for a turn to report.
    pub(crate) fn start_mcp_servers(&self) {
        let agent = self.clone();
        tokio::task::spawn_blocking(move || {
            if let Ok(Ok(config)) = agent.root().map(|it| Config::load(&agent.environment, &it)) {
                agent.mcp.sync(&Arc::new(config.with_mcp_servers(&agent.options.mcp_servers)));
            }
        });
    }

    pub(crate) fn tell_of_mcp_failures(&self, session: &Session) {
        for failure in self.mcp.all().iter().filter_map(|server| server.take_news()) {
            session.events.warn(failure);
        }
    }

    /// `/server:prompt` for each prompt, and `@server:uri` for each resource.
    pub(crate) fn mcp_suggestions(&self, sigil: char) -> Vec<Suggestion> {
        let mut all = Vec::new();
        for server in self.mcp.all() {
            let (id, catalog) = (&server.id, server.catalog().unwrap_or_default());
            let prompts =
                catalog.prompts.iter().map(|it| (format!("/{id}:{}", it.name()), it.detail()));
            let resources =
                catalog.resources.iter().map(|it| (format!("@{id}:{}", it.uri), it.name.clone()));
            let wanted = prompts.chain(resources).filter(|(text, _)| text.starts_with(sigil));
            all.extend(wanted.map(|(text, detail)| Suggestion { text, detail }));
        }
        all
    }
}

impl Turn {
    /// What `/server:prompt ARGUMENTS` stands for.
    pub(crate) async fn mcp_prompt(&self, name: &str, arguments: &str) -> Result<Content> {
        let (id, prompt) = name.split_once(':').unwrap_or_default();
        let server = self.agent.mcp.get(id).ok_or_else(|| {
            Error::invalid(format!(
                "There is no MCP server `{id}`; /mcp lists them. To send this as text, put a space before it."
            ))
        })?;
        self.fetch(server.prompt(prompt, arguments)).await
    }

    /// What `@server:uri` stands for, if it names a server.
    pub(crate) async fn mcp_resource(&self, mention: &str) -> Result<Option<Content>> {
        let (id, uri) = mention.split_once(':').unwrap_or_default();
        match self.agent.mcp.get(id).filter(|_| !uri.is_empty()) {
            Some(server) => self.fetch(server.resource(uri)).await.map(Some),
            None => Ok(None),
        }
    }

    async fn fetch(
        &self,
        content: impl Future<Output = std::result::Result<Content, String>>,
    ) -> Result<Content> {
        let cancelled = || Ok(Content { text: "The user cancelled this.".into(), images: vec![] });
        self.cancel
            .run_until_cancelled(content)
            .await
            .unwrap_or_else(cancelled)
            .map_err(Error::failed)
    }
}
