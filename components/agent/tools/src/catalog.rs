//! The registered tools, and which of them a scope has.

use std::rc::Rc;

use tenon_sdk::types::{Definition, ToolSchema};
use tenon_sdk::{Entry, Error, Registered, Registry, Result, Scope, plugins};

use crate::arguments::Parameters;
use crate::limits::Limits;
use crate::sources::{self, Source};

/// What every model provider accepts.
const MAX_NAME_LENGTH: usize = 64;
/// A definition is sent with every request.
const MAX_DEFINITION_BYTES: usize = 64 * 1024;

pub struct Details {
    pub definition: Definition,
    pub parameters: Parameters,
}

#[derive(Clone)]
pub enum Tool {
    Registered(Rc<Entry<Details>>),
    Sourced(Source, Rc<Details>),
}

impl Tool {
    pub fn owner(&self) -> &plugins::Plugin {
        match self {
            Self::Registered(entry) => &entry.owner,
            Self::Sourced(source, _) => &source.owner,
        }
    }

    pub fn details(&self) -> &Details {
        match self {
            Self::Registered(entry) => &entry.value,
            Self::Sourced(_, details) => details,
        }
    }
}

static TOOLS: Registry<Details> = Registry::new("tool");

/// At the place of `scope`, or else at the caller's own.
pub fn register(scope: Option<&Scope>, definition: Definition) -> Result<Registered> {
    let bytes = check(&definition.schema)?;
    let name = definition.schema.name.clone();
    let is_child = plugins::caller().is_some_and(|owner| owner.is_child());
    let parameters =
        Parameters::new(&definition.schema.parameters, is_child).map_err(|why| refuse(&name, &why))?;
    // One agent's tool usually has a schema that was given just now, by someone who can still mend it.
    if scope.is_some() {
        parameters.validator().map_err(|why| refuse(&name, &format!("its schema is invalid: {why}")))?;
    }
    let details = Details { definition, parameters };
    match scope {
        Some(scope) => TOOLS.add_at(scope, name, details, bytes),
        None => TOOLS.add_sized(name, details, bytes),
    }
}

/// Refuses what a provider would, since one bad definition fails every request of the agent. Returns
/// its size.
pub fn check(ToolSchema { name, description, parameters }: &ToolSchema) -> Result<usize> {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-';
    if name.is_empty() || name.len() > MAX_NAME_LENGTH || !name.bytes().all(allowed) {
        let why = format!("a name is 1 to {MAX_NAME_LENGTH} ASCII letters, digits, `_` and `-`");
        return Err(refuse(name, &why));
    }
    match description.len() + parameters.len() {
        bytes @ ..=MAX_DEFINITION_BYTES => Ok(bytes),
        _ => Err(refuse(name, &format!("its description and schema are over {MAX_DEFINITION_BYTES} bytes"))),
    }
}

fn refuse(name: &str, why: &str) -> Error {
    Error::failed("INVALID_TOOL", format!("cannot register the tool {name:?}: {why}"))
}

/// Waits for plugins that are restarting, so that a tool which has just crashed is back.
async fn settled(scope: &Scope) -> Result<()> {
    scope.until_cancelled(scope.settled()).await
}

/// What the model is shown, sorted by name.
pub async fn schemas(scope: &Scope) -> Result<Vec<ToolSchema>> {
    settled(scope).await?;
    let sourced = sources::listed(scope).await?;
    let registered = TOOLS.visible(scope).into_iter().map(|tool| tool.value.definition.schema.clone());
    let limits = Limits::of(scope);
    let mut schemas: Vec<_> = registered.chain(sourced).filter(|tool| limits.lists(&tool.name)).collect();
    schemas.sort_by(|a, b| a.name.cmp(&b.name));
    schemas.dedup_by(|later, first| later.name == first.name);
    Ok(schemas)
}

/// The tool that a call names, or what the model is to be told instead.
pub struct Found(pub Result<Tool>);

impl Found {
    /// An unknown tool is not: the call before it may be the one that adds it.
    pub fn is_concurrent(&self) -> bool {
        self.0.as_ref().is_ok_and(|tool| tool.details().definition.concurrent)
    }
}

/// Fails only if the scope is cancelled.
pub async fn find(scope: &Scope, name: &str) -> Result<Found> {
    settled(scope).await?;
    if let Err(withheld) = Limits::of(scope).admit(name) {
        return Ok(Found(Err(withheld)));
    }
    let found = match TOOLS.find(scope, name) {
        Some(entry) => Ok(Some(Tool::Registered(entry))),
        None => sources::find(scope, name).await,
    };
    let found = match found.transpose() {
        Some(found) => found,
        None => Err(unknown(name, &schemas(scope).await?)),
    };
    if scope.is_cancelled() { Err(Error::Cancelled) } else { Ok(Found(found)) }
}

fn unknown(name: &str, known: &[ToolSchema]) -> Error {
    let names: Vec<_> = known.iter().map(|tool| tool.name.as_str()).collect();
    let advice = match names.as_slice() {
        [] => "No tools are available.".to_owned(),
        names => format!("Use one of: {}.", names.join(", ")),
    };
    Error::failed("UNKNOWN_TOOL", format!("unknown tool `{name}`. {advice}"))
}
