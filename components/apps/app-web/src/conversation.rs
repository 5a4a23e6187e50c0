//! Messages, commands and settings for one agent.

use std::collections::VecDeque;
use std::rc::Rc;

use serde::Deserialize;
use serde_json::json;
use tenon_app::commands::{self, Command, Done};
use tenon_app::fuzzy;
use tenon_sdk::futures::FutureExt;
use tenon_sdk::futures::future::{LocalBoxFuture, Shared};
use tenon_sdk::types::{Block, Delivery, Message, Role};
use tenon_sdk::{Result, State, files};

use crate::api::Of;
use crate::live::{self, Choices, Live};
use crate::uploads::{self, Upload};
use crate::{changes, transcripts, usage};

const REMEMBERED_SENDS: usize = 64;
const MAX_FILES: u32 = 50_000;
const MAX_OFFERED_FILES: usize = 20;

type Outcome = Shared<LocalBoxFuture<'static, Result<()>>>;

/// By the page's id. A page whose connection dropped cannot know whether its message arrived.
static SENT: State<VecDeque<(String, Outcome)>> = State::new(VecDeque::new());

#[derive(Deserialize)]
pub struct Send {
    session: String,
    id: String,
    text: String,
    #[serde(default)]
    uploads: Vec<Upload>,
    #[serde(default)]
    steers: bool,
    #[serde(default)]
    choices: Choices,
}

#[derive(Deserialize)]
pub struct Choose {
    session: String,
    choices: Choices,
}

#[derive(Deserialize)]
pub struct Complete {
    session: Option<String>,
    choices: Choices,
    #[serde(default)]
    part: String,
}

pub async fn start(choices: Choices) -> Result<String> {
    Ok(live::wake(None, &choices).await?.id.clone())
}

pub async fn send(send: Send) -> Result<()> {
    let outcome = SENT.with(|sent| {
        if let Some((_, outcome)) = sent.iter().find(|(id, _)| *id == send.id) {
            return outcome.clone();
        }
        let (id, outcome) = (send.id.clone(), deliver(send).boxed_local().shared());
        sent.truncate(REMEMBERED_SENDS);
        sent.push_front((id, outcome.clone()));
        outcome
    });
    outcome.await
}

async fn deliver(Send { session, text, uploads, steers, choices, .. }: Send) -> Result<()> {
    if text.trim().is_empty() && uploads.is_empty() {
        return Err(usage("the message is empty"));
    }
    let live = live::wake(Some(&session), &choices).await?;
    if commands::split(&text).is_some() {
        if !uploads.is_empty() {
            return Err(usage(
                "a command takes no attachments; start the line with a space to send it as a message",
            ));
        }
        return run_command(live, text.trim_end()).await;
    }
    let mut blocks = uploads::attach(&live.scope, &uploads).await?;
    blocks.extend((!text.trim().is_empty()).then_some(Block::Text(text)));
    let delivery = if steers { Delivery::Steer } else { Delivery::FollowUp };
    live.agent.send(Message::new(Role::User, "user", blocks), delivery).await?;
    uploads::discard(&uploads);
    changes::announce_to_list();
    Ok(())
}

async fn run_command(live: Rc<Live>, line: &str) -> Result<()> {
    let opened = transcripts::open(&live.id).await?;
    let status = opened.transcript.borrow().view.status.clone();
    live.commands_running.update(|count| count + 1);
    changes::announce();
    let done = commands::run(line, &live.agent, &live.scope, &status, &[]).await;
    live.commands_running.update(|count| count - 1);
    changes::announce_to_list();
    let text = match done? {
        Done::Said(text) => live.refresh().await.map(|()| text)?,
        Done::Permission(level) => live::change_permission(live, level).await.map(|()| String::new())?,
        Done::Message => String::new(),
    };
    opened.transcript.borrow_mut().remark(json!({ "type": "command", "line": line, "text": text }));
    changes::announce();
    Ok(())
}

pub async fn stop(Of { session }: Of) -> Result<()> {
    match live::find(&session) {
        Some(live) => live.agent.cancel("the user stopped it".into()).await,
        None => Ok(()),
    }
}

pub async fn close(Of { session }: Of) -> Result<()> {
    live::close(&session).await;
    Ok(())
}

pub async fn choose(Choose { session, choices }: Choose) -> Result<()> {
    let live = live::wake(Some(&session), &Choices::default()).await?;
    if let Some(permission) = choices.permission {
        return live::change_permission(live, permission).await;
    }
    live.agent.choose_model(choices.route(live.agent.model().await?)?).await?;
    live.refresh().await
}

pub async fn commands(Complete { session, choices, .. }: Complete) -> Result<Vec<Command>> {
    Ok(commands::list_at(&choices.scope(session.as_deref()).await?, &[]).await)
}

pub async fn files(Complete { session, choices, part }: Complete) -> Result<Vec<String>> {
    let scope = choices.scope(session.as_deref()).await?;
    let mut paths = files::project_files(&scope, MAX_FILES).await?;
    paths.sort_unstable_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
    let ranked = fuzzy::rank(&part, paths.iter().map(String::as_str));
    Ok(ranked.into_iter().take(MAX_OFFERED_FILES).map(|index| paths[index].clone()).collect())
}
