//! Chat Completions, as OpenAI and the many compatible servers speak it.

mod calls;
mod dialect;
mod encode;
mod gemini;
mod settings;
mod stream;

use tenon_llm_kit::{Ask, Decoder, Endpoint, Fields, Items, Protocol, Round};
use tenon_sdk::types::{Dispatch, Failure};

use self::dialect::Dialect;

struct Chat {
    dialect: Dialect,
    /// The tools that go by another name on the wire.
    renamed: Vec<String>,
}

pub fn endpoint(dialect: Option<Dialect>) -> Endpoint {
    Endpoint {
        path: "/chat/completions",
        list: "messages",
        headers: &[],
        protocol_for: Box::new(move |dispatch| Box::new(Chat::new(dialect, dispatch))),
    }
}

impl Chat {
    fn new(dialect: Option<Dialect>, dispatch: &Dispatch) -> Self {
        let dialect = dialect.unwrap_or_else(|| Dialect::of_model(&dispatch.model));
        let names = dispatch.tools.iter().map(|tool| &tool.name);
        Self { dialect, renamed: names.filter(|name| dialect.tool_name(name) != **name).cloned().collect() }
    }
}

impl Protocol for Chat {
    fn settings(&self, ask: &Ask, fields: &mut Fields) -> Result<(), Failure> {
        settings::write(self.dialect, ask, fields)
    }

    fn encode(&self, system: Option<&str>, round: &Round, items: &mut Items) {
        encode::round(self.dialect, system, round, items);
    }

    fn decoder(&self) -> Box<dyn Decoder + '_> {
        Box::new(stream::Stream::new(self))
    }
}
