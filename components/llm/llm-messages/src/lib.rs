//! A model adapter for the Messages protocol, as DeepSeek and Anthropic serve it.

mod config;
mod encode;
mod request;
mod stream;

use std::rc::Rc;

use tenon_llm_kit::{History, exchange};
use tenon_sdk::http::{self, BodyPart};
use tenon_sdk::types::{Dispatch, FailedAttempt, Outcome, Provider, SurfaceRange};
use tenon_sdk::{Error, PerAgent, Plugin, Result, Scope, State, exports, keep, llm_registry, plugins};

use crate::config::Config;
use crate::encode::{Audience, Transcript};
use crate::stream::Stream;

static CONFIG: State<Option<Rc<Config>>> = State::new(None);
static AGENTS: PerAgent<Agent> = PerAgent::new();

#[derive(Default)]
struct Agent {
    history: Option<History<Transcript>>,
    /// The provider has refused the thinking in these entries, as their prompt or tools have changed.
    refused_thinking: Option<SurfaceRange>,
}

struct Messages;

impl Plugin for Messages {
    type Config = Config;

    async fn activate(config: Config) -> Result<()> {
        // Any other fault is left for the request to report. Passing over a provider that has its key
        // would send the conversation somewhere that the user did not expect.
        let missing_key = http::check(&config.url()).err().filter(|error| error.code() == "MISSING_SECRET");
        let provider = Provider {
            name: config.provider.clone(),
            aliases: config.aliases.clone(),
            default_model: config.default_model.clone(),
            rank: config.rank,
            not_ready: missing_key.map(|error| error.to_string()),
        };
        CONFIG.set(Some(Rc::new(config)));
        llm_registry::register(provider).await.map(keep)
    }
}

impl exports::llm_adapter::Guest for Messages {
    async fn send(_: &plugins::Plugin, scope: &Scope, dispatch: Dispatch) -> Result<Outcome> {
        let config = CONFIG.get().ok_or_else(|| Error::Unavailable("the adapter is not active".into()))?;
        let Agent { history, mut refused_thinking } = AGENTS.remove(scope).unwrap_or_default();
        refused_thinking.take_if(|refused| refused.revision != dispatch.surface.revision);
        let audience = Audience {
            dialect: config.dialect,
            provider: dispatch.provider.clone(),
            model: dispatch.model.clone(),
            thinking_from: refused_thinking.map_or(0, |refused| refused.length),
        };
        let kept = history.filter(|history| history.encoder().audience == audience);
        let history = History::update(kept, scope, dispatch.surface, Transcript::new(audience)).await?;

        let body = vec![
            BodyPart::Text(request::opening(&config, &dispatch)),
            BodyPart::Blob(history.bytes()),
            BodyPart::Text(history.encoder().closing()),
        ];
        let mut outcome = exchange(scope, request::head(&config), body, Stream::default()).await;

        if let Outcome::Failed(FailedAttempt { failure, .. }) = &mut outcome
            && failure.message.contains("bound to a different conversation")
            && refused_thinking.replace(dispatch.surface) != Some(dispatch.surface)
        {
            (failure.retryable, failure.retry_after_ms) = (true, Some(0));
        }
        // After a cancel the agent may be gone, and nothing would remove this again.
        if !scope.is_cancelled() {
            AGENTS.insert(scope, Agent { history: Some(history), refused_thinking });
        }
        Ok(outcome)
    }
}

impl exports::agent_disposed::Guest for Messages {
    async fn disposed(scope: &Scope) -> Result<()> {
        AGENTS.remove(scope);
        Ok(())
    }
}

tenon_sdk::plugin!(Messages, exports: [llm_adapter, agent_disposed]);
