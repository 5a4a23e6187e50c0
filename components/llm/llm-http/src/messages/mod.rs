//! The Messages protocol, as DeepSeek and Anthropic serve it.

mod encode;
mod settings;
mod stream;

use serde::Deserialize;
use tenon_llm_kit::{Ask, Decoder, Endpoint, Fields, Items, Protocol, Round};
use tenon_sdk::types::Failure;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    DeepSeek,
    Anthropic,
}

struct Messages(Dialect);

pub fn endpoint(dialect: Option<Dialect>) -> Endpoint {
    Endpoint {
        path: "/v1/messages",
        list: "messages",
        headers: &[("anthropic-version", "2023-06-01")],
        protocol_for: Box::new(move |_| Box::new(Messages(dialect.unwrap_or(Dialect::Anthropic)))),
    }
}

impl Protocol for Messages {
    fn settings(&self, ask: &Ask, fields: &mut Fields) -> Result<(), Failure> {
        settings::write(self.0, ask, fields);
        Ok(())
    }

    fn encode(&self, _system: Option<&str>, round: &Round, items: &mut Items) {
        encode::round(self.0, round, items);
    }

    fn decoder(&self) -> Box<dyn Decoder + '_> {
        Box::new(stream::Stream::new(self.0))
    }
}
