//! `rewind`: goes back to the end of a turn, in a copy of the session and, if asked, in the files.

use tenon_sdk::console::{self, Channel};
use tenon_sdk::types::{Cut, FileFate};
use tenon_sdk::{Error, Result, persistence, scopes, session_keeper};

use crate::arguments::{Arguments, usage};
use crate::fork;
use crate::screen::remark;

pub async fn run(words: Vec<String>) -> Result<()> {
    let arguments = Arguments::parse(words, &["turn=", "files", "yes"])?;
    let id = arguments.session().await?;
    let turn =
        arguments.number::<u32>("turn")?.ok_or_else(|| usage("give the last turn to keep, as --turn N"))?;
    let restore =
        async |carry_out| session_keeper::restore_files(&scopes::own(), id.clone(), turn, carry_out).await;

    if arguments.has("files") {
        // Its lock keeps an agent from changing the same files meanwhile.
        let _idle = persistence::open(id.clone()).await?;
        let plan = restore(false).await?;
        remark(
            &(plan.iter().map(describe).collect::<String>() + "What commands have changed is not restored."),
        )
        .await;
        if plan.iter().any(|(_, fate)| !matches!(fate, FileFate::Leave(_))) {
            if !arguments.has("yes") {
                confirm().await?;
            }
            restore(true).await?;
        }
    } else if let changed @ 1.. = restore(false).await.map_or(0, |plan| plan.len()) {
        remark(&format!("{changed} changed files stay as they are; --files restores them.")).await;
    }
    fork::copy(id, Cut::Turn(turn), false).await
}

fn describe((path, fate): &(String, FileFate)) -> String {
    match fate {
        FileFate::Restore => format!("restore  {path:?}\n"),
        FileFate::Remove => format!("remove   {path:?}\n"),
        FileFate::Leave(why) => format!("leave    {path:?}: {why}\n"),
    }
}

async fn confirm() -> Result<()> {
    if !console::is_terminal(Channel::Stdin) {
        return Err(usage("nothing was changed; to go ahead without a terminal, add --yes"));
    }
    console::write(Channel::Stderr, "Go ahead? [y/N] ".into()).await?;
    match String::from_utf8_lossy(&console::read().await?).trim().to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ => Err(Error::failed("DECLINED", "nothing was changed")),
    }
}
