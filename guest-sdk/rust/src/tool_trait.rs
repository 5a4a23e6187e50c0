//! A tool as one trait.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::types::{Definition, Output, ToolCall, ToolSchema};
use crate::{Error, Result, Scope, keep, schema_of, tool_registry};

/// Something that the model can call. Name it under `tools` in [`plugin!`](crate::plugin!).
pub trait Tool {
    /// Up to 64 letters, digits, `_` and `-`.
    const NAME: &str;
    const DESCRIPTION: &str;
    /// Calls may overlap with those of other such tools.
    const CONCURRENT: bool = false;

    /// A struct. The comments on its fields are shown to the model.
    type Args: DeserializeOwned + JsonSchema;

    /// The scope ends with the call. The model reads an error, so it should say what to try next.
    async fn run(scope: &Scope, args: Self::Args) -> Result<Output>;

    /// Override it if the tool needs the id of its call.
    async fn run_call(scope: &Scope, _call_id: String, args: Self::Args) -> Result<Output> {
        Self::run(scope, args).await
    }

    /// Asked once the plugin's `activate` has run, so it may depend on the configuration.
    fn is_offered() -> bool {
        true
    }

    /// What is registered, once the plugin's `activate` has run.
    fn definition() -> Definition {
        let schema = ToolSchema {
            name: Self::NAME.to_owned(),
            description: Self::DESCRIPTION.to_owned(),
            parameters: schema_of::<Self::Args>(),
        };
        Definition { schema, concurrent: Self::CONCURRENT }
    }
}

pub async fn register_tool<T: Tool>() -> Result<()> {
    if !T::is_offered() {
        return Ok(());
    }
    tool_registry::register(T::definition()).await.map(keep)
}

pub async fn run_tool<T: Tool>(scope: &Scope, call: ToolCall) -> Result<Output> {
    let args = serde_json::from_str(&call.arguments).map_err(|error| {
        Error::failed("INVALID_ARGS", format!("invalid arguments for `{}`: {error}", T::NAME))
    })?;
    drop(call.arguments);
    T::run_call(scope, call.id, args).await
}

pub fn unknown_tool(call: &ToolCall) -> Error {
    Error::failed("UNKNOWN_TOOL", format!("this plugin has no tool `{}`", call.name))
}
