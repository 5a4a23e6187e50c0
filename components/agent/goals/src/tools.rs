//! The tools `create_goal`, `get_goal` and `update_goal`.

use schemars::JsonSchema;
use serde::Deserialize;
use tenon_sdk::types::Output;
use tenon_sdk::{Error, Result, Scope, Tool, session_reader};

use crate::goal::{Author, Change, Record};
use crate::rounds::Rounds;
use crate::{CONFIG, round_limit, rounds_around};

#[derive(Deserialize, JsonSchema)]
pub struct CreateArgs {
    objective: String,
    max_goal_rounds: Option<i64>,
}

pub struct Create;

impl Tool for Create {
    const NAME: &str = "create_goal";
    const DESCRIPTION: &str = "For a long task that the user wants finished: you get new turns until it is.";
    type Args = CreateArgs;

    async fn run(scope: &Scope, args: CreateArgs) -> Result<Output> {
        if session_reader::last_event(scope, "subagent/descriptor".into()).await?.is_some() {
            return Err(Error::failed(
                "GOAL_NOT_ALLOWED",
                "a subagent has no goal; finish your task and report",
            ));
        }
        let rounds = rounds_around(scope);
        let rounds = rounds.lock().await;
        require_person(&rounds)?;
        let limit = args.max_goal_rounds.map_or(Ok(CONFIG.get().max_rounds), round_limit)?;
        let record = Record::create(scope, args.objective, Author::Model, limit).await?;
        Ok(Output::text(format!("{record}\nStart now. When it is met, call update_goal with `complete`.")))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct NoArgs {}

pub struct Get;

impl Tool for Get {
    const NAME: &str = "get_goal";
    const DESCRIPTION: &str = "Shows the goal.";
    const CONCURRENT: bool = true;
    type Args = NoArgs;

    async fn run(scope: &Scope, _: NoArgs) -> Result<Output> {
        Ok(Output::text(Record::load(scope).await?.map_or("There is no goal.".into(), |it| it.to_string())))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct UpdateArgs {
    goal_id: String,
    revision: i64,
    action: Action,
    objective: Option<String>,
    max_goal_rounds: Option<i64>,
    blocked_reason: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Edit,
    Pause,
    Resume,
    Complete,
    Blocked,
}

pub struct Update;

impl Tool for Update {
    const NAME: &str = "update_goal";
    const DESCRIPTION: &str = "Changes or ends the goal.";
    type Args = UpdateArgs;

    async fn run(scope: &Scope, args: UpdateArgs) -> Result<Output> {
        let rounds = rounds_around(scope);
        let rounds = rounds.lock().await;
        let mut record = Record::require(scope).await?;
        if args.goal_id != record.goal.id || args.revision != i64::from(record.goal.revision) {
            let message = format!("that is not the goal's id and revision. It is now {record}");
            return Err(Error::failed("GOAL_STALE_REVISION", message));
        }
        let blocked_after = CONFIG.get().blocked_after;
        let change = match args.action {
            Action::Complete => Change::Complete,
            Action::Blocked if record.rounds_started < blocked_after => {
                let message =
                    format!("a goal counts as blocked only after {blocked_after} rounds; try another way");
                return Err(Error::failed("GOAL_NOT_ALLOWED", message));
            }
            Action::Blocked => {
                Change::Block { code: "model-reported", message: args.blocked_reason.unwrap_or_default() }
            }
            Action::Pause => require_person(&rounds).map(|()| Change::Pause)?,
            Action::Resume => require_person(&rounds).map(|()| Change::Resume)?,
            Action::Edit => {
                require_person(&rounds)?;
                // Some models fill in every argument, with an empty text or a zero for those they mean to omit.
                let max_rounds = args.max_goal_rounds.filter(|&it| it != 0).map(round_limit).transpose()?;
                let objective = args.objective.filter(|it| !it.is_empty());
                Change::Edit { objective: objective.map(|it| (it, Author::Model)), max_rounds }
            }
        };
        record.change(scope, change).await?;
        Ok(Output::text(record.to_string()))
    }
}

/// Or the model could lift its own limit, and go on for ever.
fn require_person(rounds: &Rounds) -> Result<()> {
    if rounds.person_spoke {
        return Ok(());
    }
    let message = "a goal is created, edited, paused or resumed only in a turn in which the user has spoken";
    Err(Error::failed("GOAL_NOT_ALLOWED", message))
}
