//! Commands that wreck a machine or a home folder.

use std::path::Path;

use deepcode_platform::names::shell_path;

use crate::paths::{Paths, Target};
use crate::programs::{Use, is_one_of, named_files};
use crate::shell::{Kind, Script, Step, Word};
use crate::{Decision, Verdict};

pub(crate) fn destructive(script: &Script, paths: &Paths) -> Option<Verdict> {
    let redirects_to_device =
        script.redirects.iter().any(|to| to.writes && is_device(&to.target.text));
    let harm = (script.forks_itself.then_some("is a fork bomb"))
        .or(redirects_to_device.then_some("writes to a device"))
        .or_else(|| script.steps.iter().find_map(|step| harm(step, paths)))?;
    let reason = format!(
        "The command {harm}. Only allow_dangerous_commands in the user's security file permits that."
    );
    Some(Verdict::new(Decision::Deny, reason, "destructive-command screen"))
}

fn harm(step: &Step, paths: &Paths) -> Option<&'static str> {
    let first = step.operands().next().map_or("", |word| &word.text);
    let is_vital =
        |word: &Word| step.folders.iter().any(|folder| covers_vital(folder, word, paths));
    let (harms, harm) = match step.program() {
        "rm" => (
            step.has_option("rR", &["recursive"]) && step.operands().any(is_vital),
            "deletes the root, the home folder or a system directory",
        ),
        "find" => (
            find_deletes_all(step) && find_starts(step).iter().any(is_vital),
            "deletes the root, the home folder or a system directory",
        ),
        "chmod" | "chown" | "chgrp" => (
            step.has_option("R", &["recursive"]) && step.operands().any(is_vital),
            "changes the permissions of the root, the home folder or a system directory",
        ),
        "shutdown" | "reboot" | "halt" | "poweroff" => (true, "shuts the machine down"),
        "init" | "telinit" => (matches!(first, "0" | "6"), "shuts the machine down"),
        "systemctl" | "loginctl" => {
            (is_one_of(first, "poweroff reboot halt kexec"), "shuts the machine down")
        }
        "diskutil" => (first.to_lowercase().starts_with("erase"), "formats a disk"),
        program
            if program.starts_with("mkfs")
                || is_one_of(program, "mke2fs mkswap wipefs blkdiscard") =>
        {
            (true, "formats a disk")
        }
        "dd" | "cp" | "tee" | "shred" | "truncate" => (
            named_files(step).iter().any(|file| file.usage == Use::Writes && is_device(file.path)),
            "writes to a device",
        ),
        _ => return None,
    };
    harms.then_some(harm)
}

/// Whether the word names a vital folder, or everything in one.
fn covers_vital(folder: &Path, word: &Word, paths: &Paths) -> bool {
    if word.text.is_empty() {
        return false;
    }
    let path = shell_path(folder, &word.text);
    let is_wild = |part: &&Path| {
        part.file_name().is_some_and(|name| name.to_string_lossy().contains(['*', '?', '[']))
    };
    let wild = path.ancestors().take_while(|part| *part != folder).filter(is_wild).last();
    let target = match wild.filter(|_| word.kind != Kind::Literal) {
        None => Target::entry(&path),
        Some(wild) => {
            let parent = wild.parent().unwrap_or(wild);
            let takes_all =
                wild == path && ["*", "**", ".*", ".[!.]*"].iter().any(|all| wild.ends_with(all));
            // `~/*.log` is a choice of files; `/u*` is `/usr`.
            Target::new(if takes_all || parent == Path::new("/") { parent } else { wild })
        }
    };
    target.is_ok_and(|target| paths.is_vital(&target.real))
}

fn find_deletes_all(step: &Step) -> bool {
    let deletes = step.has("-delete") || step.arguments().iter().any(|word| word.program() == "rm");
    let chooses = |pair: &[Word]| {
        is_one_of(&pair[0].text, "-name -iname -path -regex") && pair[1].text != "*"
    };
    deletes && !step.arguments().windows(2).any(chooses)
}

fn find_starts(step: &Step) -> Vec<Word> {
    let arguments = step.arguments().iter().skip_while(|word| is_one_of(&word.text, "-H -L -P"));
    let starts: Vec<_> =
        arguments.take_while(|word| !word.text.starts_with('-')).cloned().collect();
    if starts.is_empty() { vec![Word::new(".", Kind::Literal)] } else { starts }
}

fn is_device(path: &str) -> bool {
    let is_socket = path.starts_with("/dev/tcp/") || path.starts_with("/dev/udp/");
    Path::new(path).starts_with("/dev")
        && !is_harmless_device(path)
        && !is_socket
        && !path.starts_with("/dev/shm/")
}

pub(crate) fn is_harmless_device(path: &str) -> bool {
    path.strip_prefix("/dev/").is_some_and(|name| {
        let is_descriptor =
            name.strip_prefix("fd/").is_some_and(|number| number.parse::<u32>().is_ok());
        is_descriptor || is_one_of(name, "null zero full random urandom stdin stdout stderr tty")
    })
}
