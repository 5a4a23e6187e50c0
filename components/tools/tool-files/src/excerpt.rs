//! The lines that a change touched, for front ends to show.

use tenon_sdk::serde_json::json;
use tenon_sdk::types::Output;

use crate::replace::shared_ends;

const CONTEXT_LINES: usize = 3;
const MAX_BYTES: usize = 32 << 10;

/// Adds `meta.diff`, unless the change is large or is not UTF-8.
pub fn attach(output: Output, path: &str, before: &[u8], after: &[u8]) -> Output {
    let is_line_end = |byte: &u8| *byte == b'\n';
    let (head, tail) = shared_ends(before, after);

    let lines_before = before[..head].rsplit(is_line_end).take(CONTEXT_LINES + 1);
    let start = head + 1 - lines_before.map(|line| line.len() + 1).sum::<usize>();
    let lines_after = before[before.len() - tail..].split_inclusive(is_line_end).take(CONTEXT_LINES + 1);
    let left_out = tail - lines_after.map(<[u8]>::len).sum::<usize>();

    let [old, new] = [before, after].map(|content| {
        let part = &content[start..content.len() - left_out];
        (part.len() <= MAX_BYTES).then(|| str::from_utf8(part).ok())?
    });
    let Some((old, new)) = old.zip(new) else { return output };
    let line = before[..start].iter().filter(|byte| is_line_end(byte)).count() + 1;
    output.with_meta(json!({ "diff": { "path": path, "line": line, "before": old, "after": new } }))
}
