//! What the model or a plugin asks, a plan's review included.

use std::pin::pin;

use tenon_sdk::futures::future::{Either, select};
use tenon_sdk::question_desk::{self, Pending};
use tenon_sdk::types::{Answer, Question};
use tenon_sdk::{Error, Result, scopes};

use super::menu::{self, Item, Menu, Reply};
use crate::{session, ui};

/// Attends again if the provider restarts. With none, nothing can ask.
pub async fn attend() -> Result<()> {
    while let Ok(_desk) = question_desk::attend().await {
        loop {
            match question_desk::next_question().await {
                Ok(pending) => put(&pending).await.unwrap_or_else(|error| ui::complain(&error)),
                Err(Error::Unavailable(_)) => break scopes::own().settled().await,
                Err(error) => return Err(error),
            }
        }
    }
    Ok(())
}

async fn put(pending: &Pending) -> Result<()> {
    let questions = pending.questions().await?;
    let is_subagents = session::is_of_subagent(&pending.lineage().await?);
    let asking = async {
        let mut answers = Vec::new();
        for (index, question) in questions.iter().enumerate() {
            answers.push(ask(question, index, questions.len(), is_subagents).await?);
        }
        Ok::<_, Error>(answers)
    };
    match select(pin!(asking), pin!(pending.closed())).await {
        Either::Left((Ok(answers), _)) => pending.reply(answers).await,
        Either::Left((Err(_), _)) => pending.dismiss().await,
        Either::Right(_) => Ok(()),
    }
}

async fn ask(question: &Question, index: usize, count: usize, is_subagents: bool) -> Result<Answer> {
    let Question { id, header, text, detail, options, multi_select } = question;
    let mut title = header.clone().unwrap_or_else(|| "Question".into());
    if is_subagents {
        title.insert_str(0, "For a subagent: ");
    }
    if count > 1 {
        title += &format!(" ({} of {count})", index + 1);
    }
    let items = options.iter().map(|it| Item::new(&it.label, it.description.as_deref().unwrap_or_default()));
    let hint = if options.is_empty() { "Type your answer" } else { "Or type your own answer" };
    let menu =
        Menu::new(&title, items).text(text).document(detail.clone()).several(*multi_select).or_words(hint);
    // The row of the person's own words, where Enter alone does nothing.
    let menu = menu.refused_by(options.len());
    let Reply { chosen, words } = menu::ask(if index == 0 { menu.unbidden() } else { menu }).await?;
    let selected = chosen.into_iter().map(|index| options[index].label.clone()).collect();
    Ok(Answer { id: id.clone(), selected, custom: Some(words).filter(|words| !words.is_empty()) })
}
