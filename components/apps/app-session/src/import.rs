//! `import`: a log from dsh, or from `export`, becomes a session of this folder.

use std::fmt::Display;

use serde_json::Value;
use tenon_log::header::HeaderLine;
use tenon_log::{copy, line};
use tenon_sdk::Result;

use crate::arguments::{Arguments, usage, workspace};
use crate::screen::remark;
use crate::unpack::{self, Unpacker};
use crate::{dsh, fork};

pub async fn run(words: Vec<String>) -> Result<()> {
    let Ok([path]) = <[String; 1]>::try_from(Arguments::parse(words, &[])?.words) else {
        return Err(usage("give one file to import, such as session.v4.jsonl.zstd"));
    };
    let refused = |cause: &dyn Display| unpack::refused(&path, cause);
    let mut unpacker = Unpacker::open(&path).await?;
    let start = unpacker.next_lines().await?.unwrap_or_default();
    let start = start.trim_start_matches('\u{feff}').trim_start();
    let (first_line, rest) = start.split_once('\n').unwrap_or((start, ""));
    let (mut header, is_dsh) = header(&path, first_line).map_err(|cause| refused(&cause))?;
    (header.imported_from, header.cwd) = (Some(header.id.clone()), workspace());

    let mut attachments = 0;
    let fill = async |copy: &mut copy::Copy| {
        let mut batch = Some(rest.to_owned());
        while let Some(lines) = batch {
            for text in line::split(&lines) {
                let converted = is_dsh.then(|| dsh::event(text, &mut attachments)).transpose();
                let converted = converted
                    .map_err(|cause| refused(&format!("event {} is damaged: {cause}", copy.next_seq())))?;
                copy.add(converted.as_deref().unwrap_or(text)).await.map_err(|error| refused(&error))?;
            }
            batch = unpacker.next_lines().await?;
        }
        Ok(())
    };
    fork::announce(copy::make(header, fill).await?).await?;
    if unpacker.is_torn {
        remark("warning: the file ends in an unfinished write, which was left out").await;
    }
    if attachments > 0 {
        remark(&format!(
            "warning: the model will not see {attachments} attachments that dsh keeps outside its log"
        ))
        .await;
    }
    Ok(())
}

/// Also says whether dsh wrote it.
fn header(path: &str, first_line: &str) -> Result<(HeaderLine, bool), String> {
    let fields: Value = serde_json::from_str(first_line).unwrap_or_default();
    if fields["type"] != "session" {
        return Err("it does not start with the header of a session log".into());
    }
    match fields.get("format") {
        None => Ok((dsh::header(fields)?, true)),
        Some(_) => Ok((HeaderLine::decode(path, first_line).map_err(|error| error.to_string())?, false)),
    }
}
