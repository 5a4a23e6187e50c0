//! The `present` tool.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tenon_sdk::serde_json::{self, Value, json};
use tenon_sdk::types::{FileKind, Item, Output};
use tenon_sdk::{Error, Result, Scope, Tool, fs, session_reader, session_writer};

const MAX_FILES: usize = 20;
const MAX_DESCRIPTION_CHARS: usize = 500;

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    files: Vec<File>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct File {
    path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
}

pub struct Present;

impl Tool for Present {
    const NAME: &str = "present";
    const DESCRIPTION: &str = "Hands the user finished files, such as a report.";
    type Args = Args;

    async fn run(scope: &Scope, Args { mut files }: Args) -> Result<Output> {
        let is_wordy = |text: &String| text.chars().count() > MAX_DESCRIPTION_CHARS;
        if !(1..=MAX_FILES).contains(&files.len())
            || files.iter().flat_map(|it| &it.description).any(is_wordy)
        {
            let message = format!(
                "name 1 to {MAX_FILES} files, with descriptions of up to {MAX_DESCRIPTION_CHARS} characters"
            );
            return Err(Error::failed("INVALID_ARGS", message));
        }
        for file in &mut files {
            let found = fs::stat(scope, file.path.clone()).await?;
            if found.kind != FileKind::File {
                let message = format!("{} is not a regular file; name the files themselves", found.path);
                return Err(Error::failed("FS_NOT_REGULAR_FILE", message));
            }
            file.path = found.path;
        }
        // This tool runs alone, so the last call is this one, or the program that made it.
        let call = session_reader::last_event(scope, "tool/call".into()).await?;
        let call: Value = call.and_then(|event| serde_json::from_str(&event.data).ok()).unwrap_or_default();
        let data = json!({ "turn": call["turn"], "callId": call["callId"], "files": files });
        session_writer::append(scope, vec![Item::event("deliverables/presented", data)], false).await?;
        let paths: Vec<_> = files.iter().map(|file| file.path.as_str()).collect();
        Ok(Output::text(format!("Presented:\n{}", paths.join("\n"))))
    }
}
