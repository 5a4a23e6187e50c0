//! Offers the functions of a plain component as tools.

use tenon_sdk::serde_json::{self, Value};
use tenon_sdk::types::{Definition, Output, ToolCall, ToolSchema};
use tenon_sdk::wrapped::{self, Function, Outcome};
use tenon_sdk::{Error, Plugin, Result, Scope, State, exports, keep, plugins, tool_registry};

#[derive(serde::Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
struct Config {
    prefix: String,
    only: Option<Vec<String>>,
}

/// The tool name of each function, by its index.
static NAMES: State<Vec<String>> = State::new(Vec::new());

struct Adapter;

impl Plugin for Adapter {
    type Config = Config;

    async fn activate(Config { prefix, only }: Config) -> Result<()> {
        let functions = wrapped::functions()?;
        let names: Vec<_> = functions.iter().map(|function| name_among(function, &functions)).collect();
        if let Some(unknown) = only.iter().flatten().find(|name| !names.contains(name)) {
            let message =
                format!("invalid config: `only` names `{unknown}`; use one of: {}", names.join(", "));
            return Err(Error::failed("INVALID_CONFIG", message));
        }
        NAMES.set(names.iter().map(|name| format!("{prefix}{name}")).collect());
        for (name, Function { docs, parameters, .. }) in names.iter().zip(functions) {
            if only.as_ref().is_none_or(|only| only.contains(name)) {
                let description = docs.unwrap_or_else(|| format!("Calls the function `{name}`."));
                let schema = ToolSchema { name: format!("{prefix}{name}"), description, parameters };
                // Nothing says whether it writes, so calls never overlap.
                keep(tool_registry::register(Definition { schema, concurrent: false }).await?);
            }
        }
        Ok(())
    }
}

fn name_among(function: &Function, all: &[Function]) -> String {
    let is_shared = all.iter().filter(|other| other.name == function.name).count() > 1;
    match &function.parent {
        Some(parent) if is_shared => format!("{parent}_{}", function.name),
        _ => function.name.clone(),
    }
}

impl exports::tool::Guest for Adapter {
    async fn run(_owner: &plugins::Plugin, scope: &Scope, call: ToolCall) -> Result<Output> {
        let index = NAMES.with(|names| names.iter().position(|name| *name == call.name));
        let index =
            index.ok_or_else(|| Error::failed("UNKNOWN_TOOL", format!("no function is `{}`", call.name)))?;
        let Outcome { value, failed, denials } = wrapped::call(scope, index as u32, call.arguments).await?;
        let code = if denials.is_empty() { "FUNCTION_FAILED" } else { "DENIED" };
        let mut text = match serde_json::from_str(&value) {
            Ok(Value::String(text)) => text,
            Ok(Value::Null) if failed => "it failed, and gave no reason".to_owned(),
            _ => value,
        };
        // Shown after a success too: the component may have passed over what it could not reach.
        text.extend(denials.iter().map(|denial| format!("\nDenied: {denial}")));
        if failed { Err(Error::failed(code, text)) } else { Ok(Output::text(text)) }
    }
}

tenon_sdk::plugin!(Adapter, exports: [tool]);
