//! `tenon session`: the commands that work on stored sessions.

mod arguments;
mod browse;
mod dsh;
mod export;
mod fork;
mod import;
mod manage;
mod prompt;
mod rewind;
mod screen;
mod show;
mod timeline;
mod totals;
mod unpack;
mod verify;

use serde::Deserialize;
use tenon_app::Style;
use tenon_app::view::Prices;
use tenon_sdk::{Plugin, Result, exports};

use crate::arguments::usage;

const SUCCESS: u8 = 0;
const FAILURE: u8 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    #[serde(default)]
    prices: Prices,
}

struct SessionApp;

tenon_sdk::plugin!(SessionApp, exports: [app], optional: [persistence, session_archive, session_keeper, session_query]);

impl Plugin for SessionApp {
    type Config = Config;

    async fn activate(config: Config) -> Result<()> {
        totals::PRICES.set(config.prices);
        Ok(())
    }
}

impl exports::app::Guest for SessionApp {
    async fn main(arguments: Vec<String>) -> Result<u8> {
        Ok(match dispatch(arguments).await {
            Ok(code) => code,
            // As after `| head`.
            Err(error) if error.code() == "CLOSED" => SUCCESS,
            Err(error) => tenon_app::refuse(Style::Plain, error).await,
        })
    }
}

async fn dispatch(mut words: Vec<String>) -> Result<u8> {
    if words.is_empty() {
        return Err(usage("name a command, such as `tenon session list`"));
    }
    match words.remove(0).as_str() {
        "list" => browse::list(words).await?,
        "search" => browse::search(words).await?,
        "trace" => browse::trace(words).await?,
        "show" => show::run(words).await?,
        "export" => export::run(words).await?,
        "fork" => fork::fork(words).await?,
        "rewind" => rewind::run(words).await?,
        "recover" => fork::recover(words).await?,
        "import" => import::run(words).await?,
        "title" => manage::title(words).await?,
        "delete" => manage::delete(words).await?,
        "verify" => return Ok(if verify::run(words).await? { SUCCESS } else { FAILURE }),
        "help" | "--help" | "-h" => screen::print(include_str!("help.txt")).await?,
        unknown => return Err(usage(format!("`{unknown}` is no command of `tenon session`"))),
    }
    Ok(SUCCESS)
}
