//! The hooks around a session, a prompt and a turn.

use tenon_sdk::serde_json::{self, Value, json};
use tenon_sdk::text::reminder;
use tenon_sdk::types::{Message, Position};
use tenon_sdk::{Error, Result, Scope, notice, session_reader};

use crate::agent::Agent;
use crate::event::Event;
use crate::firing::{Occasion, fire, has_hooks, require_guards};

/// What Claude Code calls a subagent of no special kind.
pub const AGENT_TYPE: &str = "general-purpose";
const SOURCE_KIND: &str = "hook";
/// What a person sends along with a prompt: piped text, an editor's selection, the output of `!command`.
const MATERIAL_KINDS: [&str; 3] = ["stdin", "editor", "user-command"];
/// A hook that ignores `stop_hook_active` would otherwise spend tokens without end.
const MAX_CONTINUATIONS: u32 = 8;

/// Returns why hooks blocked it, if any did.
async fn fire_with(scope: &Scope, event: Event, name: Option<&str>, fields: Value) -> Result<Option<String>> {
    let occasion = Occasion { names: name.into_iter().map(String::from).collect(), fields };
    let verdicts = fire(scope, event, |_| occasion.clone()).await?;
    Ok(verdicts
        .into_iter()
        .filter_map(|(_, verdict)| verdict.block)
        .reduce(|all, next| format!("{all}\n{next}")))
}

pub async fn open_step(scope: &Scope, position: Position, messages: Vec<Message>) -> Result<Vec<Message>> {
    require_guards(scope)?;
    let (agent, is_subagent) = (Agent::of(scope), Agent::root_of(scope).is_some());
    if position.step == 1 {
        agent.halt.take();
        agent.continuations.take();
    }
    begin(scope, &agent, position, is_subagent).await?;

    let (mut admitted, blocked) = match has_hooks(Event::UserPromptSubmit) && !is_subagent {
        true => screen(scope, messages).await?,
        false => (messages, Vec::new()),
    };
    if let Some(reason) = agent.halt.take() {
        return Err(Error::failed("HOOK_STOPPED", format!("a hook stopped the turn: {reason}")));
    }
    if position.step == 1 && !blocked.is_empty() && admitted.iter().all(|message| typed(message).is_none()) {
        return Err(Error::failed("HOOK_BLOCKED", blocked.join("\n")));
    }
    for told in blocked {
        notice::warn(scope, told).await;
    }
    let context = agent.context.take().into_iter();
    admitted
        .extend(context.map(|text| {
            Message::user(SOURCE_KIND, reminder(&format!("From a hook of the user's:\n{text}")))
        }));
    Ok(admitted)
}

/// The person's own words. A plugin that words a message round them names them in its source.
fn typed(message: &Message) -> Option<String> {
    if message.source_kind() == "user" {
        return Some(message.text());
    }
    serde_json::from_str::<Value>(&message.source).ok()?["prompt"].as_str().map(String::from)
}

/// The messages that may go on, and why others may not. Material stands or falls with the last prompt.
async fn screen(scope: &Scope, messages: Vec<Message>) -> Result<(Vec<Message>, Vec<String>)> {
    let mut prompts: Vec<_> =
        messages.iter().enumerate().filter_map(|(index, it)| Some((vec![index], typed(it)?))).collect();
    for (index, material) in messages.iter().enumerate() {
        match prompts.last_mut() {
            _ if !MATERIAL_KINDS.contains(&material.source_kind().as_str()) => {}
            Some((parts, text)) => {
                parts.push(index);
                text.extend(["\n\n", &material.text()]);
            }
            None => prompts.push((vec![index], material.text())),
        }
    }
    let (mut dropped, mut blocked) = (Vec::new(), Vec::new());
    for (parts, prompt) in prompts {
        if let Some(reason) =
            fire_with(scope, Event::UserPromptSubmit, None, json!({ "prompt": prompt })).await?
        {
            dropped.extend(parts);
            blocked.push(format!("a UserPromptSubmit hook blocked the prompt: {reason}"));
        }
    }
    let admitted = messages.into_iter().enumerate().filter(|(index, _)| !dropped.contains(index));
    Ok((admitted.map(|(_, message)| message).collect(), blocked))
}

/// A session begins for its hooks at its first step, and again after each summary.
async fn begin(scope: &Scope, agent: &Agent, position: Position, is_subagent: bool) -> Result<()> {
    let is_first = !agent.has_begun.replace(true);
    if is_first {
        let session = session_reader::current(scope).await?.session;
        agent.session.replace(Some(session));
    }
    if is_subagent {
        if is_first {
            fire_with(scope, Event::SubagentStart, Some(AGENT_TYPE), json!({})).await?;
        }
        return Ok(());
    }
    for problem in crate::hooks().problems.iter().filter(|_| is_first) {
        notice::warn(scope, problem).await;
    }
    if !has_hooks(Event::SessionStart) {
        return Ok(());
    }
    let compacted_at =
        session_reader::last_event(scope, "compaction/summary".into()).await?.map(|event| event.seq);
    let source = match (is_first, agent.compacted_at.replace(compacted_at) == compacted_at) {
        (true, _) if (position.turn, position.step) == (1, 1) => "startup",
        (true, _) => "resume",
        (false, false) => "compact",
        (false, true) => return Ok(()),
    };
    fire_with(scope, Event::SessionStart, Some(source), json!({ "source": source })).await.map(drop)
}

/// The message that keeps the turn going, if a hook wants that.
pub async fn stopping(scope: &Scope) -> Result<Option<Message>> {
    let (event, name) = match Agent::root_of(scope) {
        Some(_) => (Event::SubagentStop, Some(AGENT_TYPE)),
        None => (Event::Stop, None),
    };
    if !has_hooks(event) {
        return Ok(None);
    }
    let (agent, reply) = (Agent::of(scope), session_reader::last_message(scope, "model".into()).await?);
    let continuations = agent.continuations.get();
    let fields = json!({ "stop_hook_active": continuations > 0, "last_assistant_message": reply.map(|reply| reply.text()) });
    let block = fire_with(scope, event, name, fields).await?;
    match (agent.halt.take(), block) {
        (Some(reason), _) => notice::info(scope, format!("a hook stopped the turn: {reason}")).await,
        (None, Some(reason)) if continuations >= MAX_CONTINUATIONS => {
            let text = format!(
                "a hook has kept this turn going {MAX_CONTINUATIONS} times, so it ends although: {reason}"
            );
            notice::warn(scope, text).await;
        }
        (None, Some(reason)) => {
            agent.continuations.set(continuations + 1);
            let text = reminder(&format!("A hook of the user's says that you are not done:\n{reason}"));
            return Ok(Some(Message::user(SOURCE_KIND, text)));
        }
        (None, None) => {}
    }
    Ok(None)
}

pub async fn closing(scope: &Scope) -> Result<()> {
    if Agent::of(scope).has_begun.get() && Agent::root_of(scope).is_none() {
        fire_with(scope, Event::SessionEnd, Some("other"), json!({ "reason": "other" })).await?;
    }
    Ok(())
}
