//! The adapters for models that are reached over HTTP. They are one component so that their code is
//! loaded once, which leaves a provider that is not used costing only an instance.

mod chat;
mod messages;
mod responses;

use serde::Deserialize;
use tenon_llm_kit::{Config, Endpoint};
use tenon_sdk::{Error, Result};

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Protocol {
    Messages,
    Responses,
    Chat,
}

tenon_llm_kit::adapter!(endpoint);

fn endpoint(config: &Config) -> Result<Endpoint> {
    match config.protocol()? {
        Some(Protocol::Messages) => Ok(messages::endpoint(config.dialect()?)),
        Some(Protocol::Responses) => Ok(responses::endpoint(config.dialect()?)),
        Some(Protocol::Chat) => Ok(chat::endpoint(config.dialect()?)),
        None => Err(Error::failed(
            "INVALID_CONFIG",
            "invalid config: set `protocol` to messages, responses or chat",
        )),
    }
}
