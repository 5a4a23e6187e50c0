//! The `write` tool.

use tenon_sdk::types::Output;
use tenon_sdk::{Result, Scope, Tool};

use crate::excerpt;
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

    fn is_offered() -> bool {
        !crate::IS_EDITOR.get()
    }

    async fn run(scope: &Scope, Args { file_path, content, .. }: Args) -> Result<Output> {
        match File::find(scope, &file_path).await {
            Ok(file) => {
                let change = Change::begin(scope, &file).await?;
                change.commit(scope, content.as_bytes(), None).await?;
                Ok(excerpt::attach(
                    told("Replaced", &file.path, &content),
                    &file.path,
                    &change.content,
                    content.as_bytes(),
                ))
            }
            Err(error) if error.code() == "FS_NOT_FOUND" => create(scope, &file_path, &content).await,
            Err(error) => Err(error),
        }
    }
}

pub async fn create(scope: &Scope, path: &str, content: &str) -> Result<Output> {
    let file = file::create(scope, path, content.as_bytes()).await?;
    Sighting::of(content.as_bytes(), None).record(scope, &file.path);
    Ok(told("Created", &file.path, content))
}

fn told(verb: &str, path: &str, content: &str) -> Output {
    Output::text(format!("{verb} {path} ({} bytes).", content.len()))
}
