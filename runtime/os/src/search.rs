//! Searching a tree by name and by content, on all cores.
//!
//! Only the results that will be returned are kept, and which those are does not depend on the
//! order in which threads reach the files.

mod glob;
mod grep;
mod lines;
mod project;
mod walk;

pub use self::glob::glob;
pub use self::grep::grep;
pub use self::project::project_files;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FoundFiles {
    /// Newest first. Relative to the workspace when inside it.
    pub paths: Vec<String>,
    pub total: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextQuery {
    /// A regular expression in ripgrep's syntax.
    pub pattern: String,
    /// A file or a folder.
    pub path: String,
    /// A glob that file names must match or, after a leading `!`, must not.
    pub include: Option<String>,
    pub max_matches: u32,
    /// A longer line is cut to this many bytes around its match.
    pub max_line_bytes: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LineMatch {
    pub path: String,
    pub line: u64,
    pub text: String,
    pub cut: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FoundLines {
    /// Ordered by path, then line.
    pub matches: Vec<LineMatch>,
    /// There were more matches than these.
    pub more: bool,
}

/// A search returns no more results than this, whatever limit it is given.
pub const MAX_RESULTS: u32 = 10_000;
/// Nor longer pieces of a line than this.
pub const MAX_LINE_BYTES: u32 = 16 << 10;

fn invalid_pattern(error: impl std::fmt::Display) -> crate::Error {
    crate::Error::failed("SEARCH_INVALID_PATTERN", error)
}
