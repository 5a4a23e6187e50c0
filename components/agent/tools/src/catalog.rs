//! The registered tools, and which of them a scope has.

use std::rc::Rc;

use tenon_sdk::types::{Definition, ToolSchema};
use tenon_sdk::{Entry, Error, Registered, Registry, Result, Scope, plugins};

use crate::arguments::Parameters;

/// What every model provider accepts.
const MAX_NAME_LENGTH: usize = 64;
/// A definition is sent with every request.
const MAX_DEFINITION_BYTES: usize = 64 * 1024;

pub struct Details {
    pub definition: Definition,
    pub parameters: Parameters,
}

pub type Tool = Rc<Entry<Details>>;

static TOOLS: Registry<Details> = Registry::new("tool");

/// Refuses what a provider would, since one bad definition fails every request of the agent.
pub fn register(definition: Definition) -> Result<Registered> {
    let ToolSchema { name, description, parameters } = &definition.schema;
    let refuse =
        |why: &str| Error::failed("INVALID_TOOL", format!("cannot register the tool {name:?}: {why}"));
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-';
    if name.is_empty() || name.len() > MAX_NAME_LENGTH || !name.bytes().all(allowed) {
        return Err(refuse(&format!("a name is 1 to {MAX_NAME_LENGTH} ASCII letters, digits, `_` and `-`")));
    }
    let bytes = description.len() + parameters.len();
    if bytes > MAX_DEFINITION_BYTES {
        return Err(refuse(&format!("its description and schema are over {MAX_DEFINITION_BYTES} bytes")));
    }
    let is_child = plugins::caller().is_some_and(|owner| owner.is_child());
    let parameters = Parameters::new(parameters, is_child).map_err(|why| refuse(&why))?;
    TOOLS.add_sized(name.clone(), Details { definition, parameters }, bytes)
}

/// The tools of one scope, sorted by name.
pub struct Catalog(Vec<Tool>);

/// Waits for plugins that are restarting, so that a tool which has just crashed is back.
pub async fn settled(scope: &Scope) -> Result<Catalog> {
    scope.until_cancelled(scope.settled()).await?;
    Ok(Catalog(TOOLS.visible(scope)))
}

impl Catalog {
    pub fn schemas(&self) -> Vec<ToolSchema> {
        self.0.iter().map(|tool| tool.value.definition.schema.clone()).collect()
    }

    pub fn find(&self, name: &str) -> Result<&Tool> {
        self.0.iter().find(|tool| tool.name == name).ok_or_else(|| {
            let names: Vec<_> = self.0.iter().map(|tool| tool.name.as_str()).collect();
            let advice = match names.as_slice() {
                [] => "No tools are available.".to_owned(),
                names => format!("Use one of: {}.", names.join(", ")),
            };
            Error::failed("UNKNOWN_TOOL", format!("unknown tool `{name}`. {advice}"))
        })
    }

    /// An unknown tool is not: the call before it may be the one that adds it.
    pub fn is_concurrent(&self, name: &str) -> bool {
        self.find(name).is_ok_and(|tool| tool.value.definition.concurrent)
    }
}
