//! The `read`, `read_image`, `write` and `edit` tools. They share a record of what each agent has
//! read, so that no agent overwrites what it has not seen.

mod document;
mod edit;
mod editor;
mod excerpt;
mod file;
mod folding;
mod nearest;
mod read;
mod read_image;
mod replace;
mod seen;
mod window;
mod write;

use tenon_sdk::{Plugin, Result, Scope, State, exports};

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    /// Offers `str_replace_editor` in place of the other tools.
    #[serde(default)]
    editor: bool,
}

static IS_EDITOR: State<bool> = State::new(false);

struct FileTools;

impl Plugin for FileTools {
    type Config = Config;

    async fn activate(config: Config) -> Result<()> {
        IS_EDITOR.set(config.editor);
        Ok(())
    }
}

impl exports::agent_disposed::Guest for FileTools {
    async fn disposed(scope: &Scope) -> Result<()> {
        seen::forget(scope);
        Ok(())
    }
}

tenon_sdk::plugin!(FileTools, exports: [agent_disposed], tools: [read::Read, read_image::ReadImage, write::Write, edit::Edit, editor::Editor]);
