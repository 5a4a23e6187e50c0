//! The `llm` service. Every request passes through here, so none is sent before it is logged.

mod call_ids;
mod log;
mod providers;

use tenon_llm_kit::failure;
use tenon_sdk::exports::llm_registry::Registration;
use tenon_sdk::types::{Dispatch, Outcome, Provider, Request, Route};
use tenon_sdk::{
    Error, NoConfig, PerAgent, Plugin, Registered, Result, Scope, agent_request, exports, llm_adapter,
    llm_stream, request_error, session_reader,
};

/// The dispatch that is logged and not yet sent.
static LOGGED: PerAgent<Dispatch> = PerAgent::new();

struct Llm;

impl Plugin for Llm {
    type Config = NoConfig;
}

impl exports::llm::Guest for Llm {
    async fn resolve(scope: &Scope, route: Route) -> Result<Route> {
        let (provider, model) = providers::choose(scope, &route)?;
        Ok(Route { provider: Some(provider), model: Some(model), ..route })
    }

    async fn complete(scope: &Scope, request: Request) -> Result<Outcome> {
        let Request { route, tools } = agent_request::prepare(scope, request).await?;
        let (provider, model) = providers::choose(scope, &route)?;
        let header = log::Header { provider, model, route, tools };
        let mut attempt = 1;
        loop {
            // Read each time, as a listener may have cured the last failure by shortening the surface.
            let head = session_reader::current(scope).await?;
            log::request(scope, &header, &head, attempt).await?;
            let mut failed = match send(scope, header.dispatch(head.surface)).await {
                Outcome::Replied(mut reply) => {
                    call_ids::make_unique(scope, &head, &mut reply.content).await?;
                    log::reply(scope, &header, &reply).await?;
                    return Ok(Outcome::Replied(reply));
                }
                Outcome::Failed(failed) => failed,
            };
            log::failed_attempt(scope, &head, attempt, &failed).await?;
            if scope.is_cancelled() {
                return Err(Error::Cancelled);
            }
            let (provider, failure) = (header.provider.clone(), failed.failure.clone());
            match request_error::should_retry(scope, provider, failure, attempt).await {
                Ok(Some(true)) => attempt += 1,
                Err(Error::Cancelled) => return Err(Error::Cancelled),
                verdict => {
                    if let Err(error) = verdict {
                        tenon_sdk::warn!("the request was not tried again: {error}");
                    }
                    let tries = if attempt > 1 { format!(" (tried {attempt} times)") } else { String::new() };
                    failed.failure.message =
                        format!("{}: {}{tries}", header.provider, failed.failure.message);
                    return Ok(Outcome::Failed(failed));
                }
            }
        }
    }
}

async fn send(scope: &Scope, dispatch: Dispatch) -> Outcome {
    LOGGED.insert(scope, dispatch.clone());
    let outcome = llm_stream::attempt(scope, dispatch).await;
    LOGGED.remove(scope);
    outcome.unwrap_or_else(|error| failure::outcome(failure::of_error(error)))
}

impl exports::llm_stream::Guest for Llm {
    async fn attempt(scope: &Scope, dispatch: Dispatch) -> Result<Outcome> {
        if LOGGED.remove(scope).is_none_or(|logged| logged != dispatch) {
            let message = "a listener of `llm-stream` changed or repeated the logged request; \
                           change it in `agent-request`, and repeat it from `request-error`";
            return Err(Error::failed("UNLOGGED_REQUEST", message));
        }
        let adapter = providers::named(scope, &dispatch.provider)?;
        llm_adapter::send(&adapter.owner, scope, dispatch).await
    }
}

impl exports::llm_registry::Guest for Llm {
    type Registration = Registered;

    async fn register(provider: Provider) -> Result<Registration> {
        providers::add(provider).map(Registration::new)
    }
}

impl exports::agent_disposed::Guest for Llm {
    async fn disposed(scope: &Scope) -> Result<()> {
        log::forget(scope);
        call_ids::forget(scope);
        Ok(())
    }
}

tenon_sdk::plugin!(Llm, exports: [llm, llm_stream, llm_registry, agent_disposed]);
