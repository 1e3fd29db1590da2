//! `deepcode setup helix`: adds deepcode to Helix's settings, or takes it out again.

mod defaults;
mod languages;
mod marked;

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use deepcode_config::Environment;
use deepcode_platform::names;
use similar::TextDiff;
use toml_edit::DocumentMut;

use crate::terminal::{DIM, confirm};

const KEYS: &str = include_str!("../../../../editors/helix/config.toml");
/// Helix looks for highlighting under a language's own name.
const QUERIES: [&str; 2] = [
    "runtime/queries/deepcode-chat/highlights.scm",
    "runtime/queries/deepcode-chat/injections.scm",
];
const QUERY: &str = "; inherits: markdown\n";
/// The rest of a longer change is one entry after another, for hundreds of languages.
const SHOWN_LINES: usize = 32;

#[derive(clap::Subcommand)]
pub(crate) enum Editor {
    /// Add deepcode to every language, and offer key bindings
    Helix {
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
        /// Leave config.toml alone
        #[arg(long)]
        no_keys: bool,
        /// Take out what this command added
        #[arg(long)]
        undo: bool,
    },
}

pub(crate) fn helix_folder(environment: &Environment) -> Option<PathBuf> {
    let chosen = environment.get(names::SETTINGS_VARIABLE).map(PathBuf::from);
    let default = || Some(environment.user_home()?.join(".config"));
    Some(chosen.filter(|it| it.is_absolute()).or_else(default)?.join("helix"))
}

pub(crate) fn setup(editor: Editor, environment: &Environment) -> Result<ExitCode> {
    let Editor::Helix { yes, no_keys, undo } = editor;
    let folder = helix_folder(environment).context("there is no home folder. Set HOME.")?;
    let mut languages = Settings::read(folder.join("languages.toml"))?;
    let mut keys = (!no_keys).then(|| Settings::read(folder.join("config.toml"))).transpose()?;
    let defaults = defaults::servers(environment);
    let mut kept = Vec::new();
    if undo {
        // Helix may be gone by now.
        languages::remove(&mut languages.document, &defaults.unwrap_or_default());
        keys.iter_mut().for_each(|keys| marked::remove(&mut keys.document));
    } else {
        languages::add(&mut languages.document, &defaults?, &command(environment)?)
            .with_context(|| format!("cannot add to {}", languages.path.display()))?;
        if let Some(keys) = &mut keys {
            kept = marked::add(&mut keys.document, KEYS.parse::<DocumentMut>()?.as_table());
        }
    }

    if !languages.offer(yes)? {
        println!("Nothing was changed. `--yes` goes ahead without asking.");
        return Ok(ExitCode::FAILURE);
    }
    for query in QUERIES {
        write(&folder.join(query), if undo { "" } else { QUERY })?;
    }
    for name in kept {
        println!("Your own {name} stays as it is.");
    }
    keys.map(|keys| keys.offer(yes)).transpose()?;
    if undo {
        // Only empty folders go.
        _ = Path::new(QUERIES[0])
            .ancestors()
            .skip(1)
            .try_for_each(|it| fs::remove_dir(folder.join(it)));
        println!("deepcode is out of Helix's settings.");
    } else {
        println!("Ready. Restart Helix, press `space a` and open the deepcode chat.");
        println!("`deepcode setup helix --undo` takes this back.");
    }
    Ok(ExitCode::SUCCESS)
}

/// The bare name outlives a move of the program, and suits settings that travel between machines.
fn command(environment: &Environment) -> Result<String> {
    Ok(match environment.find_program("deepcode") {
        Some(_) => "deepcode".into(),
        None => std::env::current_exe()?.to_string_lossy().into(),
    })
}

/// One of Helix's files.
struct Settings {
    path: PathBuf,
    text: String,
    /// The text as it is written without any change, which may differ in its line endings.
    unchanged: String,
    document: DocumentMut,
}

impl Settings {
    fn read(path: PathBuf) -> Result<Self> {
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            read => read.with_context(|| format!("cannot read {}", path.display()))?,
        };
        match text.parse::<DocumentMut>() {
            Ok(document) => Ok(Self { path, text, unchanged: document.to_string(), document }),
            Err(error) => bail!("{} is not valid. Correct it first.\n{error}", path.display()),
        }
    }

    /// Shows the change and makes it. Returns false if the user declines.
    fn offer(self, yes: bool) -> Result<bool> {
        let (changed, path) = (self.document.to_string(), self.path.display().to_string());
        if changed == self.unchanged {
            println!("{path} needs no change.");
            return Ok(true);
        }
        let diff = TextDiff::from_lines(&self.unchanged, &changed);
        let diff = diff.unified_diff().context_radius(2).header(&path, &path).to_string();
        let lines: Vec<_> = diff.split_inclusive('\n').collect();
        let (shown, rest) = lines.split_at(lines.len().min(SHOWN_LINES));
        print!("{}", shown.concat());
        if !rest.is_empty() {
            anstream::println!("{DIM}… and {} more lines of the same kind{DIM:#}", rest.len());
        }
        if !yes && !confirm("Make this change?")? {
            return Ok(false);
        }
        let mark = if self.text.starts_with('\u{feff}') { "\u{feff}" } else { "" };
        let ending = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        let text = String::from_iter(changed.lines().flat_map(|line| [line, ending]));
        write(&self.path, &format!("{mark}{text}"))?;
        Ok(true)
    }
}

/// Writes through links, as dotfile managers make them. A plain file with nothing left in it goes.
fn write(path: &Path, text: &str) -> Result<()> {
    let write = || -> io::Result<()> {
        if text.is_empty() && !path.is_symlink() {
            return if path.exists() { fs::remove_file(path) } else { Ok(()) };
        }
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        fs::write(path, text)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
