//! The `write` tool.

use tenon_sdk::types::Output;
use tenon_sdk::{Result, Scope, Tool};

use crate::file::{self, File};
use crate::seen::{Change, Sighting};

#[derive(serde::Deserialize, schemars::JsonSchema)]
pub struct Args {
    /// Absolute, or relative to the workspace.
    file_path: String,
    /// The whole file, exactly as it is to be.
    content: String,
    #[serde(flatten)]
    _escalation: tenon_sdk::Escalation,
}

pub struct Write;

impl Tool for Write {
    const NAME: &str = "write";
    const DESCRIPTION: &str = "Creates a file, and any missing folders, or replaces the whole of one that you \
        have read. To change part of a file, use `edit`.";
    type Args = Args;

    async fn run(scope: &Scope, Args { file_path, content, .. }: Args) -> Result<Output> {
        let (verb, file) = match File::find(scope, &file_path).await {
            Ok(file) => {
                Change::begin(scope, &file).await?.commit(scope, content.as_bytes(), None).await?;
                ("Replaced", file)
            }
            Err(error) if error.code() == "FS_NOT_FOUND" => {
                let file = file::create(scope, &file_path, content.as_bytes()).await?;
                Sighting::of(content.as_bytes(), None).record(scope, &file.path);
                ("Created", file)
            }
            Err(error) => return Err(error),
        };
        Ok(Output::text(format!("{verb} {} ({} bytes).", file.path, content.len())))
    }
}
