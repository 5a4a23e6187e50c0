//! The `todo_write` tool.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tenon_sdk::serde_json::json;
use tenon_sdk::types::{Item, Output};
use tenon_sdk::{Error, Result, Scope, Tool, session_writer};

const MAX_TODOS: usize = 100;
const MAX_CONTENT_CHARS: usize = 500;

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
        let event = Item::event("todo/write", json!({ "todos": todos }));
        session_writer::append(scope, vec![event], false).await?;
        let [pending, in_progress, completed] = [Status::Pending, Status::InProgress, Status::Completed]
            .map(|status| todos.iter().filter(|todo| todo.status == status).count());
        Ok(Output::text(format!(
            "Saved: {pending} pending, {in_progress} in progress, {completed} completed."
        )))
    }
}
