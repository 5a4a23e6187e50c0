//! `export`.

use tenon_app::json_line;
use tenon_log::line;
use tenon_sdk::console::{self, Channel};
use tenon_sdk::types::ExportFormat;
use tenon_sdk::{Result, scopes, session_archive};

use crate::arguments::Arguments;
use crate::screen::{print, print_raw};

pub async fn run(words: Vec<String>) -> Result<()> {
    let arguments = Arguments::parse(words, &["markdown", "json"])?;
    arguments.refuse_both("markdown", "json")?;
    let format = if arguments.has("markdown") { ExportFormat::Markdown } else { ExportFormat::JsonLines };
    let pages = session_archive::export(&scopes::own(), arguments.session().await?, format).await?;
    while let Some(text) = pages.next().await? {
        match format {
            ExportFormat::Markdown => print(&text).await?,
            _ if console::is_terminal(Channel::Stdout) => {
                print(&line::split(&text).map(json_line).collect::<String>()).await?;
            }
            // Byte for byte, so that the hashes still hold.
            ExportFormat::JsonLines => print_raw(&text).await?,
        }
    }
    Ok(())
}
