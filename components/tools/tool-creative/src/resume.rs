//! Offers the person the plugins that a session had. A log confers nothing, so each takes a yes.

use serde::Deserialize;
use tenon_sdk::text::reminder;
use tenon_sdk::types::Message;
use tenon_sdk::{Error, Result, Scope, serde_json, session_reader};

use crate::bench::{self, ROSTER, Recipe};

#[derive(Deserialize)]
struct Roster {
    plugins: Vec<Recipe>,
}

/// Returns what the model needs to know of those that did not come back.
pub async fn offer(scope: &Scope) -> Result<Option<Message>> {
    let logged = session_reader::last_event(scope, ROSTER.into()).await?;
    let roster = logged.and_then(|event| serde_json::from_str::<Roster>(&event.data).ok());
    let recipes = roster.map(|roster| roster.plugins).unwrap_or_default();
    bench::open(scope, &recipes);

    let mut missing = String::new();
    for recipe in recipes {
        let name = recipe.name.clone();
        match bench::mount(scope, recipe, true).await {
            Ok(()) => {}
            Err(Error::Cancelled) => {
                // So that the next step makes the offer again.
                bench::clear(scope);
                return Err(Error::Cancelled);
            }
            Err(error) if error.code() == "CONSENT_REFUSED" => {
                bench::unmount(scope, &name).await;
                missing += &format!("- `{name}`: the user does not want it back\n");
            }
            Err(error) if error.code() == "CONSENT_UNAVAILABLE" => {
                missing += &format!("- `{name}`: nobody could be asked; plugin_inspect has its source\n");
            }
            Err(error) => missing += &format!("- `{name}`: {error}\n"),
        }
    }
    let notice = reminder(&format!("The session was resumed without these plugins:\n{missing}"));
    Ok((!missing.is_empty()).then(|| Message::user("plugins", notice)))
}
