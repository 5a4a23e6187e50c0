//! The `edit` tool.

use tenon_sdk::types::Output;
use tenon_sdk::{Error, Result, Scope, Tool};

use crate::document::Document;
use crate::file::{File, MAX_CHANGED_BYTES, too_large};
use crate::nearest;
use crate::replace::{Matches, Miss, Replaced, replace};
use crate::seen::Change;

#[derive(serde::Deserialize, schemars::JsonSchema)]
pub struct Args {
    /// Absolute, or relative to the workspace.
    file_path: String,
    /// The text to replace, with its exact indentation and without the line numbers that `read` adds.
    old_string: String,
    /// What takes its place. Empty to delete it.
    new_string: String,
    /// Replace every occurrence. Otherwise there must be exactly one.
    replace_all: Option<bool>,
    #[serde(flatten)]
    _escalation: tenon_sdk::Escalation,
}

pub struct Edit;

impl Tool for Edit {
    const NAME: &str = "edit";
    const DESCRIPTION: &str = "Replaces literal text in a file that you have read. Include enough of the \
        surrounding text to make the match unique. The file keeps its line endings and encoding.";
    type Args = Args;

    fn is_offered() -> bool {
        !crate::IS_EDITOR.get()
    }

    async fn run(scope: &Scope, args: Args) -> Result<Output> {
        if args.old_string.is_empty() {
            return Err(Error::failed("INVALID_ARGS", "old_string is empty; to create a file, use `write`"));
        }
        if args.old_string == args.new_string {
            return Err(Error::failed(
                "INVALID_ARGS",
                "old_string and new_string are the same; nothing to do",
            ));
        }
        let file = File::find(scope, &args.file_path).await?;
        let change = Change::begin(scope, &file).await?;
        apply(scope, &change, &args.old_string, &args.new_string, args.replace_all.unwrap_or_default()).await
    }
}

pub async fn apply(scope: &Scope, change: &Change, old: &str, new: &str, all: bool) -> Result<Output> {
    let (content, summary) = edited(change, old, new, all)?;
    change.commit(scope, &content, change.encoding).await?;
    Ok(crate::excerpt::attach(Output::text(summary), change.path(), &change.content, &content))
}

/// The file's new content, and what to tell the model.
fn edited(change: &Change, old: &str, new: &str, all: bool) -> Result<(Vec<u8>, String)> {
    let path = change.path();
    let not_text = |problem: &str| Error::failed("FS_NOT_TEXT", format!("{path} {problem}"));
    let document = Document::decode(&change.content, change.encoding)
        .ok_or_else(|| not_text("is damaged UTF-16, which an edit would not preserve"))?;
    if document.encoding().is_none() && !(old.is_ascii() && new.is_ascii()) {
        return Err(not_text(
            "is not UTF-8; keep both strings to ASCII, or read it with its `encoding` first",
        ));
    }

    let Replaced { text, matches, loose } = replace(&document.text, old, new, all, MAX_CHANGED_BYTES)
        .map_err(|miss| explain(miss, path, &document.text, old))?;
    let content = document.with_text(&text).ok_or_else(|| {
        not_text("has an encoding that lacks a character of new_string; use an escape for it")
    })?;
    let note =
        if loose { " It matched apart from curly quotes or trailing blanks, which were kept." } else { "" };
    Ok((content, format!("Edited {path} at {}.{note}", list(&matches))))
}

fn explain(miss: Miss, path: &str, text: &[u8], old: &str) -> Error {
    match miss {
        Miss::NotFound => {
            let hint = nearest::explain(&String::from_utf8_lossy(text), old);
            let hint = hint.as_deref().unwrap_or("Nothing there is close; read the file again.");
            Error::failed("FS_EDIT_NOT_FOUND", format!("old_string is not in {path}. {hint}"))
        }
        Miss::Ambiguous(matches) => {
            let advice = "add surrounding text to pick one, or set replace_all";
            let message = format!("old_string is in {path} more than once, at {}; {advice}", list(&matches));
            Error::failed("FS_AMBIGUOUS_EDIT", message)
        }
        Miss::TooLarge => too_large(path),
    }
}

fn list(Matches { count, lines }: &Matches) -> String {
    let listed = lines.iter().map(usize::to_string).collect::<Vec<_>>().join(", ");
    match count - lines.len() {
        _ if *count == 1 => format!("line {listed}"),
        0 => format!("lines {listed}"),
        more => format!("lines {listed} and {more} more"),
    }
}
