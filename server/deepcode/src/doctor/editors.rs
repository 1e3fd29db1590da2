//! Whether the editors on this machine can start deepcode.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use deepcode_config::{Environment, real_path};

use super::Finding;

const OLDEST_NEOVIM: (u32, u32) = (0, 11);

pub(super) fn check(environment: &Environment) -> Vec<Finding> {
    let find = |names: &[&str]| names.iter().find_map(|name| environment.find_program(name));
    let mut findings = vec![on_path(environment)];
    findings.extend(find(&["nvim"]).map(|program| neovim(&program)));
    findings.extend(find(&["hx", "helix"]).map(|_| helix(environment)));
    findings.extend(find(&["code", "codium"]).map(|program| vs_code(&program)));
    findings
}

fn on_path(environment: &Environment) -> Finding {
    let this = std::env::current_exe().and_then(|it| real_path(&it)).unwrap_or_default();
    let folder = this.parent().unwrap_or(&this).display();
    match environment.find_program("deepcode") {
        Some(found) if real_path(&found).is_ok_and(|found| found == this) => {
            Finding::Fine("any LSP editor can start `deepcode lsp`".into())
        }
        Some(found) => Finding::Warning(format!(
            "editors would start another copy, {}. Remove it, or put {folder} first on PATH.",
            found.display()
        )),
        None => Finding::Warning(format!("editors cannot find `deepcode`. Add {folder} to PATH.")),
    }
}

fn neovim(program: &Path) -> Finding {
    let version = output(program, "--version");
    let version = version.split_whitespace().nth(1).unwrap_or("of an unknown version");
    let mut numbers = version.trim_start_matches('v').split('.').map_while(|it| it.parse().ok());
    if numbers.next().zip(numbers.next()) >= Some(OLDEST_NEOVIM) {
        Finding::Fine(format!("Neovim {version} is new enough"))
    } else {
        let (major, minor) = OLDEST_NEOVIM;
        Finding::Warning(format!("Neovim {version} is too old. Install {major}.{minor} or later."))
    }
}

fn helix(environment: &Environment) -> Finding {
    let file = crate::setup::helix_folder(environment).unwrap_or_default().join("languages.toml");
    let languages = fs::read_to_string(&file).unwrap_or_default().parse::<toml_edit::DocumentMut>();
    let server = languages.as_ref().ok().and_then(|it| it.get("language-server")?.get("deepcode"));
    match server {
        Some(_) => Finding::Fine("Helix has deepcode among its language servers".into()),
        None => Finding::Warning("Helix does not use deepcode. Run `deepcode setup helix`.".into()),
    }
}

fn vs_code(program: &Path) -> Finding {
    if output(program, "--list-extensions").lines().any(|id| id.ends_with(".deepcode")) {
        Finding::Fine("VS Code has the deepcode extension".into())
    } else {
        let remedy = "Install it with `code --install-extension` and its .vsix file.";
        Finding::Warning(format!("VS Code lacks the deepcode extension. {remedy}"))
    }
}

fn output(program: &Path, argument: &str) -> String {
    let output = Command::new(program).arg(argument).stdin(Stdio::null()).output();
    String::from_utf8_lossy(&output.map(|output| output.stdout).unwrap_or_default()).into_owned()
}
