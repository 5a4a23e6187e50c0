//! `tenon session replay`: a stored session's inputs and replies drive the real loop.

mod player;
mod recording;

use std::rc::Rc;

use lexopt::prelude::*;
use tenon_app::{Happening, Style, flags, json, printable, progress};
use tenon_log::Reader;
use tenon_sdk::console::{self, Channel};
use tenon_sdk::types::{
    AgentOptions, Block, Dispatch, Event, Message, Outcome, Output, Provider, Reply, Route, Stop, ToolCall,
};
use tenon_sdk::{
    Error, NoConfig, Plugin, Result, Scope, State, agents, execute, exports, llm_registry, plugins, scopes,
};

use crate::recording::Recording;

const PROVIDER: &str = "recording";

const HELP: &str = "\
Plays a stored session through the real agent loop. It needs no key, and stores nothing.

Usage: tenon session replay ID [--run-tools] [--json]

Options:
      --run-tools  Run the tools again in this folder, and exit with 1 if a result differs.
                   Without it nothing runs, and each call gets its recorded result
      --json       Print events as `tenon run --json` does
";

#[derive(Clone, Copy)]
struct Options {
    run_tools: bool,
    json: bool,
}

static OPTIONS: State<Options> = State::new(Options { run_tools: false, json: false });
static SESSION: State<String> = State::new(String::new());
static ANSWER: State<String> = State::new(String::new());
static JSON_LINES: State<Option<json::Lines>> = State::new(None);

struct Replay;

tenon_sdk::plugin!(
    Replay,
    exports: [app, session_event, llm_adapter, execute],
    optional: [agents, llm_registry, persistence],
    priority: -1000,
);

impl Plugin for Replay {
    type Config = NoConfig;
}

impl exports::app::Guest for Replay {
    async fn main(arguments: Vec<String>) -> Result<u8> {
        let outcome = match parse(arguments) {
            Ok(Some(id)) => replay(id).await,
            Ok(None) => console::write(Channel::Stdout, HELP.into()).await.map(|()| 0),
            Err(mistake) => {
                Err(Error::failed("USAGE", format!("{mistake}\n  see `tenon session replay --help`")))
            }
        };
        Ok(match outcome {
            Ok(code) => code,
            Err(error) if error.code() == "CLOSED" => 0,
            Err(error) => tenon_app::refuse(Style::Plain, error).await,
        })
    }
}

/// Sets the options and returns the id, or `None` for help.
fn parse(arguments: Vec<String>) -> Result<Option<String>, lexopt::Error> {
    let (mut parser, mut id) = (lexopt::Parser::from_args(arguments), None);
    while let Some(argument) = parser.next()? {
        match argument {
            Short('h') | Long("help") => return Ok(None),
            Long("run-tools") => OPTIONS.with(|options| options.run_tools = true),
            Long("json") => OPTIONS.with(|options| options.json = true),
            Value(word) if id.is_none() => id = Some(word.string()?),
            _ => return Err(argument.unexpected()),
        }
    }
    id.map(Some).ok_or_else(|| "give the id of a session".into())
}

async fn replay(id: String) -> Result<u8> {
    let latest =
        if id == "last" { tenon_log::latest(scopes::own().ceiling().workspace).await? } else { None };
    let reader = Reader::peek(&latest.unwrap_or(id)).await?;
    let (name, default_model) = (PROVIDER.into(), reader.id.clone());
    let _provider = llm_registry::register(Provider {
        name,
        aliases: Vec::new(),
        default_model,
        rank: 0,
        not_ready: None,
    })
    .await?;
    let route = Route { provider: Some(PROVIDER.into()), ..Route::default() };
    let preset = Some(reader.header.agent_preset.clone());
    let agent = Rc::new(agents::start(AgentOptions { route, preset, ..flags::defaults() }).await?);
    SESSION.set(agent.id().await?);

    let (mut recording, mut differs) = (Recording::new(reader), false);
    while let Some(turn) = recording.next_turn().await? {
        let number = turn.number;
        for difference in player::play(&agent, turn).await? {
            differs = true;
            console::write(Channel::Stderr, printable(&format!("warning: turn {number}: {difference}\n")))
                .await?;
        }
        let answer = ANSWER.with(std::mem::take);
        if OPTIONS.get().json {
            console::write(Channel::Stdout, json::answer(&answer)).await?;
        } else if !answer.is_empty() {
            console::write(Channel::Stdout, printable(answer.trim_end()) + "\n").await?;
        }
    }
    Ok(u8::from(differs && OPTIONS.get().run_tools))
}

impl exports::session_event::Guest for Replay {
    async fn appended(_: &Scope, session: String, events: Vec<Event>) -> Result<()> {
        if session != SESSION.get() {
            return Ok(());
        }
        let (as_json, mut shown) = (OPTIONS.get().json, String::new());
        for happening in events.iter().filter_map(|event| Happening::of(event, Style::Progress)) {
            match &happening {
                Happening::Replied { reply, .. } if reply.tool_calls().next().is_none() => {
                    ANSWER.set(reply.text())
                }
                Happening::Answered(result) => player::compare(result),
                _ => {}
            }
            shown += &match as_json {
                true => JSON_LINES.with(|lines| lines.get_or_insert_default().of(&happening)),
                false => progress::work(&happening),
            };
        }
        console::write(if as_json { Channel::Stdout } else { Channel::Stderr }, shown).await
    }
}

impl exports::llm_adapter::Guest for Replay {
    async fn send(_: &plugins::Plugin, _: &Scope, dispatch: Dispatch) -> Result<Outcome> {
        match dispatch.extra.last().map(Message::source_kind).as_deref() {
            None => player::next_reply().await,
            // No model reads it, but without one the context would grow with the log.
            Some("compaction") => {
                let content = vec![Block::text("A replay keeps no notes.")];
                Ok(Outcome::Replied(Reply { content, stop: Stop::EndTurn, usage: None, replay_state: None }))
            }
            Some(_) => Err(Error::failed(
                "NOT_RECORDED",
                "a replay plays the conversation, and no request beside it",
            )),
        }
    }
}

impl exports::execute::Guest for Replay {
    async fn wrap(scope: &Scope, call: ToolCall) -> Result<Output> {
        if OPTIONS.get().run_tools {
            execute::wrap(scope, call).await
        } else {
            player::recorded_output(&call)
        }
    }
}
