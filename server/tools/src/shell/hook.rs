//! Runs a hook's command as a shell line is run, but with input, and outside the sandbox.

use std::io::{self, Write};

use deepcode_config::{Config, HOOK_FOLDER_VARIABLES, Hook};
use deepcode_platform::processes::Supervised;

use super::capture::plain;
use super::process::{self, Ending};
use super::variables;

/// Room for the updated input of a call that writes a large file.
const MAX_MEGABYTES: usize = 16;

pub struct HookOutput {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// Fails if the hook did not come to its end. Dropping the future ends it.
pub async fn run_hook(hook: &Hook, input: &str, config: &Config) -> io::Result<HookOutput> {
    if let Some(script) = hook.changed_script() {
        let script = script.display();
        return Err(io::Error::other(format!("{script} has changed since you trusted it")));
    }
    let mut file = tempfile::NamedTempFile::new()?;
    writeln!(file, "{input}")?;
    let shell = config.environment.shell()?.path;
    let mut command = Supervised::command(&shell, &hook.folder);
    command.envs(variables::for_command(config));
    command.envs(HOOK_FOLDER_VARIABLES.map(|name| (name, &hook.folder)));
    Supervised::add_line(&mut command, &shell, &hook.command, Some(file.path()));

    let is_too_long = |kept: &Vec<u8>| kept.len() > MAX_MEGABYTES << 20;
    let keep = |kept: &mut Vec<u8>, chunk: &[u8]| {
        if !is_too_long(kept) {
            kept.extend_from_slice(chunk);
        }
    };
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let on_output = |chunk: &[u8]| keep(&mut stdout, chunk);
    let on_error = |chunk: &[u8]| keep(&mut stderr, chunk);
    match process::run_apart(command, hook.timeout, on_output, on_error).await? {
        Ending::TimedOut => {
            Err(io::Error::other(format!("it timed out after {} s", hook.timeout.as_secs_f64())))
        }
        _ if is_too_long(&stdout) || is_too_long(&stderr) => {
            Err(io::Error::other(format!("it printed over {MAX_MEGABYTES} MB")))
        }
        Ending::Exited(code) => {
            Ok(HookOutput { code, stdout: plain(&stdout), stderr: plain(&stderr) })
        }
    }
}
