//! The editor at the other end, and what it can do.

use std::sync::Arc;

use deepcode_workspace::{Encoding, LineBreaks};
use serde_json::Value;
use tower_lsp::Client;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::request::Request;
use tower_lsp::lsp_types::{
    ClientCapabilities, InitializeParams, MarkupKind, PositionEncodingKind,
};

use crate::convert;

#[derive(Clone)]
pub(crate) struct Connection {
    pub client: Client,
    pub features: Arc<Features>,
}

pub(crate) struct Features {
    /// One of our own clients, which takes events and draws its own approvals.
    pub events: bool,
    pub save: bool,
    pub reloads: bool,
    pub progress: bool,
    pub message_requests: bool,
    pub edits: bool,
    /// Takes `documentChanges`, and so refuses an edit of text that has changed since.
    pub versioned_edits: bool,
    pub shows_documents: bool,
    /// Takes code actions, and not only commands in their place.
    pub action_literals: bool,
    pub markdown_hovers: bool,
    pub is_neovim: bool,
    pub is_helix: bool,
    pub encoding: Encoding,
    pub encoding_name: PositionEncodingKind,
    pub line_breaks: LineBreaks,
}

impl Connection {
    pub(crate) fn new(client: Client, params: &InitializeParams) -> Self {
        let ClientCapabilities { experimental, general, text_document, window, workspace, .. } =
            &params.capabilities;
        let ours = experimental.as_ref().map_or(&Value::Null, |it| &it["deepcode"]);
        let edits = workspace.as_ref().and_then(|it| it.workspace_edit.as_ref());
        let name = params.client_info.as_ref().map_or("", |it| &it.name);
        let offered = general.as_ref().and_then(|it| it.position_encodings.clone());
        let (encoding_name, encoding) = convert::encoding(offered.unwrap_or_default());
        let shows = window.as_ref().and_then(|it| it.show_document.as_ref());
        let actions = text_document.as_ref().and_then(|it| it.code_action.as_ref());
        let hovers =
            text_document.as_ref().and_then(|it| it.hover.as_ref()?.content_format.as_ref());
        let features = Features {
            events: !matches!(ours, Value::Null | Value::Bool(false)),
            save: ours["save"] == true,
            reloads: ours["reloads"] == true,
            progress: window.as_ref().is_some_and(|it| it.work_done_progress == Some(true)),
            message_requests: window.as_ref().is_some_and(|it| it.show_message.is_some()),
            edits: workspace.as_ref().is_some_and(|it| it.apply_edit == Some(true)),
            // Neovim does not advertise them, but an editor that can create files must take them.
            versioned_edits: edits.is_some_and(|it| {
                it.document_changes == Some(true) || it.resource_operations.is_some()
            }),
            // Helix does, without saying so.
            shows_documents: name == "helix" || shows.is_some_and(|it| it.support),
            action_literals: actions.is_some_and(|it| it.code_action_literal_support.is_some()),
            markdown_hovers: hovers.is_some_and(|kinds| kinds.contains(&MarkupKind::Markdown)),
            is_neovim: name == "Neovim",
            is_helix: name == "helix",
            encoding,
            encoding_name,
            // These two depart from LSP, in which a lone carriage return ends a line.
            line_breaks: if matches!(name, "Neovim" | "helix") {
                LineBreaks::LineFeed
            } else {
                LineBreaks::Lsp
            },
        };
        Self { client, features: features.into() }
    }

    /// Safe to drop: tower-lsp panics when the answer to an abandoned request arrives.
    pub(crate) async fn request<R>(&self, params: R::Params) -> Result<R::Result>
    where
        R: Request<Params: Send, Result: Send> + 'static,
    {
        let client = self.client.clone();
        let answer = tokio::spawn(async move { client.send_request::<R>(params).await });
        answer.await.unwrap_or_else(|_| Err(Error::internal_error()))
    }
}
