//! What there is to choose from, keys, and saved approvals.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Value, json};
use tenon_app::workspace::Workspace;
use tenon_app::{commands, flags, stored};
use tenon_sdk::console::{self, SecretSource};
use tenon_sdk::session_query::Reach;
use tenon_sdk::types::{AgentOptions, History};
use tenon_sdk::{Error, Result, State, approvals, consent, llm_models, scopes, switches, workspaces};

use crate::api::Nothing;
use crate::live::Choices;
use crate::{keeping, usage};

/// From the command line, with the preset filled in and the session named by id.
static DEFAULTS: State<Option<AgentOptions>> = State::new(None);

pub fn defaults() -> AgentOptions {
    DEFAULTS.get().unwrap_or_else(flags::defaults)
}

/// A mistake in the flags is better found now than at the first message.
pub async fn adopt(options: AgentOptions) -> Result<()> {
    let workspace = Choices::default().open_workspace(None).await?;
    let (preset, _) = workspaces::open_preset(&workspace.scope, options.preset).await?;
    let history = match options.history {
        History::Fresh => History::Fresh,
        History::Resume(id) => History::Resume(keeping::header(&id).await?.id),
        History::Latest => {
            let id = stored::latest(&workspace.scope, Reach::Workspace, 1).await?.pop().map(|it| it.id);
            History::Resume(
                id.ok_or_else(|| Error::failed("NOT_FOUND", "this folder has no session to continue"))?,
            )
        }
    };
    DEFAULTS.set(Some(AgentOptions { preset: Some(preset), history, ..options }));
    Ok(())
}

pub async fn setup(_: Nothing) -> Result<Value> {
    let (own, AgentOptions { history, preset, route, .. }) = (scopes::own(), defaults());
    let presets: BTreeSet<_> = switches::rows().await?.into_iter().flat_map(|row| row.presets).collect();
    // With the models' row switched off, the page must still load so that it can be switched on.
    let providers = llm_models::providers(&own).await.unwrap_or_default();
    let providers = providers
        .iter()
        .map(|it| json!({ "name": it.name, "defaultModel": it.default_model, "notReady": it.not_ready }));
    Ok(json!({
        "version": env!("CARGO_PKG_VERSION"),
        "workspace": own.ceiling().workspace,
        "session": if let History::Resume(id) = history { Some(id) } else { None },
        "presets": presets,
        "permissions": consent::levels(),
        "efforts": commands::EFFORTS,
        "providers": providers.collect::<Vec<_>>(),
        "defaults": {
            "preset": preset,
            "permission": consent::level_of(&own),
            "model": route.model.is_some().then(|| commands::model_name(&route)),
            "effort": route.reasoning_effort,
        },
    }))
}

#[derive(Deserialize)]
pub struct Folder {
    path: String,
}

/// The folder's true path.
pub async fn workspace(Folder { path }: Folder) -> Result<String> {
    if !path.starts_with('/') {
        return Err(usage("give the folder's full path, which starts with /"));
    }
    Ok(Workspace::open(&path, None).await?.scope.ceiling().workspace)
}

pub async fn keys(_: Nothing) -> Result<Vec<Value>> {
    let describe = |secret: console::Secret| {
        let source = match secret.source {
            SecretSource::Missing => "missing",
            SecretSource::Stored => "stored",
            SecretSource::Environment => "environment",
        };
        json!({ "name": secret.name, "origins": secret.origins, "source": source })
    };
    Ok(console::secrets()?.into_iter().map(describe).collect())
}

#[derive(Deserialize)]
pub struct Key {
    name: String,
    /// `None` removes it.
    value: Option<String>,
}

pub async fn key(Key { name, value }: Key) -> Result<()> {
    console::store_secret(name, value).await
}

#[derive(Deserialize)]
pub struct Approvals {
    choices: Choices,
    forget: Option<String>,
}

pub async fn approvals(Approvals { choices, forget }: Approvals) -> Result<Vec<String>> {
    let scope = choices.open_workspace(None).await?.scope;
    if let Some(description) = forget {
        approvals::forget(&scope, description).await?;
    }
    approvals::saved(&scope).await
}
