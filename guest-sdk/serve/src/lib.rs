//! What the apps share that serve agents to another program: JSON-RPC on the standard streams, lists
//! of stored sessions, and the questions that wait for a person.

pub mod desks;
pub mod listing;
mod stdio;

use lexopt::prelude::*;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tenon_app::{Style, flags};
use tenon_image::Picture;
use tenon_sdk::types::{AgentOptions, Block, History};
use tenon_sdk::{Error, Result};

pub use tenon_jsonrpc::{Failure, Fault, Reply};

pub use crate::stdio::{Answer, keep_pace, notify, request, serve};

/// The code of an error that the caller's parameters are to blame for.
pub const INVALID_PARAMS: &str = "INVALID_PARAMS";
pub const METHOD_NOT_FOUND: &str = "METHOD_NOT_FOUND";

const OPTIONS: &str = "
Options, for each new session:
      --model PROVIDER/MODEL  Default: that of the first provider with a key
      --effort LEVEL          How hard to reason: off, minimal, low, medium, high, xhigh or max
      --preset NAME           The agent's tools and prompt. Default: `standard`
      --max-steps N           Stop a turn after N model requests. Default: no limit
";

/// The options of each new agent or, after help or a mistake has been printed, the exit code.
pub async fn options(arguments: Vec<String>, help: &str) -> Result<AgentOptions, u8> {
    match parse(arguments) {
        Ok(Some(options)) => Ok(options),
        Ok(None) => Err(tenon_app::print(&[help, OPTIONS].concat()).await.map_or(1, |()| 0)),
        Err(mistake) => {
            let error = Error::failed("USAGE", format!("{mistake}\n  --help lists the options"));
            Err(tenon_app::refuse(Style::Plain, error).await)
        }
    }
}

fn parse(arguments: Vec<String>) -> Result<Option<AgentOptions>, lexopt::Error> {
    let (mut options, mut parser) = (flags::defaults(), lexopt::Parser::from_args(arguments));
    while let Some(argument) = parser.next()? {
        match argument {
            Short('h') | Long("help") => return Ok(None),
            Long(name) => flags::apply(String::from(name), &mut parser, &mut options)?,
            _ => return Err(argument.unexpected()),
        }
    }
    match options.history {
        History::Fresh => Ok(Some(options)),
        _ => Err("it is the client that resumes a session; leave out --continue and --resume".into()),
    }
}

/// Missing parameters read as an empty object.
pub fn params<T: DeserializeOwned>(params: Value) -> Result<T> {
    serde_json::from_value(if params.is_null() { json!({}) } else { params }).map_err(invalid)
}

/// One of the parameters.
pub fn text(given: &Value, name: &str) -> Result<String> {
    given[name].as_str().map(String::from).ok_or_else(|| invalid(format!("`{name}` must be a string")))
}

pub fn invalid(mistake: impl std::fmt::Display) -> Error {
    Error::failed(INVALID_PARAMS, mistake.to_string())
}

pub fn unknown_method(method: &str) -> Error {
    Error::failed(METHOD_NOT_FOUND, format!("there is no method {method:?}"))
}

/// An image that a client has sent. One that a provider would refuse would spoil the whole session.
pub fn image(base64: &str) -> Result<Block> {
    Ok(Block::Image(Picture::from_base64("the image", base64).map_err(invalid)?.image))
}
