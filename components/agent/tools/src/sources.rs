//! Plugins that are asked for their tools, as these are many, come late or differ by agent.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use tenon_sdk::types::ToolSchema;
use tenon_sdk::{Entry, Registered, Registry, Result, Scope, State, plugins, tool_source, warn};

use crate::arguments::Parameters;
use crate::catalog::{self, Details, Tool};

pub type Source = Rc<Entry<()>>;

static SOURCES: Registry<()> = Registry::new("tool source");
static VERDICTS: State<BTreeMap<u64, bool>> = State::new(BTreeMap::new());

pub fn register() -> Result<Registered> {
    SOURCES.add(plugins::caller().map(|owner| owner.id()).unwrap_or_default(), ())
}

/// A source that fails, or a tool that a provider would refuse, is left out and the step goes on.
pub async fn listed(scope: &Scope) -> Result<Vec<ToolSchema>> {
    let mut all = Vec::new();
    for source in SOURCES.visible(scope) {
        let listed = scope.until_cancelled(tool_source::listed(&source.owner, scope)).await?;
        let listed = listed.inspect_err(|error| warn!("`{}` listed no tools: {error}", source.name));
        all.extend(listed.into_iter().flatten().filter(is_sound));
    }
    Ok(all)
}

/// Each definition is checked, and complained of, once.
fn is_sound(schema: &ToolSchema) -> bool {
    let check = || {
        let checked = catalog::check(schema).map_err(|error| error.to_string());
        let checked = checked.and_then(|_| Parameters::new(&schema.parameters, true));
        checked.inspect_err(|why| warn!("the tool {:?} is not listed: {why}", schema.name)).is_ok()
    };
    let mut hasher = DefaultHasher::new();
    (&schema.name, &schema.description, &schema.parameters).hash(&mut hasher);
    VERDICTS.with(|verdicts| *verdicts.entry(hasher.finish()).or_insert_with(check))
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
