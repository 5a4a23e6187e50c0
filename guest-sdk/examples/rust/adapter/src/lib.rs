//! A model adapter: the provider `parrot`, which shouts back what the user last said.

use tenon_sdk::types::{Block, Delta, Dispatch, Outcome, Provider, Reply, Stop};
use tenon_sdk::{
    NoConfig, Plugin, Result, Scope, assistant_stream, exports, keep, llm_registry, plugins, session_reader,
};

struct Parrot;

impl Plugin for Parrot {
    type Config = NoConfig;

    async fn activate(_: NoConfig) -> Result<()> {
        let (name, default_model) = ("parrot".into(), "loud".into());
        let provider = Provider { name, aliases: Vec::new(), default_model, rank: 100, not_ready: None };
        llm_registry::register(provider).await.map(keep)
    }
}

impl exports::llm_adapter::Guest for Parrot {
    async fn send(_: &plugins::Plugin, scope: &Scope, dispatch: Dispatch) -> Result<Outcome> {
        // A request carries no messages. It names a range of the log, which is read in pages.
        let mut messages = Vec::new();
        while (messages.len() as u32) < dispatch.surface.length {
            let page = session_reader::surface(scope, dispatch.surface, messages.len() as u32).await?;
            messages.extend(page.into_iter().map(|(_seq, message)| message));
        }
        let said = messages.iter().rfind(|message| message.source_kind() == "user");
        let text = said.map(|message| message.text().to_uppercase()).unwrap_or_default();

        assistant_stream::streamed(scope, vec![Delta::Text(text.clone())]).await?;
        let content = vec![Block::text(text)];
        Ok(Outcome::Replied(Reply { content, stop: Stop::EndTurn, usage: None, replay_state: None }))
    }
}

tenon_sdk::plugin!(Parrot, exports: [llm_adapter]);
