//! Goals that an agent works at over many turns.

mod command;
mod goal;
mod rounds;
mod tools;

use std::rc::Rc;

use serde::Deserialize;
use tenon_sdk::futures::lock::Mutex;
use tenon_sdk::types::{Message, Position, TurnEnd};
use tenon_sdk::{
    Error, PerAgent, Plugin, Result, Scope, State, command_registry, exports, keep, plugins, pre_step,
};

use crate::goal::{Change, Record};
use crate::rounds::Rounds;

const MAX_ROUND_LIMIT: i64 = 10_000;

#[derive(Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Config {
    /// For a goal that names no limit.
    max_rounds: u32,
    /// The rounds before which the model may not give up.
    blocked_after: u32,
}

impl Config {
    const DEFAULT: Self = Self { max_rounds: 256, blocked_after: 3 };
}

impl Default for Config {
    fn default() -> Self {
        Self::DEFAULT
    }
}

static CONFIG: State<Config> = State::new(Config::DEFAULT);
/// The lock also covers the agent's goal, from reading it to logging its change.
static ROUNDS: PerAgent<Rc<Mutex<Rounds>>> = PerAgent::new();

fn rounds_at(agent: &Scope) -> Rc<Mutex<Rounds>> {
    ROUNDS.with(agent, |rounds| rounds.clone())
}

/// A tool's scope may lie inside the agent's place.
fn rounds_around(scope: &Scope) -> Rc<Mutex<Rounds>> {
    ROUNDS.nearest(scope).unwrap_or_default()
}

fn round_limit(number: i64) -> Result<u32> {
    if !(1..=MAX_ROUND_LIMIT).contains(&number) {
        return Err(Error::failed(
            "INVALID_ARGS",
            format!("a goal has 1 to {MAX_ROUND_LIMIT} rounds, not {number}"),
        ));
    }
    Ok(number as u32)
}

struct Goals;

tenon_sdk::plugin!(
    Goals,
    tools: [tools::Create, tools::Get, tools::Update],
    exports: [agent_started, agent_disposed, pre_step, turn_ended, command],
);

impl Plugin for Goals {
    type Config = Config;

    async fn activate(config: Config) -> Result<()> {
        round_limit(config.max_rounds.into())?;
        CONFIG.set(config);
        let summary = format!("Work on over turns until an objective is met. {}", command::USAGE);
        command_registry::register_anytime("goal".into(), summary).await.map(keep)
    }
}

impl exports::agent_started::Guest for Goals {
    /// A goal that a crash or a fork left active waits for a person, like one that was cancelled.
    async fn started(scope: &Scope) -> Result<()> {
        let rounds = rounds_at(scope);
        let _exclusive = rounds.lock().await;
        match Record::load(scope).await?.filter(Record::is_active) {
            Some(mut record) => record.change(scope, Change::Pause).await,
            None => Ok(()),
        }
    }
}

impl exports::agent_disposed::Guest for Goals {
    async fn disposed(scope: &Scope) -> Result<()> {
        ROUNDS.remove(scope);
        Ok(())
    }
}

impl exports::pre_step::Guest for Goals {
    async fn admit(scope: &Scope, position: Position, mut messages: Vec<Message>) -> Result<Vec<Message>> {
        rounds_at(scope).lock().await.step_begins(scope, position, &mut messages).await?;
        pre_step::admit(scope, position, messages).await
    }
}

impl exports::turn_ended::Guest for Goals {
    async fn ended(scope: &Scope, end: TurnEnd, another_due: bool, holds: u32) -> Result<()> {
        rounds_at(scope).lock().await.turn_ended(scope, end, another_due, holds).await
    }
}

impl exports::command::Guest for Goals {
    async fn run(_: &plugins::Plugin, scope: &Scope, _: String, arguments: String) -> Result<String> {
        command::run(scope, &mut *rounds_at(scope).lock().await, &arguments).await
    }
}
