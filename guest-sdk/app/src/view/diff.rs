//! A change to a file, line by line.

use serde::Serialize;
use similar::{Algorithm, ChangeTag, DiffOp, capture_diff_slices, group_diff_ops};

const CONTEXT_LINES: usize = 3;
/// The search takes time in the product of the two lengths. Past this, all the old gives way to all the new.
const MAX_LINE_PAIRS: usize = 1 << 22;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Diff {
    /// Absolute.
    pub path: String,
    /// The part of the file that changed, as it was. `None` if the whole file is written anew.
    #[serde(skip)]
    pub before: Option<String>,
    #[serde(skip)]
    pub after: String,
    /// Each run of changes, with the lines round it.
    pub hunks: Vec<Vec<DiffLine>>,
    pub added: usize,
    pub removed: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct DiffLine {
    pub kind: LineKind,
    /// From 1: in the old file for a removed line, otherwise in the new. `None` until the tool has found the place.
    pub number: Option<u64>,
    /// Without its line end.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LineKind {
    Context,
    Removed,
    Added,
}

impl Diff {
    /// `first_line` is where both texts start in the file.
    pub fn new(path: String, before: Option<String>, after: String, first_line: Option<u64>) -> Self {
        let old: Vec<_> = before.iter().flat_map(|text| text.lines()).collect();
        let new: Vec<_> = after.lines().collect();
        let operations = if old.len().saturating_mul(new.len()) > MAX_LINE_PAIRS {
            vec![DiffOp::Replace { old_index: 0, old_len: old.len(), new_index: 0, new_len: new.len() }]
        } else {
            capture_diff_slices(Algorithm::Myers, &old, &new)
        };
        let hunk = |operations: Vec<DiffOp>| {
            let changes = operations.iter().flat_map(|operation| operation.iter_changes(&old, &new));
            let lines = changes.map(|change| DiffLine {
                kind: match change.tag() {
                    ChangeTag::Equal => LineKind::Context,
                    ChangeTag::Delete => LineKind::Removed,
                    ChangeTag::Insert => LineKind::Added,
                },
                number: (first_line.zip(change.new_index().or(change.old_index())))
                    .map(|(first, index)| first.saturating_add(index as u64)),
                text: change.value().into(),
            });
            lines.collect()
        };
        let hunks: Vec<Vec<DiffLine>> =
            group_diff_ops(operations, CONTEXT_LINES).into_iter().map(hunk).collect();
        let count = |kind| hunks.iter().flatten().filter(|line| line.kind == kind).count();
        let (added, removed) = (count(LineKind::Added), count(LineKind::Removed));
        Self { path, before, after, hunks, added, removed }
    }

    pub(super) fn first_change(&self) -> Option<u64> {
        self.hunks.iter().flatten().find(|line| line.kind != LineKind::Context)?.number
    }
}
