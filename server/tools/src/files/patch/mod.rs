//! The `apply_patch` format: reading it, and finding where its hunks go.

mod locate;
mod parse;

pub(crate) use locate::splices;
pub(crate) use parse::parse;

/// What a patch does to one file.
#[derive(Debug, PartialEq)]
pub(crate) enum Operation<'a> {
    Add { path: &'a str, content: String },
    Delete { path: &'a str },
    Update { path: &'a str, move_to: Option<&'a str>, hunks: Vec<Hunk<'a>> },
}

impl<'a> Operation<'a> {
    pub(super) fn path(&self) -> &'a str {
        let (Self::Add { path, .. } | Self::Delete { path } | Self::Update { path, .. }) = self;
        path
    }

    /// Whether no file is left at its path.
    pub(super) fn removes(&self) -> bool {
        matches!(self, Self::Delete { .. } | Self::Update { move_to: Some(_), .. })
    }
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Hunk<'a> {
    /// Lines to pass first, outermost first: the text of its `@@` lines.
    anchors: Vec<&'a str>,
    lines: Vec<(Mark, &'a str)>,
    at_end_of_file: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mark {
    Keep,
    Remove,
    Add,
}

impl<'a> Hunk<'a> {
    /// The lines that must be in the file.
    fn old_lines(&self) -> Vec<&'a str> {
        self.lines.iter().filter(|(mark, _)| *mark != Mark::Add).map(|(_, line)| *line).collect()
    }
}
