//! Puts the model's or a plugin's questions to the person, a plan's review included.

use std::rc::Rc;

use tenon_sdk::Result;
use tenon_sdk::question_desk::Pending;
use tenon_sdk::types::{Answer, Question};

use crate::input::Inputs;
use crate::screen;

pub async fn put(pending: Pending, inputs: &mut Inputs) -> Result<()> {
    let (pending, mut answers) = (Rc::new(pending), Vec::new());
    let questions = pending.questions().await?;
    let lineage = pending.lineage().await?;
    screen::withhold_work();
    screen::name_any_subagent(&lineage).await?;
    for question in &questions {
        screen::say(&wording(question)).await?;
        if answers.is_empty() {
            let watched = pending.clone();
            inputs.begin_question(async move { _ = watched.closed().await }).await?;
        }
        let Some(line) = inputs.answer(prompt(question)).await? else { break };
        answers.push(answer(question, line));
    }
    if answers.len() == questions.len() {
        pending.reply(answers).await?
    } else {
        pending.dismiss().await?
    }
    screen::release_work().await
}

fn wording(Question { text, detail, options, .. }: &Question) -> String {
    let options = options.iter().zip(1..).map(|(option, number)| match &option.description {
        Some(description) => format!("\n{number}. {}: {description}", option.label),
        None => format!("\n{number}. {}", option.label),
    });
    let detail = detail.as_ref().map(|detail| format!("{detail}\n\n")).unwrap_or_default();
    format!("\n{detail}{text}{}", options.collect::<String>())
}

fn prompt(question: &Question) -> &'static str {
    match (question.options.is_empty(), question.multi_select) {
        (true, _) => "Your answer: ",
        (false, true) => "Some numbers, or your own answer: ",
        (false, false) => "A number, or your own answer: ",
    }
}

/// An empty line skips the question.
fn answer(question: &Question, line: String) -> Answer {
    let label =
        |word: &str| Some(question.options.get(word.parse::<usize>().ok()?.checked_sub(1)?)?.label.clone());
    let labels: Option<Vec<_>> = line.split([',', ' ']).filter(|word| !word.is_empty()).map(label).collect();
    let selected = labels.filter(|labels| question.multi_select || labels.len() <= 1);
    Answer {
        id: question.id.clone(),
        custom: selected.is_none().then_some(line),
        selected: selected.unwrap_or_default(),
    }
}
