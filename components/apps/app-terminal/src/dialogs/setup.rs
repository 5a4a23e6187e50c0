//! The first start with no key, and `/login`. The host reads the key, so this plugin never sees it.

use tenon_sdk::console::{self, Secret, SecretSource};
use tenon_sdk::types::{AgentOptions, Aside, Message, Outcome, Provider, Route, SurfaceRange};
use tenon_sdk::{Error, Result, llm_aside, llm_models, scopes};

use super::menu::{self, Item, Menu};
use super::settings;
use crate::draw::text::{Line, Style, paragraph};
use crate::input::history;
use crate::{conversation, screen, session, ui};

const WELCOME: &str = "Tenon needs a model to talk to. Choose its provider, then paste your API key.";
const OWN_SERVER: &str = "\
Name the server's address as Tenon starts. For Ollama, vLLM, llama.cpp or any other that speaks Chat Completions:

  OPENAI_BASE_URL=http://localhost:11434/v1 tenon --model openai-chat/MODEL

`tenon demo` shows Tenon at work with no model at all.";
/// Enough for any model to say something.
const TRIAL_TOKENS: u32 = 16;

/// Starts the first agent, guiding the person to a model if there is none.
pub async fn start(options: AgentOptions) -> Result<()> {
    ui::spawn(history::load());
    match session::open_first(options.clone()).await {
        Err(error) if error.code() == "NO_PROVIDER" && !console::secrets()?.is_empty() => {
            match guide(options).await {
                Err(Error::Cancelled) => return Err(error),
                guided => guided?,
            }
        }
        opened => opened?,
    }
    conversation::begin();
    Ok(())
}

async fn guide(options: AgentOptions) -> Result<()> {
    let (providers, secrets) = (llm_models::providers(&scopes::own()).await?, console::secrets()?);
    let keys: Vec<_> = providers.iter().map(|provider| named_in(provider, &secrets)).collect();
    let start = providers.iter().position(|provider| Some(&provider.name) == options.route.provider.as_ref());
    loop {
        let items = providers.iter().zip(&keys).map(|(provider, key)| {
            Item::new(&provider.name, &key.map_or("name a model".into(), |key| key.origins.join(", ")))
        });
        let items = items.chain([Item::new("a server of your own", "Ollama, vLLM, llama.cpp")]);
        let index =
            menu::choose(Menu::new("Welcome to Tenon", items).text(WELCOME).starting_at(start)).await?;
        let Some(provider) = providers.get(index) else {
            ui::say(OWN_SERVER);
            continue;
        };
        let Err(error) = connect(provider, keys[index], options.clone()).await else { return Ok(()) };
        session::close().await;
        // The next start would take a provider with a key for one that works.
        if let (Some(key), "AUTH") = (keys[index], error.code()) {
            console::store_secret(key.name.clone(), None).await?;
        }
        ui::complain(&error);
    }
}

async fn connect(provider: &Provider, key: Option<&Secret>, mut options: AgentOptions) -> Result<()> {
    if let Some(key) = key {
        store_key(key).await?;
    }
    if options.route.provider.as_ref() != Some(&provider.name) {
        let model = match &*provider.default_model {
            "" => settings::ask_model_name(&provider.name).await?,
            model => model.into(),
        };
        options.route = Route { provider: Some(provider.name.clone()), model: Some(model), ..options.route };
    }
    session::open_first(options).await?;
    ui::errand("Trying the model", try_model()).await?;
    if provider.default_model.is_empty() {
        let model = ui::peek(|ui| ui.settings.model.clone());
        ui::say(format!("Next time, start with: tenon --model {}/{model}", provider.name));
    }
    Ok(())
}

async fn try_model() -> Result<()> {
    let aside = Aside {
        purpose: "trial".into(),
        surface: SurfaceRange { revision: 0, length: 0 },
        messages: vec![Message::user("trial", "Say OK.")],
        max_tokens: Some(TRIAL_TOKENS),
    };
    let (scope, _cancels) = session::current()?.scope.cancellable();
    match conversation::interruptible(llm_aside::ask(&scope, aside)).await? {
        Outcome::Failed(attempt) => Err(Error::failed(&attempt.failure.code, attempt.failure.message)),
        Outcome::Replied(_) => {
            let model = ui::peek(|ui| format!("{}/{}", ui.settings.provider, ui.settings.model));
            ui::say(format!("{model} answers. You are ready; /help lists the commands."));
            Ok(())
        }
    }
}

pub async fn login() -> Result<()> {
    let secrets = console::secrets()?;
    let items = secrets.iter().map(|secret| {
        let source = match secret.source {
            SecretSource::Missing => "not set",
            SecretSource::Stored => "stored",
            SecretSource::Environment => "set in the environment",
        };
        Item::new(&secret.name, &format!("{source} · {}", secret.origins.join(", ")))
    });
    let secret = &secrets[menu::choose(Menu::new("Store which key?", items)).await?];
    store_key(secret).await?;
    ui::say(format!("Stored {}.", secret.name));
    if secret.source == SecretSource::Environment {
        ui::say(format!("It is not in use while the environment sets {} too.", secret.name));
    }
    Ok(())
}

/// The key that keeps a provider from being ready.
pub fn secret_of(provider: &Provider) -> Result<Option<Secret>> {
    Ok(named_in(provider, &console::secrets()?).cloned())
}

/// Fails with `cancelled` if the person backs out.
pub async fn store_key(Secret { name, origins, .. }: &Secret) -> Result<()> {
    let text = format!(
        "Paste the key and press Enter, or Esc to go back. It is kept in a file that only you can read, \
         goes to {} alone, and is never shown to a plugin.",
        origins.join(" and ")
    );
    let lines = |columns| [vec![Line::default()], paragraph(&text, Style::PLAIN, columns)].concat();
    screen::current()?.ask_for_secret(name, lines).await?.then_some(()).ok_or(Error::Cancelled)?;
    Ok(())
}

fn named_in<'a>(provider: &Provider, secrets: &'a [Secret]) -> Option<&'a Secret> {
    let why = provider.not_ready.as_ref()?;
    secrets.iter().find(|secret| why.split_whitespace().any(|word| word == secret.name))
}
