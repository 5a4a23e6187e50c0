//! Puts one of the host's questions to the person.

use std::rc::Rc;

use tenon_sdk::Result;
use tenon_sdk::consent::{Answer, Question};

use crate::input::Inputs;
use crate::screen;

const CHOICES: &str = "Allow? [y] once, [s] this session, [a] always in this folder, [n] no: ";
const YES_OR_NO: &str = "Allow? [y] yes, [n] no: ";

/// A signal or the end of input leaves it unanswered, and stays in the queue.
pub async fn put(question: Question, inputs: &mut Inputs) -> Result<()> {
    let question = Rc::new(question);
    screen::withhold_work();
    screen::name_any_subagent(&question.lineage()).await?;
    screen::say(&format!("\n{}", question.text())).await?;
    let watched = question.clone();
    inputs.begin_question(async move { watched.closed().await }).await?;
    while let Some(line) = inputs.answer(if question.may_last() { CHOICES } else { YES_OR_NO }).await? {
        question.reply(match line.to_lowercase().as_str() {
            "y" | "yes" => Answer::Once,
            "s" | "session" => Answer::Session,
            "a" | "always" => Answer::Always,
            "n" | "no" => Answer::No,
            _ => continue,
        });
        break;
    }
    screen::release_work().await
}
