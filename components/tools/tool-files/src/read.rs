//! The `read` tool.

use std::hash::{DefaultHasher, Hasher};

use encoding_rs::{Encoding, UTF_8};
use tenon_sdk::types::Output;
use tenon_sdk::{Error, Result, Scope, Tool};

use crate::document::is_binary;
use crate::file::File;
use crate::seen::Sighting;
use crate::window::{MAX_LINES, Window};

const CHUNK_BYTES: usize = 1 << 20;

#[derive(serde::Deserialize, schemars::JsonSchema)]
pub struct Args {
    /// Absolute, or relative to the workspace.
    file_path: String,
    /// The first line to show, counting from 1.
    offset: Option<u64>,
    /// How many lines to show: 2000 by default and at most.
    limit: Option<u64>,
    /// For a file that is not UTF-8, such as `gbk`, `shift_jis` or `latin1`.
    encoding: Option<String>,
}

pub struct Read;

impl Tool for Read {
    const NAME: &str = "read";
    const DESCRIPTION: &str = "Shows a text file, each line after its number as `N: `. A long file comes in \
        parts, and the last line of the result says where to go on. Read a file before you edit or overwrite it.";
    const CONCURRENT: bool = true;
    type Args = Args;

    fn is_offered() -> bool {
        !crate::IS_EDITOR.get()
    }

    async fn run(scope: &Scope, args: Args) -> Result<Output> {
        let (offset, limit) = (args.offset.unwrap_or(1).max(1), args.limit.unwrap_or(MAX_LINES));
        if !(1..=MAX_LINES).contains(&limit) {
            let message = format!("limit must be from 1 to {MAX_LINES}; use offset to read further");
            return Err(Error::failed("INVALID_ARGS", message));
        }
        let encoding =
            args.encoding.as_deref().filter(|label| !label.is_empty()).map(encoding_named).transpose()?;
        show(scope, &args.file_path, Window::new(offset, limit, |line| format!("offset={line}")), encoding)
            .await
    }
}

pub async fn show(
    scope: &Scope,
    path: &str,
    mut window: Window,
    encoding: Option<&'static Encoding>,
) -> Result<Output> {
    let file = File::find(scope, path).await?;
    let (path, offset) = (&file.path, window.first);
    let scan = scan(scope, &file, encoding, &mut window).await?;
    let lines = window.finish(scan.fingerprint.is_some()).map_err(|total| {
        Error::failed("INVALID_ARGS", format!("offset {offset} is past the end of {path}, at line {total}"))
    })?;
    if let Some(fingerprint) = scan.fingerprint {
        Sighting { fingerprint, encoding }.record(scope, path);
    }
    let warning = scan.invalid_as.map(|encoding| {
        let name = encoding.name();
        format!("\n(The file is not {name}: \u{FFFD} stands for other bytes. Read it with its `encoding`.)")
    });
    let warning = warning.unwrap_or_default();
    Ok(Output::text(format!(
        "<path>{path}</path>\n<type>file</type>\n<content>\n{lines}{warning}\n</content>"
    )))
}

struct Scan {
    /// Present if the whole file was read.
    fingerprint: Option<u64>,
    /// The encoding that was tried, if some bytes did not fit it.
    invalid_as: Option<&'static Encoding>,
}

/// Reads to the end, for the fingerprint, unless the file is too large to be changed anyway.
async fn scan(
    scope: &Scope,
    file: &File,
    encoding: Option<&'static Encoding>,
    window: &mut Window,
) -> Result<Scan> {
    let mut decoder = encoding.unwrap_or(UTF_8).new_decoder();
    let (mut hasher, mut offset, mut invalid) = (DefaultHasher::new(), 0, false);
    loop {
        let chunk = file.read(scope, offset, CHUNK_BYTES).await?;
        if offset == 0 && is_binary(&chunk, encoding) {
            let message = format!("{} is a binary file; inspect or remove it with a command", file.path);
            return Err(Error::failed("FS_NOT_TEXT", message));
        }
        let last = chunk.len() < CHUNK_BYTES;
        let room = decoder.max_utf8_buffer_length(chunk.len()).expect("a chunk is far too small to overflow");
        let mut text = String::with_capacity(room);
        invalid |= decoder.decode_to_string(&chunk, &mut text, last).2;
        window.push(&text);
        hasher.write(&chunk);
        offset += chunk.len() as u64;
        if last || (window.is_full() && !file.is_changeable()) {
            let invalid_as = invalid.then(|| decoder.encoding());
            return Ok(Scan { fingerprint: last.then(|| hasher.finish()), invalid_as });
        }
    }
}

fn encoding_named(label: &str) -> Result<&'static Encoding> {
    // The standard knows `latin1` but not `latin-1`.
    let find = |label: &str| Encoding::for_label_no_replacement(label.as_bytes());
    find(label).or_else(|| find(&label.replace(['-', '_'], ""))).ok_or_else(|| {
        let message =
            format!("unknown encoding {label:?}; use a WHATWG name such as gbk, euc-kr or windows-1251");
        Error::failed("INVALID_ARGS", message)
    })
}
