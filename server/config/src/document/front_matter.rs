//! Markdown that starts with YAML between two `---` lines, as presets and skills do.

use std::collections::BTreeMap;

use deepcode_text::one_line;
use serde_json::{Map, Value};

use super::syntax;
use crate::format::fold;

const MAX_BYTES: usize = 32 << 10;

/// Keys are found however they are spelled. Every error is a phrase about the file.
#[derive(Default)]
pub struct FrontMatter(BTreeMap<String, Value>);

impl FrontMatter {
    /// The keys, and the Markdown after them. A file without front matter has no keys.
    pub fn split(text: &str) -> Result<(Self, &str), String> {
        let text = syntax::without_mark(text).trim_start();
        let is_fence = |line: &str| line.trim_end() == "---";
        let Some((_, rest)) = text.split_once('\n').filter(|(first, _)| is_fence(first)) else {
            return Ok((Self::default(), text));
        };
        let lines = rest.split_inclusive('\n').take_while(|line| !is_fence(line));
        let (yaml, rest) = rest.split_at(lines.map(str::len).sum());
        let body = rest.strip_prefix("---").ok_or("its front matter has no closing `---` line")?;
        if yaml.len() > MAX_BYTES {
            return Err(format!("its front matter is over {} KB", MAX_BYTES >> 10));
        }
        syntax::check_yaml_limits(yaml).map_err(|error| error.message)?;
        let maps = match syntax::yaml(yaml) {
            Ok(tree) => vec![tree.values],
            Err(_) => entries(yaml).iter().map(|it| lenient(it)).collect::<Result<_, _>>()?,
        };
        let mut keys = BTreeMap::new();
        for (key, value) in maps.into_iter().flatten() {
            if keys.insert(fold(&key), value).is_some() {
                return Err(format!("`{key}` appears twice; merge the two"));
            }
        }
        Ok((Self(keys), body.trim()))
    }

    /// A value as one line of text.
    pub fn text(&self, key: &str) -> Option<String> {
        let value = self.get(key)?;
        let text = value.as_str().map_or_else(|| value.to_string(), Into::into);
        Some(one_line(&text)).filter(|it| !it.is_empty())
    }

    pub fn flag(&self, key: &str) -> Result<Option<bool>, String> {
        match self.text(key).map(|text| text.to_lowercase()).as_deref() {
            None => Ok(None),
            Some("true" | "yes" | "on") => Ok(Some(true)),
            Some("false" | "no" | "off") => Ok(Some(false)),
            Some(_) => Err(format!("`{key}` must be true or false")),
        }
    }

    /// Names in a list, or with commas or spaces between them.
    pub fn names(&self, key: &str) -> Result<Option<Vec<String>>, String> {
        let Some(value) = self.get(key) else { return Ok(None) };
        let mut names = Vec::new();
        for item in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
            let text = item.as_str().ok_or_else(|| format!("`{key}` must be a list of names"))?;
            let words = text.split(|c: char| c == ',' || c.is_whitespace());
            names.extend(words.filter(|word| !word.is_empty()).map(String::from));
        }
        Ok(Some(names))
    }

    /// Other agents' keys are ignored, so a slip in one that restricts would pass unseen.
    pub fn check_spelling(&self, key: &str) -> Result<(), String> {
        let (right, slips) = (fold(key), 1..=key.len() / 10 + 1);
        let is_near = |it: &&String| slips.contains(&strsim::damerau_levenshtein(it, &right));
        match self.0.keys().find(is_near) {
            Some(near) => Err(format!("`{near}` is no key; did you mean `{key}`?")),
            None => Ok(()),
        }
    }

    fn get(&self, key: &str) -> Option<&Value> {
        self.0.get(&fold(key)).filter(|value| !value.is_null())
    }
}

/// Each top-level key with the lines that belong to it.
fn entries(yaml: &str) -> Vec<String> {
    let mut entries: Vec<String> = Vec::new();
    for line in yaml.split_inclusive('\n').filter(|line| !line.starts_with('#')) {
        match entries.last_mut() {
            Some(entry) if !line.starts_with(char::is_alphabetic) || !line.contains(':') => {
                entry.push_str(line);
            }
            _ => entries.push(line.into()),
        }
    }
    entries
}

/// People write `tools: *` and colons in a description, which YAML refuses. Those are plain text.
fn lenient(entry: &str) -> Result<Map<String, Value>, String> {
    syntax::yaml(entry).map(|tree| tree.values).or_else(|_| match entry.split_once(':') {
        Some((key, value)) if value.lines().next().is_some_and(|it| !it.trim().is_empty()) => {
            Ok(Map::from_iter([(key.into(), value.trim().into())]))
        }
        Some((key, _)) => Err(format!("`{key}` is not valid YAML; indent its lines with spaces")),
        None => Err("its front matter must be `key: value` lines".into()),
    })
}
