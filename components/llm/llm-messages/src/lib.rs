//! A model adapter for the Messages protocol, as DeepSeek and Anthropic serve it.

mod encode;
mod settings;
mod stream;

use serde::Deserialize;
use tenon_llm_kit::{Ask, Decoder, Fields, Items, Protocol, Round};
use tenon_sdk::Result;
use tenon_sdk::types::{Dispatch, Failure};

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Dialect {
    DeepSeek,
    Anthropic,
}

struct Messages(Dialect);

tenon_llm_kit::adapter!(Messages);

impl Protocol for Messages {
    type Dialect = Dialect;
    const PATH: &str = "/v1/messages";
    const LIST: &str = "messages";
    const HEADERS: &[(&str, &str)] = &[("anthropic-version", "2023-06-01")];

    fn new(dialect: Option<Dialect>, _: &Dispatch) -> Self {
        Self(dialect.unwrap_or(Dialect::Anthropic))
    }

    fn settings(&self, ask: &Ask, fields: &mut Fields) -> Result<(), Failure> {
        settings::write(self.0, ask, fields);
        Ok(())
    }

    fn encode(&self, _system: Option<&str>, round: &Round, items: &mut Items) {
        encode::round(self.0, round, items);
    }

    fn decoder(&self) -> impl Decoder {
        stream::Stream::new(self.0)
    }
}
