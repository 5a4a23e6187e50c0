//! Subagents whose answers come from another program.

use std::rc::Rc;

use serde_json::json;
use tenon_sdk::types::{Block, Item, Message, Role, TurnEnd};
use tenon_sdk::{Entry, Error, Registered, Registry, Result, Scope, subagent_provider};

use crate::agent::Agent;
use crate::step;
use crate::turn::Turn;

static PROVIDERS: Registry<()> = Registry::new("subagent provider");

pub fn register(name: String) -> Result<Registered> {
    PROVIDERS.add(name, ())
}

pub fn find(scope: &Scope, name: &str) -> Result<Rc<Entry<()>>> {
    PROVIDERS.find(scope, name).ok_or_else(|| {
        let known: Vec<_> = PROVIDERS.visible(scope).iter().map(|entry| entry.name.clone()).collect();
        let known = if known.is_empty() { "none is configured".into() } else { known.join(", ") };
        Error::failed(
            "NO_PROVIDER",
            format!("there is no external agent {name:?} (external agents: {known})"),
        )
    })
}

/// Each step is one exchange. The other program has its own prompt and context, so it gets none of ours.
pub async fn run_turn(agent: &Agent, turn: &Turn, name: &str) -> Result<TurnEnd> {
    loop {
        turn.scope.settled().await;
        let provider = find(&turn.scope, name)?;
        let mut prompt = String::new();
        let read = async |_, messages: Vec<Message>| {
            prompt = messages.iter().map(Message::text).collect::<Vec<_>>().join("\n\n");
            Ok(messages)
        };
        step::open(agent, turn, read).await?;
        agent.log(Vec::new(), true).await?;
        let text = subagent_provider::respond(&provider.owner, &turn.scope, name.into(), prompt).await?;
        let source = json!({ "kind": "model", "provider": name }).to_string();
        let reply = Message { source, ..Message::new(Role::Assistant, "model", vec![Block::Text(text)]) };
        agent.log(vec![Item::message(reply)], false).await?;
        step::end(agent, turn).await?;
        if !agent.inbox.borrow().wants_step() {
            return Ok(TurnEnd::Completed);
        }
    }
}
