//! Provides `web-search` from the first configured API that has its key.

mod exa;
mod exchange;
mod messages;

use serde::Deserialize;
use tenon_sdk::serde_json::{self, Value};
use tenon_sdk::types::SearchResult;
use tenon_sdk::{Error, Plugin, Result, Scope, State, exports, http, llm_address, session_reader};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    providers: Vec<Provider>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Provider {
    protocol: Protocol,
    base_url: String,
    /// The one that runs the search, under `messages`.
    model: Option<String>,
    /// Only for agents whose conversation goes to this provider at `base_url`, so that no query goes elsewhere.
    only_with: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Protocol {
    Messages,
    Exa,
}

static PROVIDERS: State<Vec<Provider>> = State::new(Vec::new());

struct Search;

tenon_sdk::plugin!(Search, exports: [web_search]);

impl Plugin for Search {
    type Config = Config;

    async fn activate(Config { providers }: Config) -> Result<()> {
        if providers
            .iter()
            .any(|provider| (provider.protocol == Protocol::Messages) != provider.model.is_some())
        {
            return Err(Error::failed(
                "INVALID_CONFIG",
                "the protocol `messages` needs a `model`, and no other takes one",
            ));
        }
        PROVIDERS.set(providers);
        Ok(())
    }
}

impl exports::web_search::Guest for Search {
    async fn ready() -> Result<()> {
        usable(|_| true).map(drop)
    }

    async fn search(scope: &Scope, query: String, limit: u32) -> Result<Vec<SearchResult>> {
        let in_use = model_provider(scope).await?;
        let address = llm_address::base_url(scope, in_use.clone()).await?;
        let fits = |provider: &Provider| {
            let is_there = address.as_deref().map(trimmed) == Some(trimmed(&provider.base_url));
            provider.only_with.as_ref().is_none_or(|name| *name == in_use && is_there)
        };
        let Provider { protocol, base_url, model, .. } = usable(fits)?;
        let base_url = trimmed(&base_url);
        let found = match protocol {
            Protocol::Messages => {
                messages::search(scope, base_url, &model.unwrap_or_default(), &query).await?
            }
            Protocol::Exa => exa::search(scope, base_url, &query, limit).await?,
        };
        let mut results: Vec<SearchResult> = Vec::new();
        for result in found {
            let is_new = !result.url.is_empty() && results.iter().all(|other| other.url != result.url);
            if is_new && results.len() < limit as usize {
                results.push(result);
            }
        }
        Ok(results)
    }
}

fn trimmed(base_url: &str) -> &str {
    base_url.trim().trim_end_matches('/')
}

fn usable(fits: impl Fn(&Provider) -> bool) -> Result<Provider> {
    let mut reason = "none is at the address of this model".to_owned();
    for provider in PROVIDERS.get().into_iter().filter(fits) {
        match http::check(&provider.base_url) {
            Ok(()) => return Ok(provider),
            Err(error) => reason = error.to_string(),
        }
    }
    Err(Error::Unavailable(format!(
        "no search provider can be used ({reason}); the user can set one in the row `web-search`"
    )))
}

async fn model_provider(scope: &Scope) -> Result<String> {
    let request = session_reader::last_event(scope, "request/header".into()).await?;
    let request: Value = request.and_then(|event| serde_json::from_str(&event.data).ok()).unwrap_or_default();
    Ok(exchange::string(&request["header"]["config"]["provider"]))
}
