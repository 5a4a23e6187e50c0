//! A model adapter that plays a script. It keeps no state: each reply records its own number, so
//! the session says where the script has got to, also after a resume.

use serde::Deserialize;
use serde_json::{Value, json};
use tenon_sdk::types::{Block, Delta, Dispatch, Outcome, Provider, Reply, Stop, ToolCall};
use tenon_sdk::{
    Error, Plugin, Result, Scope, State, assistant_stream, exports, keep, llm_registry, plugins,
    session_reader,
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    provider: Option<String>,
    #[serde(default)]
    rank: i32,
    replies: Vec<Scripted>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Scripted {
    reasoning: Option<String>,
    text: Option<String>,
    calls: Vec<Call>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Call {
    name: String,
    /// A string goes as it is, so that a script can hold malformed arguments.
    arguments: Value,
}

impl Scripted {
    fn deltas(&self) -> Vec<Delta> {
        let Self { reasoning, text, .. } = self.clone();
        reasoning.map(Delta::Reasoning).into_iter().chain(text.map(Delta::Text)).collect()
    }

    fn into_reply(self, number: usize) -> Reply {
        let stop = if self.calls.is_empty() { Stop::EndTurn } else { Stop::ToolUse };
        let calls = self.calls.into_iter().enumerate().map(|(index, Call { name, arguments })| {
            let arguments = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
            Block::ToolCall(ToolCall { id: format!("replay_{number}_{index}"), name, arguments })
        });
        let said = self.reasoning.map(Block::Reasoning).into_iter().chain(self.text.map(Block::Text));
        let replay_state = Some(json!({ "scriptedReply": number }).to_string());
        Reply { content: said.chain(calls).collect(), stop, usage: None, replay_state }
    }
}

static SCRIPT: State<Vec<Scripted>> = State::new(Vec::new());

struct Replay;

impl Plugin for Replay {
    type Config = Config;

    async fn activate(Config { provider, rank, replies }: Config) -> Result<()> {
        SCRIPT.set(replies);
        let (name, default_model) = (provider.unwrap_or("replay".into()), "script".into());
        let provider = Provider { name, aliases: Vec::new(), default_model, rank, not_ready: None };
        llm_registry::register(provider).await.map(keep)
    }
}

impl exports::llm_adapter::Guest for Replay {
    async fn send(_: &plugins::Plugin, scope: &Scope, _: Dispatch) -> Result<Outcome> {
        let played = replies_played(scope).await?;
        let Some(scripted) = SCRIPT.with(|script| script.get(played).cloned()) else {
            let message = format!("the script has no reply {}; add one to `replies`", played + 1);
            return Err(Error::failed("SCRIPT_EXHAUSTED", message));
        };
        // Deltas are for display alone, so a reply does not fail with them.
        let _ = assistant_stream::streamed(scope, scripted.deltas()).await;
        Ok(Outcome::Replied(scripted.into_reply(played + 1)))
    }
}

async fn replies_played(scope: &Scope) -> Result<usize> {
    let last = session_reader::last_message(scope, "model".into()).await?;
    let source = last.and_then(|message| serde_json::from_str::<Value>(&message.source).ok());
    Ok(source.and_then(|source| source["replayState"]["scriptedReply"].as_u64()).unwrap_or(0) as usize)
}

tenon_sdk::plugin!(Replay, exports: [llm_adapter]);
