//! `fork` and `recover`. Both only read the original, so it may be running.

use tenon_sdk::types::{Copied, Cut, ForkOptions};
use tenon_sdk::{Result, scopes, session_keeper};

use crate::arguments::Arguments;
use crate::screen::{print, remark};

pub async fn fork(words: Vec<String>) -> Result<()> {
    let arguments = Arguments::parse(words, &["turn=", "here"])?;
    let cut = arguments.number("turn")?.map_or(Cut::LastTurn, Cut::Turn);
    copy(arguments.session().await?, cut, arguments.has("here")).await
}

pub async fn recover(words: Vec<String>) -> Result<()> {
    copy(Arguments::parse(words, &[])?.session().await?, Cut::Damage, false).await
}

pub async fn copy(id: String, cut: Cut, moves_here: bool) -> Result<()> {
    let options = ForkOptions { cut, moves_here, preset: None, delegation_depth: None };
    announce(session_keeper::fork(&scopes::own(), id, options).await?).await
}

pub async fn announce(copied: Copied) -> Result<()> {
    for text in &copied.remarks {
        remark(text).await;
    }
    print(&format!("{}\n", copied.id)).await
}
