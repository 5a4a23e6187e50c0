//! Prompts that come back to an agent at set times.

mod alarm;
mod book;
mod rule;
mod tools;

use std::rc::Rc;

use serde::Deserialize;
use tenon_sdk::types::TurnEnd;
use tenon_sdk::{Error, PerAgent, Plugin, Result, Scope, State, command_registry, exports, keep, plugins};

use crate::alarm::Alarm;
use crate::book::Book;

const USAGE: &str = "/schedules [delete ID]";

#[derive(Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Config {
    /// The least that `every_seconds` may be.
    min_interval_seconds: u32,
}

impl Config {
    const DEFAULT: Self = Self { min_interval_seconds: 60 };
}

impl Default for Config {
    fn default() -> Self {
        Self::DEFAULT
    }
}

static CONFIG: State<Config> = State::new(Config::DEFAULT);
static ALARMS: PerAgent<Rc<Alarm>> = PerAgent::new();

/// Takes the agent's own scope. The first call sets its alarm from the log.
async fn watch(agent: &Scope) -> Result<Rc<Alarm>> {
    if let Some(alarm) = ALARMS.get(agent) {
        return Ok(alarm);
    }
    let alarm = Alarm::new(agent);
    ALARMS.insert(agent, alarm.clone());
    edit(agent, async |_| Ok(alarm)).await
}

async fn edit<T>(scope: &Scope, change: impl AsyncFnOnce(&mut Book) -> Result<T>) -> Result<T> {
    // After a restart of this plugin there is no alarm until the turn ends.
    let Some(alarm) = ALARMS.nearest(scope) else { return change(&mut Book::load(scope).await?).await };
    let _exclusive = alarm.book_lock.lock().await;
    let mut book = Book::load(scope).await?;
    let outcome = change(&mut book).await?;
    alarm.set(&book);
    Ok(outcome)
}

struct Schedules;

tenon_sdk::plugin!(
    Schedules,
    tools: [tools::Create, tools::Update, tools::Delete, tools::List],
    exports: [agent_started, agent_disposed, turn_ended, command],
);

impl Plugin for Schedules {
    type Config = Config;

    async fn activate(config: Config) -> Result<()> {
        CONFIG.set(config);
        let summary = format!("List what the agent has scheduled. {USAGE}");
        command_registry::register_anytime("schedules".into(), summary).await.map(keep)
    }
}

impl exports::agent_started::Guest for Schedules {
    async fn started(scope: &Scope) -> Result<()> {
        watch(scope).await.map(drop)
    }
}

impl exports::turn_ended::Guest for Schedules {
    async fn ended(scope: &Scope, _: TurnEnd, another_due: bool, _: u32) -> Result<()> {
        let alarm = watch(scope).await?;
        if !another_due {
            alarm.caught_up();
        }
        Ok(())
    }
}

impl exports::agent_disposed::Guest for Schedules {
    async fn disposed(scope: &Scope) -> Result<()> {
        ALARMS.remove(scope).inspect(|alarm| alarm.stop());
        Ok(())
    }
}

impl exports::command::Guest for Schedules {
    async fn run(_: &plugins::Plugin, scope: &Scope, _: String, arguments: String) -> Result<String> {
        match arguments.split_whitespace().collect::<Vec<_>>()[..] {
            [] => Ok(Book::load(scope).await?.to_string()),
            ["delete", id] => edit(scope, async |book| book.delete(scope, id).await).await,
            _ => Err(Error::failed("USAGE", format!("use {USAGE}"))),
        }
    }
}
