//! Plugins that are asked for their tools, as these are many, come late or differ by agent.

use std::rc::Rc;

use tenon_sdk::types::ToolSchema;
use tenon_sdk::{Entry, Error, Registered, Registry, Result, Scope, plugins, tool_source};

use crate::arguments::Parameters;
use crate::catalog::{self, Details, Tool};

pub type Source = Rc<Entry<()>>;

static SOURCES: Registry<()> = Registry::new("tool source");

pub fn register() -> Result<Registered> {
    SOURCES.add(plugins::caller().map(|owner| owner.id()).unwrap_or_default(), ())
}

/// A source that fails, or a tool that a provider would refuse, is left out and the step goes on.
pub async fn listed(scope: &Scope) -> Result<Vec<ToolSchema>> {
    let mut all = Vec::new();
    for source in SOURCES.visible(scope) {
        let complain = |error: &Error| tenon_sdk::warn!("of the tools of `{}`: {error}", source.name);
        let listed = scope.until_cancelled(tool_source::listed(&source.owner, scope)).await?;
        let listed = listed.inspect_err(complain).unwrap_or_default().into_iter();
        all.extend(listed.filter(|schema| catalog::check(schema).inspect_err(complain).is_ok()));
    }
    Ok(all)
}

pub async fn find(scope: &Scope, name: &str) -> Result<Option<Tool>> {
    for source in SOURCES.visible(scope) {
        let found = scope.until_cancelled(tool_source::find(&source.owner, scope, name.to_owned())).await??;
        if let Some(definition) = found {
            let details = Details { definition, parameters: Parameters::unchecked() };
            return Ok(Some(Tool::Sourced(source, Rc::new(details))));
        }
    }
    Ok(None)
}
