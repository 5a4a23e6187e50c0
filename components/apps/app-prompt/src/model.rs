//! `/model` and `/effort`.

use tenon_app::flags;
use tenon_sdk::agents::Agent;
use tenon_sdk::types::{Provider, Route};
use tenon_sdk::{Error, Result, llm_models, scopes};

pub async fn show(agent: &Agent) -> Result<String> {
    let line = |Provider { name, default_model, not_ready, .. }| {
        let model = if default_model.is_empty() { "MODEL".into() } else { default_model };
        format!("\n  {name}/{model}{}", not_ready.map(|why| format!(" ({why})")).unwrap_or_default())
    };
    let providers: String = llm_models::providers(&scopes::own()).await?.into_iter().map(line).collect();
    Ok(format!("The model is {}. The providers:{providers}", describe(agent.model().await?)))
}

/// The effort is not carried over, as models differ in the levels that they take.
pub async fn choose(agent: &Agent, name: &str) -> Result<String> {
    let route = flags::route(name).map_err(|mistake| Error::failed("USAGE", mistake))?;
    change(agent, route).await
}

pub async fn choose_effort(agent: &Agent, effort: &str) -> Result<String> {
    change(agent, Route { reasoning_effort: Some(effort.into()), ..agent.model().await? }).await
}

async fn change(agent: &Agent, route: Route) -> Result<String> {
    Ok(format!("The model is now {}.", describe(agent.choose_model(route).await?)))
}

fn describe(Route { provider, model, reasoning_effort, .. }: Route) -> String {
    let effort = reasoning_effort.map(|effort| format!(", with effort {effort}")).unwrap_or_default();
    format!("{}/{}{effort}", provider.unwrap_or_default(), model.unwrap_or_default())
}
