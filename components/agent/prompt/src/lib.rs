//! Assembles the system prompt from the sections that other plugins register.

use tenon_sdk::exports::prompt_registry::Registration;
use tenon_sdk::{NoConfig, Plugin, Registered, Registry, Result, Scope, exports};

struct Section {
    order: i32,
    text: String,
}

static SECTIONS: Registry<Section> = Registry::new("prompt section");

struct Prompt;

impl Plugin for Prompt {
    type Config = NoConfig;
}

impl exports::prompt_registry::Guest for Prompt {
    type Registration = Registered;

    async fn register(name: String, order: i32, text: String) -> Result<Registration> {
        let bytes = text.len();
        SECTIONS.add_sized(name, Section { order, text }, bytes).map(Registration::new)
    }
}

impl exports::prompt::Guest for Prompt {
    async fn assemble(scope: &Scope) -> Result<String> {
        // A section whose plugin is restarting would otherwise vanish for a step, and spoil the cache.
        scope.settled().await;
        let mut sections = SECTIONS.visible(scope);
        sections.sort_by_key(|section| section.value.order);
        let texts = sections.iter().map(|section| section.value.text.trim());
        Ok(texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n"))
    }
}

tenon_sdk::plugin!(Prompt, exports: [prompt_registry, prompt]);
