//! The `llm` service. Every request passes through here, so none is sent before it is logged.

mod attempts;
mod call_ids;
mod header;
mod log;
mod models;
mod providers;

use tenon_sdk::exports::llm_registry::Registration;
use tenon_sdk::types::{Aside, Dispatch, ModelInfo, Outcome, Provider, Request, Route};
use tenon_sdk::{Error, PerAgent, Plugin, Registered, Result, Scope, agent_request, exports, session_reader};

use crate::header::Header;
use crate::models::Model;

/// The model that was last resolved or asked.
static CURRENT: PerAgent<Model> = PerAgent::new();

struct Llm;

tenon_sdk::plugin!(Llm, exports: [llm, llm_aside, llm_models, llm_stream, llm_registry, agent_disposed]);

impl Plugin for Llm {
    type Config = models::Config;

    async fn activate(config: models::Config) -> Result<()> {
        models::configure(config)
    }
}

impl exports::llm::Guest for Llm {
    async fn resolve(scope: &Scope, route: Route) -> Result<Route> {
        let Model { provider, name, .. } = adopt(scope, route.clone())?;
        Ok(Route { provider: Some(provider), model: Some(name), ..route })
    }

    async fn complete(scope: &Scope, request: Request) -> Result<Outcome> {
        let Request { route, tools } = agent_request::prepare(scope, request).await?;
        let header = Header { model: adopt(scope, route)?, tools };
        let (provider, mut attempt) = (&header.model.provider, 1);
        loop {
            // Read each time, as a listener may have cured the last failure by shortening the surface.
            let head = session_reader::current(scope).await?;
            log::request(scope, &header, &head, attempt).await?;
            let failed = match attempts::send(scope, header.dispatch(&head)).await {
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
            if !attempts::should_retry(scope, provider, &failed, attempt).await? {
                return Ok(attempts::give_up(provider, failed, attempt));
            }
            attempt += 1;
        }
    }
}

impl exports::llm_aside::Guest for Llm {
    async fn ask(scope: &Scope, aside: Aside) -> Result<Outcome> {
        if aside.messages.is_empty() {
            return Err(Error::failed("INVALID_MESSAGE", "an aside needs at least one message"));
        }
        let model = current(scope)?;
        let header = Header {
            model: Model { max_tokens: aside.max_tokens.or(model.max_tokens), ..model },
            tools: if aside.surface.length > 0 { log::last_tools(scope).await? } else { Vec::new() },
        };
        let (provider, mut attempt) = (&header.model.provider, 1);
        loop {
            let head = session_reader::current(scope).await?;
            let (asked, now) = (aside.surface, head.surface);
            if asked.length > 0 && (asked.revision != now.revision || asked.length > now.length) {
                return Err(Error::failed("STALE_SURFACE", "the aside names entries that the surface lacks"));
            }
            log::aside(scope, &header, &head, &aside, attempt).await?;
            let dispatch =
                Dispatch { surface: asked, extra: aside.messages.clone(), ..header.dispatch(&head) };
            let failed = match attempts::send(scope, dispatch).await {
                Outcome::Replied(reply) => {
                    log::aside_reply(scope, &header, &aside, &reply).await?;
                    return Ok(Outcome::Replied(reply));
                }
                Outcome::Failed(failed) => failed,
            };
            log::failed_attempt(scope, &head, attempt, &failed).await?;
            if scope.is_cancelled() {
                return Err(Error::Cancelled);
            }
            // A listener that cures an overflow with an aside must not be asked to cure that aside's.
            if !(failed.failure.retryable
                && attempts::should_retry(scope, provider, &failed, attempt).await?)
            {
                return Ok(attempts::give_up(provider, failed, attempt));
            }
            attempt += 1;
        }
    }
}

impl exports::llm_models::Guest for Llm {
    async fn current(scope: &Scope) -> Result<ModelInfo> {
        let Model { provider, name, context_window, takes_images, .. } = current(scope)?;
        Ok(ModelInfo { provider, model: name, context_window, takes_images })
    }

    async fn providers(scope: &Scope) -> Result<Vec<Provider>> {
        Ok(providers::by_rank(scope)?.iter().map(|adapter| adapter.value.clone()).collect())
    }
}

impl exports::llm_stream::Guest for Llm {
    async fn attempt(scope: &Scope, dispatch: Dispatch) -> Result<Outcome> {
        attempts::deliver(scope, dispatch).await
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
        CURRENT.remove(scope);
        log::forget(scope);
        call_ids::forget(scope);
        Ok(())
    }
}

fn adopt(scope: &Scope, route: Route) -> Result<Model> {
    let model = Model::of(scope, route)?;
    CURRENT.insert(scope, model.clone());
    Ok(model)
}

fn current(scope: &Scope) -> Result<Model> {
    CURRENT.nearest(scope).ok_or_else(|| Error::failed("NO_AGENT", "no model has been chosen for this scope"))
}
