//! The registered providers, and which of them a route means.

use std::rc::Rc;

use tenon_sdk::types::{Provider, Route};
use tenon_sdk::{Entry, Error, Registered, Registry, Result, Scope};

static PROVIDERS: Registry<Provider> = Registry::new("model provider");

type Adapter = Rc<Entry<Provider>>;

pub fn add(provider: Provider) -> Result<Registered> {
    PROVIDERS.add(provider.name.clone(), provider)
}

/// The names of the provider and the model to use.
pub fn choose(scope: &Scope, route: &Route) -> Result<(String, String)> {
    let adapter = match &route.provider {
        Some(name) => named(scope, name)?,
        None => first_ready(scope)?,
    };
    let Provider { name, default_model, not_ready, .. } = &adapter.value;
    if let Some(why) = not_ready {
        return Err(Error::failed("NO_PROVIDER", format!("the model provider `{name}` is not ready: {why}")));
    }
    match route.model.as_ref().unwrap_or(default_model) {
        model if model.is_empty() => Err(Error::failed(
            "NO_PROVIDER",
            format!("`{name}` has no default model; name one, as in {name}/MODEL"),
        )),
        model => Ok((name.clone(), model.clone())),
    }
}

pub fn named(scope: &Scope, name: &str) -> Result<Adapter> {
    if let Some(adapter) = PROVIDERS.find(scope, name) {
        return Ok(adapter);
    }
    let adapters = by_rank(scope)?;
    let aliased = adapters.iter().find(|adapter| adapter.value.aliases.iter().any(|alias| alias == name));
    aliased.cloned().ok_or_else(|| {
        let known = adapters.iter().map(|adapter| adapter.name.as_str()).collect::<Vec<_>>().join(", ");
        let message = format!(
            "there is no model provider `{name}`; choose from {known}, or enable or add its row \
             (--dump-config shows those that are disabled)"
        );
        Error::failed("UNKNOWN_PROVIDER", message)
    })
}

fn first_ready(scope: &Scope) -> Result<Adapter> {
    let mut obstacles = Vec::new();
    for adapter in by_rank(scope)?.into_iter().filter(|adapter| !adapter.value.default_model.is_empty()) {
        let Some(why) = &adapter.value.not_ready else { return Ok(adapter) };
        obstacles.push(format!("{why} (for {})", adapter.name));
    }
    let obstacles = obstacles.join(", ");
    let message = format!(
        "no model provider is ready: {obstacles}. Set one, store one with `tenon credentials set NAME`, \
         name a model with --model PROVIDER/MODEL, or try `tenon demo` without a key"
    );
    Err(Error::failed("NO_PROVIDER", message))
}

pub fn by_rank(scope: &Scope) -> Result<Vec<Adapter>> {
    let mut adapters = PROVIDERS.visible(scope);
    if adapters.is_empty() {
        let message = "no model adapter is active; enable a row such as `llm-deepseek`";
        return Err(Error::failed("NO_PROVIDER", message));
    }
    adapters.sort_by_key(|adapter| adapter.value.rank);
    Ok(adapters)
}
