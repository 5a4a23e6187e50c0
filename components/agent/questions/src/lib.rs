//! Carries questions from plugins to the person at a front end, and the answers back.

mod desk;
mod form;

use tenon_sdk::exports::{question_desk, questions};
use tenon_sdk::types::{Answer, Question};
use tenon_sdk::{Error, NoConfig, Plugin, Result, Scope, plugins};

struct Questions;

tenon_sdk::plugin!(Questions, exports: [questions, question_desk]);

impl Plugin for Questions {
    type Config = NoConfig;
}

impl questions::Guest for Questions {
    async fn ask(scope: &Scope, questions: Vec<Question>) -> Result<Vec<Answer>> {
        let asker = plugins::caller().map(|caller| caller.id()).unwrap_or_default();
        form::check(&questions)?;
        scope.until_cancelled(desk::put(scope, asker, questions)).await?
    }
}

impl question_desk::Guest for Questions {
    type Desk = desk::Desk;
    type Pending = desk::Pending;

    async fn attend() -> Result<question_desk::Desk> {
        Ok(question_desk::Desk::new(desk::Desk::open(attendee()?)))
    }

    async fn next_question() -> Result<question_desk::Pending> {
        desk::next_for(attendee()?).await
    }
}

/// A child may be a model's work, which could then approve its own plan.
fn attendee() -> Result<u64> {
    let caller = plugins::caller().filter(|caller| !caller.is_child());
    caller
        .map(|caller| caller.serial())
        .ok_or_else(|| Error::Denied("a child plugin may not answer for the user".into()))
}
