//! Tells the arguments that may be files from those that are patterns or plain text.

use super::{git, is_one_of};
use crate::shell::{Kind, Step, Word};

pub(crate) struct NamedFile<'a> {
    pub(crate) path: &'a str,
    pub(crate) kind: Kind,
    pub(crate) usage: Use,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Use {
    /// It counts as a file only if one of that name exists.
    Perhaps,
    Reads,
    Writes,
    /// Changes the name itself, so a link there is not followed.
    Unlinks,
}

const TAKE_TEXT: &str =
    "basename command date dirname echo expr printf seq set sleep tr type which export";
const READERS: &str = "base64 cat cp head less more nl od source . strings tac tail xxd";
const WRITERS: &str = "shred tee touch truncate";
const UNLINKERS: &str = "mv rm rmdir unlink";

/// The options of this program whose value is never a file to open.
fn text_options(program: &str) -> &'static str {
    match program {
        "grep" | "egrep" | "fgrep" => "-e --regexp -A -B -C -m --include --exclude --exclude-dir",
        "rg" => "-e --regexp -A -B -C -m -g --glob --iglob -t --type -T -r --replace",
        "find" => "-name -iname -path -ipath -regex -printf",
        "git" => "-m --message -S -G -e --grep --format --pretty --author",
        "sed" => "-e --expression",
        "awk" | "gawk" => "-F -v",
        "cut" | "paste" => "-d --delimiter -f -c",
        "sort" | "column" | "join" => "-t -k -s",
        "head" | "tail" => "-n -c",
        "tree" | "ls" => "-I -P",
        "tar" | "rsync" | "du" | "diff" | "fd" => "--exclude",
        _ => "",
    }
}

/// Whether the first operand is a pattern or a program, and no file.
fn starts_with_script(step: &Step) -> bool {
    match step.spelling() {
        "grep" | "egrep" | "fgrep" | "rg" | "sed" => {
            let names_script = |word: &Word| {
                ["--regexp", "--expression", "--file"]
                    .iter()
                    .any(|name| word.text.split('=').next() == Some(name))
            };
            !step.has_option("ef", &[])
                && !step.has("--files")
                && !step.arguments().iter().any(names_script)
        }
        "awk" | "gawk" | "jq" | "fd" => !step.has_option("f", &[]),
        _ => false,
    }
}

/// The arguments that may name files, also as in `--config=FILE`, `-fFILE`, `@FILE` and `HEAD:FILE`.
pub(crate) fn named_files(step: &Step) -> Vec<NamedFile<'_>> {
    let program = step.program();
    if is_one_of(step.spelling(), TAKE_TEXT)
        || (program == "git" && git::subcommand(step) == "check-ignore")
    {
        return Vec::new();
    }
    let usage = match program {
        _ if is_one_of(program, WRITERS) => Use::Writes,
        _ if is_one_of(program, UNLINKERS) => Use::Unlinks,
        "sed" if step.has_option("i", &["in-place"]) => Use::Writes,
        _ if is_one_of(program, READERS) => Use::Reads,
        _ => Use::Perhaps,
    };
    let text_options = text_options(step.spelling());
    let mut skips_script = starts_with_script(step);
    let mut files = Vec::new();
    let mut arguments = step.arguments().iter();
    let mut takes_options = true;
    while let Some(word) = arguments.next() {
        let mut add = |path, usage| files.push(NamedFile { path, kind: word.kind, usage });
        let text = word.text.as_str();
        let (name, value) = text.split_once('=').unwrap_or((text, ""));
        if takes_options && text.starts_with('-') {
            takes_options = text != "--";
            if is_one_of(text, text_options) {
                arguments.next();
            } else if text.starts_with("--") && !is_one_of(name, text_options) {
                add(value, Use::Perhaps);
            } else if program == "git" && text.starts_with("-L") {
                // As in `git log -L1,9:FILE`.
                add(text.rsplit_once(':').unwrap_or_default().1, Use::Reads);
            } else {
                attached_values(text, text_options).for_each(|value| add(value, Use::Perhaps));
            }
        } else if !std::mem::take(&mut skips_script) {
            add(text, if program == "cp" && arguments.len() == 0 { Use::Writes } else { usage });
            match program {
                // A file in the history need not be on disk.
                "git" if is_one_of(git::subcommand(step), "show cat-file diff log") => {
                    add(text.rsplit_once(':').unwrap_or_default().1, Use::Reads);
                }
                "git" => add(text.split_once(':').unwrap_or_default().1, Use::Perhaps),
                "dd" if name == "of" => add(value, Use::Writes),
                _ => add(text.rsplit_once(['=', '@']).unwrap_or_default().1, Use::Perhaps),
            }
        }
    }
    files.retain(|file| !file.path.is_empty() && !file.path.starts_with("/dev/fd/"));
    files
}

/// In a bundle such as `-rfFILE`, any letter may be the one that takes the rest as its value.
fn attached_values<'a>(bundle: &'a str, text_options: &str) -> impl Iterator<Item = &'a str> {
    let letters = bundle.char_indices().skip(1).take_while(move |(_, letter)| {
        letter.is_ascii_alphanumeric() && !is_one_of(&format!("-{letter}"), text_options)
    });
    letters
        .filter(|(at, letter)| bundle.find(*letter) == Some(*at))
        .map(|(at, _)| &bundle[at + 1..])
}

/// The programs given to `sed` or `awk`. An option that carries one is given whole, and so is not understood.
pub(super) fn script_words(step: &Step) -> impl Iterator<Item = &str> {
    let mut wants_operand = starts_with_script(step);
    let mut previous = "";
    step.arguments().iter().filter_map(move |word| {
        let text = word.text.as_str();
        let is_script = match std::mem::replace(&mut previous, text) {
            "-e" => true,
            "-F" | "-v" => false,
            _ if text.starts_with('-') => {
                step.program() == "sed" && !is_one_of(text, "-e -n -E -r -nE -En -z --quiet")
            }
            _ => std::mem::take(&mut wants_operand),
        };
        is_script.then_some(text)
    })
}
