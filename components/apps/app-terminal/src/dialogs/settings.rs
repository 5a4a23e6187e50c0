//! Menus for the model, the effort, the permission and the preset.

use tenon_app::commands::EFFORTS;
use tenon_sdk::types::{Cut, History};
use tenon_sdk::{Result, consent, llm_models, scopes};

use super::menu::{self, Item, Menu, Reply};
use super::{sessions, setup};
use crate::session::{self, Arrival};
use crate::ui;

/// As `provider/model`.
pub async fn pick_model() -> Result<String> {
    let current = ui::peek(|ui| ui.settings.clone());
    let mut providers = llm_models::providers(&scopes::own()).await?;
    for provider in providers.iter_mut().filter(|provider| provider.name == current.provider) {
        provider.default_model.clone_from(&current.model);
    }
    let items = providers.iter().map(|provider| {
        let model = if provider.default_model.is_empty() { "…" } else { &provider.default_model };
        let note =
            if provider.name == current.provider { Some("in use") } else { provider.not_ready.as_deref() };
        Item::new(&format!("{}/{model}", provider.name), note.unwrap_or_default())
    });
    let start = providers.iter().position(|provider| provider.name == current.provider);
    let menu = Menu::new("Choose a model", items).starting_at(start).or_words("Or type PROVIDER/MODEL");
    let Reply { chosen, words } = menu::ask(menu).await?;
    let Some(provider) = chosen.first().map(|&index| &providers[index]) else { return Ok(words) };
    if let Some(secret) = setup::secret_of(provider)? {
        setup::store_key(&secret).await?;
    }
    let model = match &*provider.default_model {
        "" => ask_model_name(&provider.name).await?,
        model => model.into(),
    };
    Ok(format!("{}/{model}", provider.name))
}

pub async fn ask_model_name(provider: &str) -> Result<String> {
    let menu =
        Menu::new(&format!("Which model of {provider}?"), []).or_words("The name that its server uses");
    Ok(menu::ask(menu).await?.words)
}

pub async fn pick_effort() -> Result<String> {
    pick(
        "How hard is the model to reason?",
        EFFORTS.map(String::from).into(),
        ui::peek(|ui| ui.settings.effort.clone()),
    )
    .await
}

pub async fn pick_permission() -> Result<String> {
    pick(
        "What may the agent do without asking?",
        consent::levels(),
        Some(ui::peek(|ui| ui.settings.permission.clone())),
    )
    .await
}

/// A session's preset is part of its header, so the conversation goes on in a copy.
pub async fn change_preset(name: &str) -> Result<()> {
    let name = match name {
        "" => {
            pick("Which tools and prompt?", scopes::preset_names()?, Some(session::current()?.preset.clone()))
                .await?
        }
        name => name.into(),
    };
    scopes::open_preset(Some(name.clone())).await?;
    let arrival = Arrival::Quiet(format!("The preset is now {name}."));
    if ui::peek(|ui| ui.transcript.turns.is_empty()) {
        session::switch(History::Fresh, Some(name), arrival).await
    } else {
        sessions::go_to_copy(Cut::LastTurn, Some(name), arrival).await
    }
}

async fn pick(title: &str, mut names: Vec<String>, current: Option<String>) -> Result<String> {
    let start = names.iter().position(|name| Some(name) == current.as_ref());
    let items =
        names.iter().map(|name| Item::new(name, if Some(name) == current.as_ref() { "in use" } else { "" }));
    let index = menu::choose(Menu::new(title, items).starting_at(start)).await?;
    Ok(names.swap_remove(index))
}
