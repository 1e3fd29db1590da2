//! Which editor to be.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Editor, Encoding};
use crate::Project;

/// A way in which a real editor departs from the specification.
///
/// Some need no switch. Like all real editors, this one hides the byte-order mark, ignores change
/// annotations and holds a link and its target as two buffers. It never resolves a code action,
/// since Helix drops a command that is added then. Overlapping edits, which crash Helix and garble
/// Neovim, always fail the test.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quirk {
    /// Checks only the first entry's version, never version 0, and only that it is not older than
    /// the buffer's. A stale edit is skipped, yet answered `applied: true`.
    HidesStaleEdits,
    /// Skips every edit and answers `applied: true`, as when the user declines a confirmation.
    DeclinesEditsSilently,
    /// Creating a file that exists empties it.
    CreateEmptiesFile,
    /// Renaming onto a file that exists overwrites it.
    RenameOverwrites,
    /// Renaming onto a file that exists does nothing, and is answered `applied: true`.
    RenameDoesNothing,
    /// A code action's command runs even when its edit was refused.
    RunsCommandAfterRefusedEdit,
    /// New text gets CRLF endings in a CRLF buffer.
    ConvertsLineEndings,
    /// `+` and brackets are not escaped in URIs.
    RawUris,
    /// The answer to `applyEdit` comes before its `didChange`.
    AnswersBeforeDidChange,
    /// Versions grow by more than one.
    VersionsJump,
}

pub struct EditorBuilder<'a> {
    pub(super) project: &'a Project,
    pub(super) name: &'static str,
    pub(super) capabilities: Value,
    pub(super) folders: Vec<PathBuf>,
    pub(super) quirks: Vec<Quirk>,
}

impl<'a> EditorBuilder<'a> {
    pub(crate) fn new(project: &'a Project) -> Self {
        let capabilities = json!({
            "general": {"positionEncodings": ["utf-16"]},
            "workspace": {
                "applyEdit": true,
                "workspaceFolders": true,
                "workspaceEdit": {
                    "documentChanges": true,
                    "resourceOperations": ["create", "rename", "delete"],
                },
            },
            "textDocument": {
                "synchronization": {"didSave": true},
                "hover": {"contentFormat": ["markdown"]},
                "publishDiagnostics": {},
                "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": [""]}}},
            },
            "window": {
                "workDoneProgress": true,
                "showDocument": {"support": true},
                "showMessage": {"messageActionItem": {}},
            },
            "experimental": {"deepcode": {"save": true}},
        });
        let folders = vec![project.root().to_owned()];
        Self { project, name: "fake editor", capabilities, folders, quirks: Vec::new() }
    }

    /// A well-behaved editor that speaks plain LSP, with no deepcode client.
    pub fn stock(self) -> Self {
        self.without("experimental")
    }

    /// Stock Neovim, with its quirks.
    pub fn neovim(self) -> Self {
        let editor = Self { name: "Neovim", ..self.stock() };
        let editor = editor.without("workspace.workspaceEdit.documentChanges");
        editor.encoding(Encoding::Utf8).quirks([
            Quirk::HidesStaleEdits,
            Quirk::CreateEmptiesFile,
            Quirk::RenameDoesNothing,
            Quirk::RunsCommandAfterRefusedEdit,
            Quirk::ConvertsLineEndings,
            Quirk::AnswersBeforeDidChange,
            Quirk::VersionsJump,
        ])
    }

    /// Stock Helix, with its quirks.
    pub fn helix(self) -> Self {
        let editor = Self { name: "helix", ..self.stock() };
        let editor = editor.without("window.showMessage").without("window.showDocument");
        editor.encoding(Encoding::Utf8).quirks([
            Quirk::CreateEmptiesFile,
            Quirk::RenameOverwrites,
            Quirk::RunsCommandAfterRefusedEdit,
            Quirk::RawUris,
        ])
    }

    pub fn quirks(mut self, quirks: impl IntoIterator<Item = Quirk>) -> Self {
        self.quirks.extend(quirks);
        self
    }

    /// Offers this position encoding alone.
    pub fn encoding(self, encoding: Encoding) -> Self {
        self.with("general.positionEncodings", json!([encoding.name()]))
    }

    /// Sets the capability at a dotted path.
    pub fn with(mut self, path: &str, value: Value) -> Self {
        *path.split('.').fold(&mut self.capabilities, |object, key| &mut object[key]) = value;
        self
    }

    /// Removes the capability at a dotted path.
    pub fn without(mut self, path: &str) -> Self {
        let mut keys = path.split('.');
        let last = keys.next_back().unwrap();
        let parent = keys.fold(&mut self.capabilities, |object, key| &mut object[key]);
        parent.as_object_mut().and_then(|parent| parent.remove(last)).expect("no such capability");
        self
    }

    /// Adds a workspace folder, such as `../library`.
    pub fn folder(mut self, path: &str) -> Self {
        self.folders.push(self.project.path(path));
        self
    }

    /// Starts `deepcode lsp`, and leaves the handshake to the test.
    pub fn connect(self) -> Editor {
        Editor::connect(&self)
    }

    /// Starts `deepcode lsp` and completes the handshake.
    #[track_caller]
    pub fn start(self) -> Editor {
        Editor::start(self)
    }
}
