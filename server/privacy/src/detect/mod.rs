//! Recognises secrets by their form or their context. It remembers nothing.
//!
//! Two quick passes find the few places worth a closer look: long runs of token characters, and
//! cue words such as `password`. Every closer look is bounded, so time stays linear.

mod assignments;
mod commands;
#[cfg(test)]
mod examples;
mod formats;
mod names;
mod pem;
mod prose;
mod shape;
mod tokens;
mod urls;
mod values;

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use crate::known::WINDOW;
use crate::{Spans, placeholder};
use names::Name;
pub(crate) use shape::oddness;
use values::Setting;

pub(crate) const PRIVATE_KEY: &str = "private-key";
pub(crate) const PROVIDER_KEY: &str = "provider-key";
const PASSWORD: &str = "password";

/// A secret within one line of a text.
#[derive(Debug)]
pub(crate) struct Detected {
    pub(crate) range: Range<usize>,
    pub(crate) kind: &'static str,
    /// Where the text names it.
    pub(crate) name: Option<Range<usize>>,
}

impl Detected {
    fn new(range: Range<usize>, kind: &'static str) -> Self {
        Self { range, kind, name: None }
    }
}

/// Where a value is masked once it is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    /// It is short or everyday, like `postgres`: only where its context gives it away.
    BesideKey,
    /// Wherever all of it appears.
    Whole,
    /// It is random: wherever a piece of it appears.
    Pieces,
}

#[derive(Clone, Copy)]
enum Cue {
    Name,
    Url,
    Login,
    Command(&'static commands::Command),
}

/// Cues are searched for in small groups, which a vector search tells apart far more quickly.
/// Sorting by length keeps the few short ones from slowing down the rest.
static CUES: LazyLock<Vec<(AhoCorasick, Vec<Cue>)>> = LazyLock::new(|| {
    let mut cues: Vec<_> =
        commands::COMMANDS.iter().map(|it| (it.program, Cue::Command(it))).collect();
    cues.extend(names::CUES.iter().map(|word| (*word, Cue::Name)));
    cues.extend(urls::CUES.map(|word| (word, Cue::Url)));
    cues.extend(prose::CUES.map(|word| (word, Cue::Login)));
    cues.sort_by_key(|(word, _)| word.len() < 4);
    let groups =
        cues.chunk_by(|a, b| (a.0.len() < 4) == (b.0.len() < 4)).flat_map(|it| it.chunks(32));
    let group = |cues: &[(&str, Cue)]| {
        let searcher = searcher(cues.iter().map(|(word, _)| *word), MatchKind::LeftmostLongest);
        (searcher, cues.iter().map(|(_, cue)| *cue).collect())
    };
    groups.map(group).collect()
});

/// The secrets in `text`. They may overlap; those of a more telling kind come first.
pub(crate) fn secrets(text: &[u8]) -> Vec<Detected> {
    let (mut found, public) = pem::find(text);
    let mut unknown = Vec::new();
    for run in tokens::runs(text) {
        let is_public = public.overlaps(&run);
        // These two are no part of a certificate's base64.
        if !is_public || text[run.clone()].iter().any(|byte| b"_-".contains(byte)) {
            formats::find(text, run.clone(), &mut found);
        }
        if !is_public {
            tokens::find(text, run, &mut unknown);
        }
    }
    find_by_cues(text, &mut found);
    found.append(&mut unknown);
    if !found.is_empty() {
        let placeholders = Spans(placeholder::lookalikes(text).collect());
        found.retain(|secret| !placeholders.overlaps(&secret.range));
    }
    found
}

/// The secrets in the value of an environment variable.
pub(crate) fn in_variable(name: &str, value: &str) -> Vec<Detected> {
    in_value(name, value, Setting::Variable)
}

/// In a `.env` file a random value needs no telling name, only one that is not harmless.
pub(crate) fn in_dotenv(name: &str, value: &str) -> Vec<Detected> {
    let is_token = value.len() >= 20
        && value.bytes().all(names::is_name_byte)
        && shape::is_random(value.as_bytes());
    let mut found = in_variable(name, value);
    if found.is_empty() && is_token && !names::is_harmless(name.as_bytes()) {
        found = in_variable("key", value);
    }
    found
}

/// The secrets in a JSON string, which may be one only because of its key.
pub(crate) fn in_field(key: &str, value: &str) -> Vec<Detected> {
    in_value(key, value, Setting::Quoted)
}

pub(crate) fn reach(value: &str, kind: &str) -> Reach {
    let value = value.as_bytes();
    let is_everyday = value.len() < 12 && (shape::is_words(value) || shape::is_number(value));
    if value.len() < WINDOW || is_everyday && kind != PRIVATE_KEY {
        Reach::BesideKey
    } else if kind == PRIVATE_KEY || value.len() >= 16 && oddness(value) >= 0.35 {
        Reach::Pieces
    } else {
        Reach::Whole
    }
}

/// The type that the placeholder of `value` shows.
pub(crate) fn label(value: &str) -> &'static str {
    formats::kind_of(value).unwrap_or("credential")
}

fn in_value(name: &str, value: &str, setting: Setting) -> Vec<Detected> {
    let mut found = secrets(value.as_bytes());
    if let Some(name) = Name::parse(name.as_bytes())
        && !value.contains(['\n', '\r', '«'])
        && values::is_secret(name, value.as_bytes(), setting)
    {
        let kind = formats::kind_of(value).unwrap_or(name.kind());
        found.insert(0, Detected::new(0..value.len(), kind));
    }
    found
}

fn find_by_cues(text: &[u8], found: &mut Vec<Detected>) {
    // A search that ignores case by itself is several times slower.
    let lower = text.to_ascii_lowercase();
    let mut hits = Vec::new();
    for (searcher, cues) in &*CUES {
        hits.extend(searcher.find_iter(&lower).map(|hit| (hit.range(), cues[hit.pattern()])));
    }
    hits.sort_by_key(|(place, _)| place.start);
    let (mut done, mut last) = (0, 0..0);
    for (cue_place, cue) in hits {
        let secret = match cue {
            _ if last.contains(&cue_place.start) => None,
            Cue::Name if cue_place.start < done => None,
            Cue::Url => urls::find(text, cue_place),
            Cue::Login => prose::find(text, cue_place, Name::Token),
            Cue::Command(command) => command.find(text, cue_place),
            Cue::Name => {
                let place = names::around(text, cue_place);
                let secret = Name::parse(&text[place.clone()]).and_then(|name| {
                    assignments::find(text, place.clone(), name)
                        .or_else(|| prose::find(text, place.clone(), name))
                });
                done = place.end;
                secret
            }
        };
        if let Some(secret) = secret {
            last = secret.range.clone();
            found.push(secret);
        }
    }
}

fn searcher<'a>(words: impl IntoIterator<Item = &'a str>, matches: MatchKind) -> AhoCorasick {
    let mut builder = AhoCorasick::builder();
    builder.match_kind(matches).kind(Some(AhoCorasickKind::ContiguousNFA));
    builder.build(words).expect("a few hundred words fit any automaton")
}

/// The end of the bytes from `start` on that `accept` takes, at most `limit` of them.
fn skip(text: &[u8], start: usize, limit: usize, accept: impl Fn(u8) -> bool) -> usize {
    start + text[start..].iter().take(limit).take_while(|&&byte| accept(byte)).count()
}

/// The start of the bytes before `end` that `accept` takes, at most `limit` of them.
fn skip_back(text: &[u8], end: usize, limit: usize, accept: impl Fn(u8) -> bool) -> usize {
    end - text[..end].iter().rev().take(limit).take_while(|&&byte| accept(byte)).count()
}

fn is_in_line(byte: u8) -> bool {
    byte != b'\n' && byte != b'\r'
}

fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`')
}

fn contains(text: &[u8], part: &str) -> bool {
    text.windows(part.len()).any(|window| window.eq_ignore_ascii_case(part.as_bytes()))
}

fn starts_with(text: &[u8], prefix: &str) -> bool {
    text.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
}

fn ends_with(text: &[u8], suffix: &str) -> bool {
    text.len().checked_sub(suffix.len()).is_some_and(|start| starts_with(&text[start..], suffix))
}

/// A list of lower-case words, written with spaces between them and indexed at first use.
struct Words(&'static str, std::sync::OnceLock<Vec<&'static str>>);

impl Words {
    const fn new(words: &'static str) -> Self {
        Self(words, std::sync::OnceLock::new())
    }

    fn all(&self) -> &[&'static str] {
        self.1.get_or_init(|| {
            let mut words: Vec<_> = self.0.split_whitespace().collect();
            words.sort_unstable();
            words
        })
    }

    /// In any letter case.
    fn has(&self, word: &[u8]) -> bool {
        let lower = || word.iter().map(u8::to_ascii_lowercase);
        self.all().binary_search_by(|listed| listed.bytes().cmp(lower())).is_ok()
    }
}
