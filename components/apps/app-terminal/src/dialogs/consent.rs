//! The host's questions: approvals of calls, and a plugin's request for grants.

use std::pin::pin;

use tenon_sdk::Result;
use tenon_sdk::consent::{self, Answer, Question};
use tenon_sdk::futures::future::{Either, select};

use super::menu::{self, Item, Menu};
use crate::session;

pub async fn attend() -> Result<()> {
    let desk = consent::attend()?;
    loop {
        put(&desk.next_question().await?).await;
    }
}

async fn put(question: &Question) {
    let choices: &[_] = if question.may_last() {
        &[
            ('y', "Yes, once", Answer::Once),
            ('s', "Yes, and to the same again in this session", Answer::Session),
            ('a', "Yes, and always to the same in this folder", Answer::Always),
            ('n', "No", Answer::No),
        ]
    } else {
        &[('y', "Yes", Answer::Once), ('n', "No", Answer::No)]
    };
    let title = if session::is_of_subagent(&question.lineage()) {
        "Allow this for a subagent?"
    } else {
        "Allow this?"
    };
    let items = choices.iter().map(|&(key, label, _)| Item::new(label, "").on(key));
    let menu = Menu::new(title, items).text(&question.text()).refused_by(choices.len() - 1);
    let asking = menu::choose(menu.unbidden());
    if let Either::Left((chosen, _)) = select(pin!(asking), pin!(question.closed())).await {
        question.reply(chosen.map_or(Answer::No, |index| choices[index].2));
    }
}
