//! `plugin_mount` and `plugin_unmount`.

use schemars::JsonSchema;
use serde::Deserialize;
use tenon_sdk::types::Output;
use tenon_sdk::{Error, Result, Scope, Tool, tools};

use crate::bench::{self, Recipe};

pub struct Mount;

impl Tool for Mount {
    const NAME: &str = "plugin_mount";
    const DESCRIPTION: &str = "Compiles a plugin and mounts it for this session; its tools can be called in your \
        next step. The same name replaces it. Read plugin_inspect's guide first.";
    type Args = Recipe;

    async fn run(scope: &Scope, recipe: Recipe) -> Result<Output> {
        let (name, is_loop) = (recipe.name.clone(), recipe.is_loop());
        let replaces = bench::find(scope, &name).is_ok();
        let before = tools::schemas(scope).await?;
        if let Err(error) = bench::mount(scope, recipe, false).await {
            let former = if replaces { "The former version runs on." } else { "Nothing was mounted." };
            return match error {
                Error::Cancelled => Err(error),
                _ => Ok(Output::error(error.code(), format!("{error}\n{former}"))),
            };
        }
        let mut report = format!("{} `{name}`.", if replaces { "Replaced" } else { "Mounted" });
        if is_loop {
            report += " Its loop takes over at the next step.";
        } else {
            let after = tools::schemas(scope).await?;
            let new: Vec<_> =
                after.iter().filter(|it| !before.contains(it)).map(|it| it.name.as_str()).collect();
            report.extend((!new.is_empty()).then(|| format!(" New or changed tools: {}.", new.join(", "))));
        }
        Ok(Output::text(report))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Named {
    name: String,
}

pub struct Unmount;

impl Tool for Unmount {
    const NAME: &str = "plugin_unmount";
    const DESCRIPTION: &str = "Removes a plugin that you mounted, with all that it registered.";
    type Args = Named;

    async fn run(scope: &Scope, Named { name }: Named) -> Result<Output> {
        unmount(scope, &name).await.map(Output::text)
    }
}

pub async fn unmount(scope: &Scope, name: &str) -> Result<String> {
    let is_loop = match bench::find(scope, name) {
        Err(_) if bench::recipes(scope).iter().any(|dormant| dormant.name == name) => false,
        found => found?.recipe.is_loop(),
    };
    bench::unmount(scope, name).await;
    let handover = if is_loop { " Its loop hands over at the next step." } else { "" };
    Ok(format!("Unmounted `{name}`.{handover}"))
}
