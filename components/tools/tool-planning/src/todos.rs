//! The `todo_write` tool, and the reminder that carries its list over a summary.

use std::cell::Cell;
use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tenon_sdk::serde_json::{self, json};
use tenon_sdk::text::reminder;
use tenon_sdk::types::{Item, Message, Output};
use tenon_sdk::{Error, PerAgent, Result, Scope, Tool, session_reader, session_writer};

const EVENT: &str = "todo/write";
const SOURCE_KIND: &str = "todo-list";
const MAX_TODOS: usize = 100;
const MAX_CONTENT_CHARS: usize = 500;

/// Set once an agent is known to have no open task, which spares its steps a look at the log.
static NOTHING_OPEN: PerAgent<Rc<Cell<bool>>> = PerAgent::new();

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    todos: Vec<Todo>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Todo {
    content: String,
    status: Status,
}

#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Status {
    Pending,
    InProgress,
    Completed,
}

pub struct TodoWrite;

impl Tool for TodoWrite {
    const NAME: &str = "todo_write";
    const DESCRIPTION: &str = "Replaces the task list that the user sees. Keep it current in long work.";
    type Args = Args;

    async fn run(scope: &Scope, Args { todos }: Args) -> Result<Output> {
        let invalid = |message: String| Err(Error::failed("INVALID_ARGS", message));
        if todos.len() > MAX_TODOS {
            return invalid(format!("the list may have {MAX_TODOS} tasks, not {}; merge some", todos.len()));
        }
        let is_unfit = |todo: &Todo| !(1..=MAX_CONTENT_CHARS).contains(&todo.content.trim().chars().count());
        if let Some(index) = todos.iter().position(is_unfit) {
            return invalid(format!(
                "give task {} a content of 1 to {MAX_CONTENT_CHARS} characters",
                index + 1
            ));
        }
        let event = Item::event(EVENT, json!({ "todos": todos }));
        session_writer::append(scope, vec![event], false).await?;
        NOTHING_OPEN.nearest(scope).inspect(|nothing_open| nothing_open.set(false));
        let [pending, in_progress, completed] = [Status::Pending, Status::InProgress, Status::Completed]
            .map(|status| todos.iter().filter(|todo| todo.status == status).count());
        Ok(Output::text(format!(
            "Saved: {pending} pending, {in_progress} in progress, {completed} completed."
        )))
    }
}

/// The list, if tasks are open and a summary may have taken the place of the call that wrote it.
pub async fn repeated(scope: &Scope) -> Result<Option<Message>> {
    let nothing_open = NOTHING_OPEN.with(scope, |it| it.clone());
    if nothing_open.get() {
        return Ok(None);
    }
    let is_open = |Args { todos }| todos.iter().any(|todo| todo.status != Status::Completed);
    let written = session_reader::last_event(scope, EVENT.into()).await?;
    let Some(written) = written.filter(|event| serde_json::from_str(&event.data).is_ok_and(is_open)) else {
        nothing_open.set(true);
        return Ok(None);
    };
    let summary = session_reader::last_event(scope, "compaction/summary".into()).await?;
    if summary.is_none_or(|summary| summary.seq < written.seq) {
        return Ok(None);
    }
    let text = reminder(&format!("Your task list, as you last wrote it: {}", written.data));
    let told = session_reader::last_message(scope, SOURCE_KIND.into()).await?;
    Ok(told.is_none_or(|told| told.text() != text).then(|| Message::user(SOURCE_KIND, text)))
}

pub fn forget(scope: &Scope) {
    NOTHING_OPEN.remove(scope);
}
