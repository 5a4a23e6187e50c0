//! `tenon plugin test`: plays the model's part in a real agent, and checks what the model was shown.

mod case;

use std::collections::VecDeque;

use tenon_app::{Style, flags, print};
use tenon_llm_kit::read_surface;
use tenon_sdk::types::{
    AgentOptions, Block, Delivery, Dispatch, Message, Outcome, Provider, Reply, Route, Stop, ToolCall,
};
use tenon_sdk::{
    Blob, Error, NoConfig, Plugin, Result, Scope, State, agents, exports, fs_writer, keep, llm_registry,
    plugins, scopes, session_reader,
};

use crate::case::Case;

const PROVIDER: &str = "scripted";
const LAST_REPLY: &str = "Done.";
const MAX_STEPS: u32 = 200;

static CALLS_TO_MAKE: State<VecDeque<ToolCall>> = State::new(VecDeque::new());
static CONVERSATION: State<Vec<Message>> = State::new(Vec::new());

struct Tester;

tenon_sdk::plugin!(Tester, exports: [app, llm_adapter, turn_stopping], optional: [agents, fs_writer], priority: -1000);

impl Plugin for Tester {
    type Config = NoConfig;

    async fn activate(_: NoConfig) -> Result<()> {
        let (name, default_model) = (PROVIDER.into(), "script".into());
        let provider = Provider { name, aliases: Vec::new(), default_model, rank: 0, not_ready: None };
        llm_registry::register(provider).await.map(keep)
    }
}

impl exports::app::Guest for Tester {
    async fn main(arguments: Vec<String>) -> Result<u8> {
        let cases = match arguments.as_slice() {
            [file, json] => Case::parse_all(json).map_err(|why| format!("{file}: {why}")),
            _ => Err("start this profile with `tenon plugin test DIR`".into()),
        };
        let cases = match cases {
            Ok(cases) => cases,
            Err(why) => return Ok(tenon_app::refuse(Style::Plain, Error::failed("USAGE", why)).await),
        };
        let mut failed = 0;
        for case in &cases {
            let faults = match converse(case).await {
                Ok(conversation) => case.faults(&conversation),
                Err(error) => vec![error.to_string()],
            };
            failed += usize::from(!faults.is_empty());
            let verdict = if faults.is_empty() { "ok  " } else { "FAIL" };
            let details: String = faults.iter().flat_map(|fault| ["     ", fault, "\n"]).collect();
            print(&format!("{verdict} {}\n{details}", case.name)).await?;
        }
        print(&format!("{} passed, {failed} failed\n", cases.len() - failed)).await?;
        Ok(u8::from(failed > 0))
    }
}

impl exports::llm_adapter::Guest for Tester {
    async fn send(_: &plugins::Plugin, _: &Scope, _: Dispatch) -> Result<Outcome> {
        let (block, stop) = match CALLS_TO_MAKE.with(VecDeque::pop_front) {
            Some(call) => (Block::ToolCall(call), Stop::ToolUse),
            None => (Block::text(LAST_REPLY), Stop::EndTurn),
        };
        Ok(Outcome::Replied(Reply { content: vec![block], stop, usage: None, replay_state: None }))
    }
}

impl exports::turn_stopping::Guest for Tester {
    async fn stopping(scope: &Scope) -> Result<Option<Message>> {
        let range = session_reader::current(scope).await?.surface;
        let mut conversation = Vec::new();
        read_surface(scope, range, 0, |page| {
            conversation.extend(page.into_iter().map(|(_, message)| message));
            Ok(())
        })
        .await?;
        CONVERSATION.set(conversation);
        Ok(None)
    }
}

/// Runs one turn in a session of its own.
async fn converse(case: &Case) -> Result<Vec<Message>> {
    for (path, text) in &case.files {
        fs_writer::write(&scopes::own(), path.clone(), &Blob::from_bytes(text.as_bytes())?).await?;
    }
    CALLS_TO_MAKE.set(case.calls().collect());
    CONVERSATION.set(Vec::new());
    let route = match &case.model {
        Some(model) => flags::route(model).map_err(|why| Error::failed("USAGE", why))?,
        None => Route { provider: Some(PROVIDER.into()), ..Route::default() },
    };
    let agent =
        agents::start(AgentOptions { route, max_steps: Some(MAX_STEPS), ..flags::defaults() }).await?;
    let task = case.task.as_ref().unwrap_or(&case.name);
    agent.send(Message::user("user", task), Delivery::FollowUp).await?;
    tenon_app::Outcome::of_turn(agent.idle().await?).error.map_or_else(|| Ok(CONVERSATION.get()), Err)
}
