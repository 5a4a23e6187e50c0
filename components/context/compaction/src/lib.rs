//! Keeps the conversation within the model's window: measures it, prunes old results, then summarises.

mod meter;
mod prune;
mod shrink;
mod summary;
mod surface;

use serde::Deserialize;
use tenon_sdk::types::{Dispatch, Failure, Outcome, Request};
use tenon_sdk::{
    Error, Plugin, Result, Scope, State, agent_request, command_registry, exports, keep, llm_stream, plugins,
};

use crate::meter::Reading;
use crate::surface::Surface;

const OVERFLOW: &str = "CONTEXT_OVERFLOW";
const MAX_RECOVERIES: u32 = 3;

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Config {
    auto: bool,
    /// Shares of the window: where compaction starts, and how much of the newest stays as it is.
    threshold: f64,
    retain: f64,
    /// The latest message of each of these kinds survives a summary.
    keep: Vec<String>,
}

impl Default for Config {
    fn default() -> Self {
        let keep =
            ["agent-instructions", "plan-mode", "runtime-context", "skill-catalog", "subagent-task", "user"]
                .map(String::from)
                .into();
        Self { auto: true, threshold: 0.8, retain: 0.2, keep }
    }
}

static CONFIG: State<Option<Config>> = State::new(None);

fn config() -> Config {
    CONFIG.get().unwrap_or_default()
}

struct Compaction;

// Outermost, so that it measures the tools as the other listeners leave them.
tenon_sdk::plugin!(
    Compaction,
    exports: [agent_request, llm_stream, request_error, command, agent_disposed],
    priority: -100
);

impl Plugin for Compaction {
    type Config = Config;

    async fn activate(config: Config) -> Result<()> {
        if !(0.0 < config.retain && config.retain < config.threshold && config.threshold <= 1.0) {
            return Err(Error::failed("INVALID_CONFIG", "it needs 0 < `retain` < `threshold` <= 1"));
        }
        CONFIG.set(Some(config));
        for (name, summary) in [
            ("compact", "Replace the conversation with a summary; add what to focus on"),
            ("context", "Show what fills the model's context"),
        ] {
            keep(command_registry::register(name.into(), summary.into()).await?);
        }
        Ok(())
    }
}

impl exports::agent_request::Guest for Compaction {
    async fn prepare(scope: &Scope, request: Request) -> Result<Request> {
        let request = agent_request::prepare(scope, request).await?;
        meter::begin_request(scope, &request.tools);
        let (reading, Config { auto, threshold, .. }) = (Reading::take(scope).await?, config());
        if auto && let Some(limit) = reading.limit.filter(|_| reading.is_due(threshold)) {
            // The request may fit as it is. If not, its failure says so.
            attempt(shrink::to_fit(scope, &reading, limit).await)?;
            meter::note_floor(scope).await?;
        }
        Ok(request)
    }
}

impl exports::llm_stream::Guest for Compaction {
    async fn attempt(scope: &Scope, dispatch: Dispatch) -> Result<Outcome> {
        if !dispatch.extra.is_empty() {
            return llm_stream::attempt(scope, dispatch).await;
        }
        let reading = Reading::take_for(scope, &dispatch).await?;
        let mut outcome = llm_stream::attempt(scope, dispatch).await?;
        match &mut outcome {
            Outcome::Replied(reply) => reply.usage.iter().for_each(|usage| reading.calibrate(scope, usage)),
            Outcome::Failed(failed) if failed.failure.code == OVERFLOW => {
                // 413 is about bytes, most likely an image's, and says nothing of the window.
                if failed.failure.status != Some(413) {
                    reading.note_overflow(scope);
                }
                let parts = reading.breakdown(&Surface::read(scope).await?);
                failed.failure.message +=
                    &format!("\n{parts}\nShorten the largest, or use a model with more room");
            }
            Outcome::Failed(_) => {}
        }
        Ok(outcome)
    }
}

impl exports::request_error::Guest for Compaction {
    async fn should_retry(scope: &Scope, _: String, failure: Failure, _: u32) -> Result<Option<bool>> {
        if failure.code != OVERFLOW || !config().auto || meter::count_recovery(scope) > MAX_RECOVERIES {
            return Ok(None);
        }
        let reading = Reading::take(scope).await?;
        attempt(
            shrink::to_fit(scope, &reading, reading.limit.unwrap_or(u64::MAX).min(reading.tokens)).await,
        )?;
        Ok((Reading::take(scope).await?.tokens < reading.tokens).then_some(true))
    }
}

impl exports::command::Guest for Compaction {
    async fn run(_: &plugins::Plugin, scope: &Scope, name: String, focus: String) -> Result<String> {
        let before = Reading::take(scope).await?;
        if name == "context" {
            return Ok(before.breakdown(&Surface::read(scope).await?));
        }
        shrink::all(scope, &before, &focus).await?;
        let after = Reading::take(scope).await?;
        Ok(match after.tokens < before.tokens {
            true => format!("Compacted from about {} tokens to {}.", before.shown(), after.shown()),
            false => "The conversation is too short to gain from a summary, and stays as it is.".into(),
        })
    }
}

impl exports::agent_disposed::Guest for Compaction {
    async fn disposed(scope: &Scope) -> Result<()> {
        meter::forget(scope);
        Ok(())
    }
}

/// Only a cancel stops the turn.
fn attempt(compacted: Result<()>) -> Result<()> {
    match compacted {
        Err(Error::Cancelled) => return compacted,
        Err(error) => tenon_sdk::warn!("the conversation was not compacted: {error}"),
        Ok(()) => {}
    }
    Ok(())
}
