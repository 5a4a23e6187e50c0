//! `tenon plugin new`: a project from a template.

use std::path::{Path, PathBuf};

use anyhow::Result;
use tenon_toolchain::{Language, Template, write_declarations};

use super::build::{cache, scripts};
use crate::folders::resolve_links;
use crate::output;

#[derive(clap::Args)]
pub struct New {
    /// A new or empty folder, which also names the plugin
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[arg(long, value_name = "LANGUAGE", help = format!("One of {}", Language::names()))]
    lang: String,
    /// Start from a worked example, such as `guard`, in place of the `greet` tool
    #[arg(long, value_name = "NAME")]
    example: Option<String>,
}

impl New {
    pub fn run(self, home: &Path) -> Result<()> {
        let language = Language::named(&self.lang)?;
        let folder = resolve_links(&std::path::absolute(&self.folder)?);
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let sdk = Template::new(&name, language, self.example.as_deref())?
            .write(&self.folder)?
            .link_sdk(&cache(home))?;
        write_declarations(&*scripts(&cache(home))?, &sdk)?;

        let shown = self.folder.display();
        output::print(&output::lines(&[
            format!("Created {shown}. Its code is in {}.", self.folder.join(language.source).display()),
            format!("  tenon plugin build {shown}   writes {}", self.folder.join("plugin.wasm").display()),
            format!("  tenon plugin test {shown}    tries it with a scripted model"),
            format!("  tenon plugin dev {shown}     runs an agent with it, and swaps it in at each save"),
        ]))
    }
}
