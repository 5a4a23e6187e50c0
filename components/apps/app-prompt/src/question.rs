//! Puts one of the host's questions to the person.

use std::rc::Rc;

use tenon_sdk::consent::{Answer, Question};
use tenon_sdk::{Result, console};

use crate::input::{Input, Inputs};
use crate::screen;

/// Lets a person who is typing something else notice the question, and what they sent arrive.
const SETTLE_MS: u64 = 300;
const CHOICES: &str = "Allow? [y] once, [s] this session, [a] always in this folder, [n] no: ";
const YES_OR_NO: &str = "Allow? [y] yes, [n] no: ";

/// A signal or the end of input leaves it unanswered, and stays in the queue.
pub async fn put(question: Question, inputs: &mut Inputs) -> Result<()> {
    let question = Rc::new(question);
    screen::withhold_work();
    screen::say(&format!("\n{}", question.text())).await?;
    let watched = question.clone();
    inputs.expect(async move {
        watched.closed().await;
        Input::Closed(watched)
    });
    if let Some(answer) = read_answer(&question, inputs).await? {
        question.reply(answer);
    }
    screen::release_work().await
}

async fn read_answer(question: &Rc<Question>, inputs: &mut Inputs) -> Result<Option<Answer>> {
    inputs.gather(SETTLE_MS).await?;
    console::discard_input()?;
    inputs.gather(0).await?;
    let ends_it = |input: &Input| match input {
        Input::Closed(closed) => Rc::ptr_eq(closed, question),
        _ => matches!(input, Input::Signal(_) | Input::End),
    };
    while !inputs.deferred.iter().any(ends_it) {
        screen::begin(if question.may_last() { CHOICES } else { YES_OR_NO }).await?;
        match inputs.next_fresh(|input| ends_it(input) || matches!(input, Input::Line(_))).await {
            Input::Line(line) => {
                screen::line_entered();
                match line.trim().to_lowercase().as_str() {
                    "y" | "yes" => return Ok(Some(Answer::Once)),
                    "s" | "session" => return Ok(Some(Answer::Session)),
                    "a" | "always" => return Ok(Some(Answer::Always)),
                    "n" | "no" => return Ok(Some(Answer::No)),
                    _ => {}
                }
            }
            other => inputs.deferred.push_back(other),
        }
    }
    Ok(None)
}
