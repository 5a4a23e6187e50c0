//! `plugin_keep`.

use schemars::JsonSchema;
use serde::Deserialize;
use tenon_sdk::plugins::{self, State};
use tenon_sdk::serde_json::json;
use tenon_sdk::types::Output;
use tenon_sdk::workshop::{self, NewPreset};
use tenon_sdk::{Error, Result, Scope, Tool};

use crate::bench::{self, LOOP};

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// Leave it out, with `preset`, to keep all your plugins.
    name: Option<String>,
    /// Save into a new preset of this name, with all that this agent has, instead of for every agent.
    preset: Option<String>,
}

pub struct Keep;

impl Tool for Keep {
    const NAME: &str = "plugin_keep";
    const DESCRIPTION: &str = "Saves a mounted plugin so that it survives a restart, if the user agrees.";
    type Args = Args;

    async fn run(scope: &Scope, Args { name, preset }: Args) -> Result<Output> {
        let chosen = match (&name, &preset) {
            (Some(name), _) => vec![bench::find(scope, name)?],
            (None, Some(_)) => bench::all(scope),
            (None, None) => Vec::new(),
        };
        if chosen.is_empty() {
            return Err(Error::failed("INVALID_ARGS", "mount a plugin, then give its `name`"));
        }
        let has_loop = chosen.iter().any(|mounted| mounted.recipe.is_loop());
        if preset.is_none() && chosen.iter().any(|mounted| mounted.recipe.provides().next().is_some()) {
            let message = "a loop or a service would clash with the one that every agent has; give `preset`";
            return Err(Error::failed("INVALID_ARGS", message));
        }
        if chosen
            .iter()
            .any(|it| it.recipe.grants.get("allow").is_some_and(|allow| allow.get("shadow").is_some()))
        {
            let message = "a kept plugin cannot shadow another; mount it again with names of its own";
            return Err(Error::failed("INVALID_ARGS", message));
        }
        let displaced = plugins::wirings(scope)?.into_iter().filter(|row| {
            has_loop && !row.status.id.contains('/') && row.provides.iter().any(|name| name == LOOP)
        });
        let without = displaced.map(|row| row.status.id).collect();
        let target = preset.clone().map(|name| NewPreset { name, without });

        let folders = workshop::keep(scope, chosen.iter().map(|it| &it.draft).collect(), target).await?;
        bench::log_roster(scope).await;
        let mut report = String::new();
        for (mounted, folder) in chosen.iter().zip(folders) {
            let name = &mounted.recipe.name;
            let record = json!({ "name": name, "sha256": mounted.draft.digest(), "preset": preset });
            bench::log(scope, "plugin/kept", record).await?;
            report += &format!("Kept `{name}` in {folder}, which `tenon plugin build` rebuilds.\n");
        }
        Ok(Output::text(match preset {
            Some(preset) => format!("{report}The user starts it with `tenon --preset {preset}`."),
            None => format!("{report}Every agent has it from now on."),
        }))
    }
}

/// A kept plugin joins the running process as a row. Its draft then goes, or each event would reach both.
pub async fn give_way_to_installed(scope: &Scope) -> Result<()> {
    let installed = bench::all(scope).into_iter().filter(|mounted| mounted.draft.is_installed());
    for name in installed.map(|mounted| mounted.recipe.name.clone()).collect::<Vec<_>>() {
        if is_configured(scope, &name)? {
            bench::unmount(scope, &name).await;
        }
    }
    Ok(())
}

fn is_configured(scope: &Scope, name: &str) -> Result<bool> {
    Ok(plugins::wirings(scope)?.iter().any(|row| row.status.id == name && row.status.state == State::Active))
}
