//! The `Plugin` trait, and the macro that turns a type into a component.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

pub trait Plugin {
    /// The row's `config`. A row without one reads as `{}`.
    type Config: DeserializeOwned;

    /// Runs once the plugin's services are active. An error fails the plugin.
    async fn activate(_config: Self::Config) -> Result<()> {
        Ok(())
    }
}

/// The configuration of a plugin that takes none. Any key is an error.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NoConfig {}

/// Stands in for the plugin when there are only tools.
pub struct Bare;

impl Plugin for Bare {
    type Config = NoConfig;
}

pub fn parse_config<T: DeserializeOwned>(json: &str) -> Result<T> {
    let parsed = match json {
        "null" => serde_json::from_str("{}").or_else(|error| serde_json::from_str(json).map_err(|_| error)),
        _ => serde_json::from_str(json),
    };
    parsed.map_err(|error| {
        // The position is one in JSON that the user never wrote.
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
        Error::failed("INVALID_CONFIG", format!("invalid config: {cause}"))
    })
}

pub const fn manifest_bytes<const N: usize>(json: &str) -> [u8; N] {
    *json.as_bytes().first_chunk().expect("N is the length of the text")
}

/// Exports a plugin and writes its manifest. The guide lists the options.
///
/// ```ignore
/// plugin!(tools: [Greet]);
/// plugin!(Reminder, exports: [pre_step, agent_disposed], optional: [agents], priority: 10);
/// ```
#[macro_export]
macro_rules! plugin {
    (tools: $($options:tt)+) => {
        $crate::plugin!($crate::__private::Bare, tools: $($options)+);
    };
    ($plugin:ty $(, $($options:tt)*)?) => {
        const _: () = {
            type __Plugin = $plugin;
            struct __Glue;

            $crate::__manifest!(concat!(
                r#"{"name":""#, env!("CARGO_PKG_NAME"), r#"","version":""#, env!("CARGO_PKG_VERSION"), r#""}"#
            ));
            $crate::__manifest!($crate::bindings::KINDS);
            $crate::__options!([] $($($options)*)?);
        };
    };
}

/// Expands the options one by one. The brackets carry the tools along to `activate`.
#[doc(hidden)]
#[macro_export]
macro_rules! __options {
    ([$($tool:ty),*]) => {
        impl $crate::exports::lifecycle::Guest for __Glue {
            async fn activate(config: ::std::string::String) -> $crate::Result<()> {
                <__Plugin as $crate::Plugin>::activate($crate::__private::parse_config(&config)?).await?;
                $($crate::__private::register_tool::<$tool>().await?;)*
                Ok(())
            }
        }
        $crate::__export!(__Glue, lifecycle);
    };
    ([] tools: [$($tool:ty),+ $(,)?] $(, $($rest:tt)*)?) => {
        impl $crate::exports::tool::Guest for __Glue {
            async fn run(
                _owner: &$crate::plugins::Plugin,
                scope: &$crate::Scope,
                call: $crate::types::ToolCall,
            ) -> $crate::Result<$crate::types::Output> {
                $(if call.name == <$tool as $crate::Tool>::NAME {
                    return $crate::__private::run_tool::<$tool>(scope, call).await;
                })+
                Err($crate::__private::unknown_tool(&call))
            }
        }
        $crate::__export!(__Glue, tool);
        $crate::__options!([$($tool),+] $($($rest)*)?);
    };
    ($tools:tt exports: [$($interface:ident),* $(,)?] $(, $($rest:tt)*)?) => {
        $($crate::__export!(__Plugin, $interface);)*
        $crate::__options!($tools $($($rest)*)?);
    };
    ($tools:tt optional: [$first:tt $(, $more:tt)* $(,)?] $(, $($rest:tt)*)?) => {
        $crate::__manifest!(concat!(
            r#"{"optional":[""#,
            $crate::__interface_name!($first),
            $(r#"",""#, $crate::__interface_name!($more),)*
            r#""]}"#
        ));
        $crate::__options!($tools $($($rest)*)?);
    };
    ($tools:tt priority: $priority:literal $(, $($rest:tt)*)?) => {
        $crate::__manifest!(concat!(r#"{"priority":"#, $priority, "}"));
        $crate::__options!($tools $($($rest)*)?);
    };
    ($tools:tt interfaces: $kinds:tt $(, $($rest:tt)*)?) => {
        $crate::__manifest!(concat!(r#"{"interfaces":"#, stringify!($kinds), "}"));
        $crate::__options!($tools $($($rest)*)?);
    };
    ($tools:tt asks: $asks:tt $(, $($rest:tt)*)?) => {
        $crate::__manifest!(concat!(r#"{"asks":"#, stringify!($asks), "}"));
        $crate::__options!($tools $($($rest)*)?);
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __export {
    ($type:ident, $interface:ident) => {
        $crate::bindings::worlds::$interface::export!($type with_types_in $crate::bindings::worlds::$interface);
    };
}

/// Adds one JSON object to the manifest. The linker joins them, and the kernel merges them.
#[doc(hidden)]
#[macro_export]
macro_rules! __manifest {
    ($json:expr) => {
        const _: () = {
            #[cfg_attr(target_family = "wasm", unsafe(link_section = "tenon:manifest"))]
            static PART: [u8; $json.len()] = $crate::__private::manifest_bytes($json);
        };
    };
}
