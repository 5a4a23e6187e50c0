//! `str_replace_editor`: the other file tools behind one name, for the `minimal` preset.

use tenon_sdk::types::{FileKind, Output};
use tenon_sdk::{Error, Result, Scope, Tool, fs};

use crate::document::Document;
use crate::file::File;
use crate::seen::Change;
use crate::window::{MAX_LINES, Window};
use crate::{IS_EDITOR, edit, excerpt, read, write};

const LISTED_FILES: u32 = 200;

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Command {
    View,
    Create,
    StrReplace,
    Insert,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
pub struct Args {
    command: Command,
    /// Absolute, or relative to the workspace.
    path: String,
    /// For `create`: the whole file.
    file_text: Option<String>,
    /// For `str_replace`: text that occurs exactly once, without line numbers.
    old_str: Option<String>,
    /// For `str_replace`: what takes its place. For `insert`: the new lines.
    #[serde(alias = "insert_text")]
    new_str: Option<String>,
    /// For `insert`: the line that they follow, or 0 for the top.
    insert_line: Option<usize>,
    /// For `view`: the first and last line, from 1. A last of -1 is the end.
    view_range: Option<Vec<i64>>,
}

pub struct Editor;

impl Tool for Editor {
    const NAME: &str = "str_replace_editor";
    const DESCRIPTION: &str = "Views a text file with line numbers or lists a folder, creates a new file, replaces \
        text in a file, or inserts lines.";
    type Args = Args;

    fn is_offered() -> bool {
        IS_EDITOR.get()
    }

    async fn run(scope: &Scope, args: Args) -> Result<Output> {
        let Args { command, path, file_text, old_str, new_str, insert_line, view_range } = args;
        match command {
            Command::View => view(scope, path, view_range.as_deref().unwrap_or_default()).await,
            Command::Create => create(scope, path, required(file_text, "file_text")?).await,
            Command::StrReplace => {
                let old = required(old_str.filter(|old| !old.is_empty()), "old_str")?;
                let change = Change::unseen(scope, &File::find(scope, &path).await?).await?;
                edit::apply(scope, &change, &old, &new_str.unwrap_or_default(), false)
                    .await
                    .map_err(in_own_terms)
            }
            Command::Insert => {
                insert(scope, &path, required(insert_line, "insert_line")?, &required(new_str, "new_str")?)
                    .await
            }
        }
    }
}

fn required<T>(value: Option<T>, name: &str) -> Result<T> {
    value.ok_or_else(|| invalid(format!("this command needs `{name}`")))
}

fn invalid(message: String) -> Error {
    Error::failed("INVALID_ARGS", message)
}

/// The errors of `edit` name that tool's arguments.
fn in_own_terms(error: Error) -> Error {
    if !matches!(error.code(), "FS_EDIT_NOT_FOUND" | "FS_AMBIGUOUS_EDIT") {
        return error;
    }
    let message = error.to_string().replacen("old_string", "old_str", 1);
    Error::failed(error.code(), message.trim_end_matches(", or set replace_all"))
}

async fn view(scope: &Scope, path: String, range: &[i64]) -> Result<Output> {
    if fs::stat(scope, path.clone()).await.is_ok_and(|info| info.kind == FileKind::Directory) {
        return list(scope, path).await;
    }
    let (first, count) = match *range {
        [] => (1, MAX_LINES),
        [first @ (1..), -1] => (first as u64, MAX_LINES),
        [first @ (1..), last] if last >= first => (first as u64, MAX_LINES.min((last - first) as u64 + 1)),
        _ => {
            return Err(invalid(
                "view_range is [first, last], counted from 1; a last of -1 is the end".into(),
            ));
        }
    };
    read::show(scope, &path, Window::new(first, count, |line| format!("view_range=[{line}, -1]")), None).await
}

async fn list(scope: &Scope, folder: String) -> Result<Output> {
    let mut found = fs::glob(scope, "{*,[!.]*/*}".into(), folder, LISTED_FILES).await?;
    found.paths.sort();
    let more = found.total - found.paths.len() as u64;
    found.paths.push(match more {
        0 => "(These are the files down to two levels.)".to_owned(),
        _ => format!("({more} more files down to two levels are left out.)"),
    });
    Ok(Output::text(found.paths.join("\n")))
}

async fn create(scope: &Scope, path: String, content: String) -> Result<Output> {
    match File::find(scope, &path).await {
        Ok(File { path, .. }) => {
            let message = format!("{path} exists; change it with `str_replace`, or remove it first");
            Err(Error::failed("FS_ALREADY_EXISTS", message))
        }
        Err(error) if error.code() == "FS_NOT_FOUND" => write::create(scope, &path, &content).await,
        Err(error) => Err(error),
    }
}

async fn insert(scope: &Scope, path: &str, after: usize, new: &str) -> Result<Output> {
    let file = File::find(scope, path).await?;
    let change = Change::unseen(scope, &file).await?;
    let not_text =
        || Error::failed("FS_NOT_TEXT", format!("{} has an encoding that cannot hold this text", file.path));
    let document = Document::decode(&change.content, None).ok_or_else(not_text)?;
    if document.encoding().is_none() && !new.is_ascii() {
        return Err(not_text());
    }
    let lines: Vec<_> = document.text.split_inclusive(|byte| *byte == b'\n').collect();
    let Some((above, below)) = lines.split_at_checked(after) else {
        return Err(invalid(format!("insert_line is {after}, but {} has {} lines", file.path, lines.len())));
    };
    let ending = if lines.first().is_some_and(|line| line.ends_with(b"\r\n")) { "\r\n" } else { "\n" };
    let mut text = above.concat();
    if !text.is_empty() && !text.ends_with(b"\n") {
        text.extend(ending.bytes());
    }
    let added = new.lines().chain(new.is_empty().then_some(""));
    text.extend(added.flat_map(|line| line.bytes().chain(ending.bytes())));
    text.extend(below.concat());
    let content = document.with_text(&text).ok_or_else(not_text)?;
    change.commit(scope, &content, None).await?;
    let output = Output::text(format!("Inserted after line {after} of {}.", file.path));
    Ok(excerpt::attach(output, &file.path, &change.content, &content))
}
