//! Moves text out of the conversation, into files that the model can read.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use deepcode_config::{create_private_folder, private_file};
use deepcode_model::Message;
use deepcode_tools::long_text;

use crate::session::saved_outputs;
use crate::turn::Turn;

const POINTER: &str = "All of it is in ";

impl Turn {
    /// The two ends of a text in about `bytes`, and where to read the rest.
    pub(super) fn stow(&self, text: &str, bytes: usize) -> String {
        self.abridge(text, bytes, || self.save_text(text))
    }

    /// What a message says once it is cut to about `bytes`.
    pub(super) fn shorten(&self, message: &Message, bytes: usize) -> String {
        let text = self.abridge(super::text(message), bytes, || self.whereabouts(message));
        match message {
            Message::Tool(result) if !result.images.is_empty() => {
                text + "\n[The image is left out to make room.]"
            }
            _ => text,
        }
    }

    /// Spares secrets even where privacy is off: a later turn may take another connection.
    pub(super) fn abridge(
        &self,
        text: &str,
        bytes: usize,
        rest: impl FnOnce() -> String,
    ) -> String {
        if text.len() <= bytes {
            return text.into();
        }
        let (head, tail) = long_text::ends(text, bytes * 2 / 3, bytes / 3, &self.agent.masker);
        format!("{head}\n[The middle is left out. {} ]\n{tail}", rest())
    }

    /// Names the file that has all of a message. Only a result can be one saved text: a prompt or a
    /// digest that names a file holds more than that file does.
    pub(super) fn whereabouts(&self, message: &Message) -> String {
        let text = super::text(message);
        let start =
            format!("{POINTER}{}", saved_outputs(&self.config, &self.session.root().id).display());
        let named = text.split_once(&start).filter(|_| matches!(message, Message::Tool(_)));
        match named.and_then(|(_, rest)| rest.split_whitespace().next()) {
            Some(file) => start + file,
            None => self.save_text(text),
        }
    }

    fn save_text(&self, text: &str) -> String {
        match save_once(&saved_outputs(&self.config, &self.session.root().id), text) {
            Ok(path) => format!("{POINTER}{}", path.display()),
            Err(error) => format!("It could not be saved: {error}"),
        }
    }
}

/// Every digest stows the same requests again, so a file is named for its text.
fn save_once(folder: &Path, text: &str) -> io::Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    let path = folder.join(format!("{:016x}.txt", hasher.finish()));
    if !path.metadata().is_ok_and(|it| it.len() == text.len() as u64) {
        create_private_folder(folder)?;
        let mut file = private_file().write(true).create(true).truncate(true).open(&path)?;
        file.write_all(text.as_bytes())?;
    }
    Ok(path)
}
