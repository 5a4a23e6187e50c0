//! What the editor offers as menus: the mode, the model and the effort.

use std::rc::Rc;

use serde_json::{Value, json};
use tenon_app::{commands, flags};
use tenon_sdk::types::Route;
use tenon_sdk::{Result, llm_models};
use tenon_serve::invalid;

use crate::CONFIG;
use crate::session::Session;

const DEFAULT_EFFORT: &str = "default";

impl Session {
    pub async fn config_options(&self) -> Result<Value> {
        let running = self.running();
        let route = running.agent.model().await?;
        let current = commands::model_name(&route);
        let ready = llm_models::providers(&running.scope).await?.into_iter();
        let ready = ready.filter(|it| it.not_ready.is_none() && !it.default_model.is_empty());
        let defaults = ready.map(|it| format!("{}/{}", it.name, it.default_model));
        let mut models: Vec<_> = defaults.chain(CONFIG.get().models).chain([current.clone()]).collect();
        models.sort();
        models.dedup();

        let plain = |value: &str| json!({ "value": value, "name": value });
        let mode =
            |it: Value| json!({ "value": it["id"], "name": it["name"], "description": it["description"] });
        let modes = self.available_modes().await.into_iter().map(mode).collect();
        let efforts = [DEFAULT_EFFORT].into_iter().chain(commands::EFFORTS).map(plain).collect();
        let effort = route.reasoning_effort.as_deref().unwrap_or(DEFAULT_EFFORT);
        let menu = |id, name, category, current: &str, options: Value| json!({ "id": id, "name": name, "category": category, "type": "select", "currentValue": current, "options": options });
        Ok(json!([
            menu("mode", "Mode", "mode", &self.mode(), modes),
            menu("model", "Model", "model", &current, models.iter().map(|name| plain(name)).collect()),
            menu("reasoning_effort", "Effort", "thought_level", effort, efforts),
        ]))
    }

    pub async fn set_option(self: &Rc<Self>, id: &str, value: &str) -> Result<()> {
        let agent = &self.running().agent;
        let route = match id {
            "mode" => return self.set_mode(value).await,
            "model" => flags::route(value).map_err(invalid)?,
            "reasoning_effort" => Route {
                reasoning_effort: (value != DEFAULT_EFFORT).then(|| value.into()),
                ..agent.model().await?
            },
            _ => {
                return Err(invalid(format!(
                    "there is no option {id:?}; use mode, model or reasoning_effort"
                )));
            }
        };
        agent.choose_model(route).await.map_err(invalid)?;
        self.note_model().await;
        Ok(())
    }

    pub async fn tell_options(&self) {
        if let Ok(options) = self.config_options().await {
            self.screen.borrow_mut().send("config_option_update", json!({ "configOptions": options }));
        }
    }
}
