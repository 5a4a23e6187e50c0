//! The tools `schedule_create`, `schedule_update`, `schedule_delete` and `schedule_list`.

use std::borrow::Cow;

use jiff::Timestamp;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use tenon_sdk::serde_json::{Map, Value};
use tenon_sdk::types::Output;
use tenon_sdk::{Error, Result, Scope, Tool, session_reader};

use crate::book::{Book, Schedule};
use crate::rule::Rule;
use crate::{CONFIG, edit};

const MAX_TITLE_CHARS: usize = 120;
const MAX_PROMPT_CHARS: usize = 4000;

/// The arguments that say when. Their fields are described in words, at a third of a full schema's size.
#[derive(Deserialize)]
struct When(Map<String, Value>);

impl JsonSchema for When {
    fn schema_name() -> Cow<'static, str> {
        "When".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "object",
            "properties": {
                "every_seconds": { "type": "integer" },
                "at": { "type": ["string", "object"] },
                "daily": { "type": "object" },
                "weekly": { "type": "object" },
                "cron": { "type": "object" },
            },
        })
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct CreateArgs {
    prompt: String,
    title: String,
    after_seconds: Option<i64>,
    #[serde(flatten)]
    when: When,
}

pub struct Create;

impl Tool for Create {
    const NAME: &str = "schedule_create";
    const DESCRIPTION: &str = "Sends you `prompt` later. Give one timing: seconds, at (RFC 3339 or \
        {date,time,time_zone}), daily {time,time_zone}, weekly {time,time_zone,weekdays:[1=Mon]}, \
        cron {expression,time_zone}.";
    type Args = CreateArgs;

    async fn run(
        scope: &Scope,
        CreateArgs { prompt, title, after_seconds, mut when }: CreateArgs,
    ) -> Result<Output> {
        if session_reader::last_event(scope, "subagent/descriptor".into()).await?.is_some() {
            return Err(Error::failed(
                "SCHEDULE_NOT_ALLOWED",
                "a subagent has no schedules; say so in your report",
            ));
        }
        when.0.insert("after_seconds".into(), after_seconds.into());
        let rule = Rule::among(when.0)?.ok_or_else(Rule::not_one)?;
        let (title, prompt) =
            (text("title", title, MAX_TITLE_CHARS)?, text("prompt", prompt, MAX_PROMPT_CHARS)?);
        let due_at = first_due(&rule)?;
        let shown = edit(scope, async |book| {
            let id = book.new_id()?;
            let schedule = Schedule { id: id.clone(), title, prompt, rule, due_at };
            let shown = schedule.to_string();
            book.schedules.push(schedule);
            book.save(scope, "create", &id).await.map(|()| shown)
        });
        let note = "It fires only while this session is open; one that was missed fires when it is resumed.";
        Ok(Output::text(format!("{}\n{note}", shown.await?)))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct UpdateArgs {
    id: String,
    prompt: Option<String>,
    title: Option<String>,
    #[serde(flatten)]
    when: When,
}

pub struct Update;

impl Tool for Update {
    const NAME: &str = "schedule_update";
    const DESCRIPTION: &str = "Changes a schedule.";
    type Args = UpdateArgs;

    async fn run(scope: &Scope, UpdateArgs { id, prompt, title, when }: UpdateArgs) -> Result<Output> {
        let given =
            |name, it: Option<String>, limit| it.filter(|it| !it.is_empty()).map(|it| text(name, it, limit));
        let title = given("title", title, MAX_TITLE_CHARS).transpose()?;
        let prompt = given("prompt", prompt, MAX_PROMPT_CHARS).transpose()?;
        let rule = Rule::among(when.0)?;
        if title.is_none() && prompt.is_none() && rule.is_none() {
            return Err(Error::failed("INVALID_ARGS", "give a new title, prompt or timing"));
        }
        let shown = edit(scope, async |book| {
            let index = book.position(&id)?;
            let schedule = &mut book.schedules[index];
            if let Some(rule) = rule {
                (schedule.due_at, schedule.rule) = (first_due(&rule)?, rule);
            }
            schedule.title = title.unwrap_or(schedule.title.clone());
            schedule.prompt = prompt.unwrap_or(schedule.prompt.clone());
            let shown = schedule.to_string();
            book.save(scope, "update", &id).await.map(|()| shown)
        });
        shown.await.map(Output::text)
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct DeleteArgs {
    id: String,
}

pub struct Delete;

impl Tool for Delete {
    const NAME: &str = "schedule_delete";
    const DESCRIPTION: &str = "Ends a schedule.";
    type Args = DeleteArgs;

    async fn run(scope: &Scope, DeleteArgs { id }: DeleteArgs) -> Result<Output> {
        edit(scope, async |book| book.delete(scope, &id).await).await.map(Output::text)
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct NoArgs {}

pub struct List;

impl Tool for List {
    const NAME: &str = "schedule_list";
    const DESCRIPTION: &str = "Lists schedules and the time.";
    const CONCURRENT: bool = true;
    type Args = NoArgs;

    async fn run(scope: &Scope, _: NoArgs) -> Result<Output> {
        Ok(Output::text(Book::load(scope).await?.to_string()))
    }
}

fn first_due(rule: &Rule) -> Result<i64> {
    rule.first(Timestamp::now(), CONFIG.get().min_interval_seconds).map(Timestamp::as_millisecond)
}

fn text(name: &str, text: String, limit: usize) -> Result<String> {
    if !(1..=limit).contains(&text.trim().chars().count()) {
        return Err(Error::failed("INVALID_ARGS", format!("give a `{name}` of 1 to {limit} characters")));
    }
    Ok(text.trim().to_owned())
}
