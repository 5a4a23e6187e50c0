//! `export`.

use std::mem::take;
use std::ops::ControlFlow;

use tenon_app::json_line;
use tenon_log::line::{self, Envelope};
use tenon_log::{Reader, State};
use tenon_sdk::Result;
use tenon_sdk::console::{self, Channel};

use crate::arguments::Arguments;
use crate::screen::{print, print_raw};
use crate::timeline;

pub async fn run(words: Vec<String>) -> Result<()> {
    let arguments = Arguments::parse(words, &["markdown", "json"])?;
    arguments.refuse_both("markdown", "json")?;
    let reader = Reader::peek(&arguments.session().await?).await?;
    if arguments.has("markdown") { transcript(reader).await } else { json_lines(reader).await }
}

/// Byte for byte, so that the hashes still hold, except on a terminal.
async fn json_lines(mut reader: Reader) -> Result<()> {
    let mut batch = Some(reader.header.encode()?);
    while let Some(mut lines) = batch {
        if console::is_terminal(Channel::Stdout) {
            lines = tenon_app::printable(&line::split(&lines).map(json_line).collect::<String>());
        }
        print_raw(&lines).await?;
        batch = reader.next_lines().await?;
    }
    Ok(())
}

async fn transcript(mut reader: Reader) -> Result<()> {
    let (mut state, mut text) = (State::default(), format!("# {}\n", reader.id));
    loop {
        let visit = |state: &mut State, event: &Envelope| {
            if event.kind == "turn/start" {
                text += &format!("\n## Turn {}\n", state.progress.turn);
            }
            if let Ok(Some(span)) = event.replaces() {
                text += &format!(
                    "\n*What follows took the place of events {} to {}.*\n",
                    span.first_seq, span.last_seq
                );
            }
            for (label, part) in event.surface_message().iter().flat_map(timeline::parts) {
                let is_prose = matches!(&*label, "user" | "model");
                text += &format!("\n**{label}**\n\n{}\n", if is_prose { part } else { fenced(&part) });
            }
            Ok(ControlFlow::Continue(()))
        };
        let more = reader.advance(&mut state, visit).await;
        print(&take(&mut text)).await?;
        if !more? {
            return Ok(());
        }
    }
}

/// In a fence that nothing inside it can close.
fn fenced(text: &str) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_end())
}
