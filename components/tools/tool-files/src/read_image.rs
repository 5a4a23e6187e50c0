//! The `read_image` tool.

use tenon_image::Picture;
use tenon_sdk::types::Output;
use tenon_sdk::{Result, Scope, Tool};

use crate::file::File;

#[derive(serde::Deserialize, schemars::JsonSchema)]
pub struct Args {
    file_path: String,
}

pub struct ReadImage;

impl Tool for ReadImage {
    const NAME: &str = "read_image";
    const DESCRIPTION: &str = "Shows you a PNG, JPEG, GIF or WebP file.";
    const CONCURRENT: bool = true;
    type Args = Args;

    fn is_offered() -> bool {
        !crate::IS_EDITOR.get()
    }

    async fn run(scope: &Scope, args: Args) -> Result<Output> {
        let file = File::find(scope, &args.file_path).await?;
        let content = Picture::read(scope, &file.path).await?.into_blocks().into();
        Ok(Output { content, error_code: None, meta: None })
    }
}
