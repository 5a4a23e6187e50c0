//! The `ask_user_question` tool.

use schemars::JsonSchema;
use serde::Deserialize;
use tenon_sdk::serde_json::{Value, json};
use tenon_sdk::types::{Answer, Choice, Output, Question};
use tenon_sdk::{Error, Result, Scope, Tool, questions};

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    questions: Vec<Asked>,
}

#[derive(Deserialize, JsonSchema)]
struct Asked {
    id: String,
    question: String,
    header: Option<String>,
    options: Option<Vec<Offered>>,
    multi_select: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
struct Offered {
    label: String,
    description: Option<String>,
}

pub struct Ask;

impl Tool for Ask {
    const NAME: &str = "ask_user_question";
    const DESCRIPTION: &str = "Asks the user what only they can decide, and waits.";
    type Args = Args;

    async fn run(scope: &Scope, args: Args) -> Result<Output> {
        let answers = questions::ask(scope, args.questions.into_iter().map(question).collect()).await;
        let answers: Vec<_> = answers.map_err(with_advice)?.into_iter().map(to_json).collect();
        Ok(Output::text(json!({ "answers": answers }).to_string()))
    }
}

fn question(asked: Asked) -> Question {
    let choice = |Offered { label, description }| Choice { label, description };
    Question {
        id: asked.id,
        header: asked.header,
        text: asked.question,
        detail: None,
        options: asked.options.into_iter().flatten().map(choice).collect(),
        multi_select: asked.multi_select.unwrap_or_default(),
    }
}

fn to_json(Answer { id, selected, custom }: Answer) -> Value {
    match custom {
        Some(custom) => json!({ "id": id, "selected": selected, "custom": custom }),
        None if selected.is_empty() => json!({ "id": id, "selected": selected, "skipped": true }),
        None => json!({ "id": id, "selected": selected }),
    }
}

fn with_advice(error: Error) -> Error {
    match error.code() {
        "NOBODY_ATTENDS" | "UNAVAILABLE" => Error::failed(
            "NOBODY_ATTENDS",
            "nobody is there to answer. Make the safest reasonable choice and say what you assumed, \
             or end your turn with the question",
        ),
        "DISMISSED" => Error::failed("DISMISSED", format!("{error}. End your turn, so that they can speak")),
        _ => error,
    }
}
