//! The hook files. The user's hooks come first, and a project's wait for trust.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use deepcode_platform::files;
use serde_json::json;

use super::layer::{Author, Effect, Layer, Ledger};
use crate::document::{Document, near_name};
use crate::format::{HookEntry, HooksFile, fold};
use crate::hooks::digest;
use crate::{HOOK_FOLDER_VARIABLES, Hook, HookEvent, Matcher, Severity};

const DEFAULT_SECONDS: f64 = 60.0;
const MAX_SECONDS: f64 = 3600.0;
const SCRIPT_EXTENSIONS: [&str; 10] =
    ["sh", "bash", "zsh", "py", "js", "mjs", "cjs", "ts", "rb", "pl"];

pub(super) struct HookSource<'a> {
    pub(super) layer: Layer<'a, HooksFile>,
    folder: PathBuf,
    /// The digests of the project's scripts that its commands name.
    pub(super) scripts: BTreeMap<PathBuf, String>,
}

impl<'a> HookSource<'a> {
    pub(super) fn of_user(ledger: &'a Ledger, document: Document, project_root: &Path) -> Self {
        let layer = ledger.layer(document, Author::User);
        Self { layer, folder: project_root.into(), scripts: BTreeMap::new() }
    }

    pub(super) fn of_project(ledger: &'a Ledger, mut document: Document) -> Self {
        if document.path.as_ref().is_some_and(|path| path.ends_with(crate::SETTINGS_FILE)) {
            // The rest of that file is for another agent.
            document.values.retain(|key, _| fold(key) == "hooks");
        }
        let folder = document.project_folder().map(Path::to_owned).unwrap_or_default();
        let layer: Layer<HooksFile> = ledger.layer(document, Author::Project { trusted: false });
        let mut scripts = BTreeMap::new();
        let entries = layer.values.hooks.values().flatten().flat_map(|group| &group.hooks);
        for command in entries.filter_map(|entry| entry.command.as_deref()) {
            for path in named_paths(command, &folder).filter(|path| is_script(path)) {
                scripts.entry(path).or_insert_with_key(|path| digest(path));
            }
        }
        Self { layer, folder, scripts }
    }

    pub(super) fn hooks(&self) -> Vec<Hook> {
        let mut hooks = Vec::new();
        for (name, groups) in &self.layer.values.hooks {
            let Some(event) = self.event(name) else { continue };
            let key = ["hooks", name.as_str()];
            for group in groups {
                let entries: Vec<_> = group
                    .hooks
                    .iter()
                    .filter_map(|it| Some((self.command(&key, it)?, it)))
                    .collect();
                let commands: Vec<_> = entries.iter().map(|(command, _)| command).collect();
                let matcher = group.matcher.as_deref().unwrap_or("*");
                let shown = json!({ matcher: commands });
                if entries.is_empty() || !self.layer.admits(&key, &shown, Effect::NeedsTrust) {
                    continue;
                }
                self.layer.show_item(&key.join("."), &key, &shown);
                match Matcher::new(matcher) {
                    Ok(matcher) => hooks.extend(entries.iter().map(|(command, entry)| {
                        Hook {
                            event,
                            matcher: matcher.clone(),
                            command: (*command).into(),
                            timeout: Duration::from_secs_f64(
                                entry.timeout.unwrap_or(DEFAULT_SECONDS).min(MAX_SECONDS),
                            ),
                            folder: self.folder.clone(),
                            scripts: named_paths(command, &self.folder)
                                .filter_map(|path| self.scripts.get_key_value(&path))
                                .map(|(path, digest)| (path.clone(), digest.clone()))
                                .collect(),
                        }
                    })),
                    Err(error) => {
                        let error = error.to_string();
                        let cause = error.rsplit("error: ").next().unwrap_or_default();
                        let message = format!(
                            "the matcher `{matcher}` is neither tool names nor a regular expression: {cause}"
                        );
                        self.layer.report(Severity::Error, &key, &message);
                    }
                }
            }
        }
        hooks
    }

    fn event(&self, name: &str) -> Option<HookEvent> {
        let event = HookEvent::ALL.into_iter().find(|it| fold(&it.to_string()) == fold(name));
        if event.is_none() {
            let known = HookEvent::ALL.map(|event| event.to_string());
            let near = near_name(name, known.iter().map(String::as_str));
            let hint = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
            let message = format!("unknown event, ignored{hint}");
            self.layer.report(Severity::Warning, &["hooks", name], &message);
        }
        event
    }

    fn command<'e>(&self, key: &[&str], entry: &'e HookEntry) -> Option<&'e str> {
        if let Some(kind) = entry.kind.as_ref().filter(|kind| fold(kind) != "command") {
            let message =
                format!("a hook of type `{kind}` is ignored, as only `command` hooks run");
            self.layer.report(Severity::Warning, key, &message);
            return None;
        }
        if entry.command.is_none() {
            self.layer.report(Severity::Error, key, "a hook needs a `command`");
        }
        entry.command.as_deref()
    }
}

/// The words of a command, as paths in `folder`. The shell may well reach others.
fn named_paths(command: &str, folder: &Path) -> impl Iterator<Item = PathBuf> {
    let words = command.split(|c: char| c.is_whitespace() || ";|&()`".contains(c));
    let paths = words.map(move |word| {
        let word = word.replace(['"', '\'', '{', '}'], "");
        let in_folder = |name| word.strip_prefix('$')?.strip_prefix(name)?.strip_prefix('/');
        folder.join(HOOK_FOLDER_VARIABLES.into_iter().find_map(in_folder).unwrap_or(&word))
    });
    paths.filter(move |path| path.starts_with(folder))
}

/// Not every file that is named: a hook's own log changes all the time.
fn is_script(path: &Path) -> bool {
    let by_name = path.extension().is_some_and(|it| SCRIPT_EXTENSIONS.iter().any(|end| it == *end));
    path.metadata()
        .is_ok_and(|it| it.is_file() && (by_name || files::is_executable(&it.permissions())))
}
