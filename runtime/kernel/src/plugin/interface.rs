//! An interface that a plugin imports from, or exports to, other plugins, and the rules it must keep.

use std::collections::BTreeMap;
use std::sync::Arc;

use semver::Version;
use wasmtime::component::Type;
use wasmtime::component::types::ComponentFunc;

use super::Kind;
use super::shape::{self, Shapes};

#[derive(Clone)]
pub struct Interface {
    /// Without its version.
    pub name: Arc<str>,
    /// As the component spells it.
    pub full_name: String,
    pub version: Option<Version>,
    pub kind: Kind,
    pub optional: bool,
    pub functions: BTreeMap<String, Arc<Function>>,
    /// The resources that it defines: each one's own name and its qualified name.
    pub resources: Vec<(String, Arc<str>)>,
}

pub struct Function {
    pub name: String,
    pub shape: String,
    pub unanswered: Unanswered,
}

/// What an event returns when nothing answers it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unanswered {
    Unit,
    None,
    LastArgument,
    Unavailable,
}

impl Interface {
    /// Why a call made through `self` would not fit `served`, if it would not.
    pub fn mismatch(&self, served: &Self) -> Option<String> {
        self.functions.values().find_map(|function| self.mismatch_in(function, served))
    }

    pub fn mismatch_in(&self, function: &Function, served: &Self) -> Option<String> {
        if let (Some(used), Some(offered)) = (&self.version, &served.version)
            && !compatible(used, offered)
        {
            return Some(format!("it is used at version {used} but served at version {offered}"));
        }
        if self.kind != served.kind {
            return Some(format!("it is used as {} but served as {}", self.kind, served.kind));
        }
        let name = &function.name;
        match served.functions.get(name) {
            None => Some(match self.version.as_ref().zip(served.version.as_ref()) {
                Some((used, offered)) if used != offered => {
                    format!("`{name}` is used at version {used} but not served at version {offered}")
                }
                _ => format!("`{name}` is used but not served"),
            }),
            Some(offered) if offered.shape != function.shape => {
                let (used, offered) = shape::difference(&function.shape, &offered.shape);
                Some(format!("`{name}` is used as `…{used}…` but served as `…{offered}…`"))
            }
            Some(_) => None,
        }
    }
}

/// Versions on one track, by Cargo's rule. Whether each function exists is checked apart.
pub fn compatible(a: &Version, b: &Version) -> bool {
    match (a.major, a.minor) {
        _ if !a.pre.is_empty() || !b.pre.is_empty() => a == b,
        (0, 0) => a == b,
        (0, minor) => b.major == 0 && b.minor == minor,
        (major, _) => b.major == major,
    }
}

pub fn disposer_of(resource: &str) -> String {
    format!("[static]{resource}.dispose")
}

impl Function {
    pub fn read(name: &str, ty: &ComponentFunc, kind: Kind, shapes: &Shapes) -> Result<Self, String> {
        if !ty.async_() {
            return Err("it must be an `async func`, or two plugins calling each other would deadlock".into());
        }
        let params = ty.params().map(|(_, ty)| shapes.of(&ty)).collect::<Result<Vec<_>, _>>()?;
        let mut function = Self {
            name: name.to_owned(),
            shape: format!("({})", params.join(", ")),
            unanswered: Unanswered::Unavailable,
        };
        let result = ty.results().next();
        if let Some(resource) = function.disposed_resource() {
            let takes_it =
                |param: &String| param.starts_with("own<") && param.ends_with(&format!("#{resource}>"));
            return match (&params[..], result) {
                ([this], None) if takes_it(this) => Ok(function),
                _ => Err(format!("it must be `dispose: static async func(this: {resource})`")),
            };
        }
        let Some(Type::Result(result)) = result else { return Err(NEEDS_ERROR.into()) };
        if !result.err().is_some_and(|error| has_kernel_cases(&error)) {
            return Err(NEEDS_ERROR.into());
        }
        function.shape.extend([" -> ", &shapes.of(&Type::Result(result.clone()))?]);
        function.unanswered = match result.ok() {
            None => Unanswered::Unit,
            Some(ok) if kind == Kind::Waterfall && echoes(params.last(), &shapes.of(&ok)?) => {
                Unanswered::LastArgument
            }
            Some(Type::Option(_)) => Unanswered::None,
            Some(_) => Unanswered::Unavailable,
        };
        match (kind, function.unanswered) {
            (Kind::Callback, _) if params.first() != Some(&format!("borrow<{}>", shape::PLUGIN)) => {
                Err("a callback's first parameter must be a `borrow<plugin>`".into())
            }
            (Kind::Emit | Kind::Parallel, Unanswered::None | Unanswered::Unavailable) => {
                Err(format!("{kind} returns `result<_, error>`"))
            }
            (Kind::Serial, Unanswered::Unavailable) => {
                Err(format!("{kind} returns `result<_, error>` or `result<option<T>, error>`"))
            }
            _ => Ok(function),
        }
    }

    pub fn is_method(&self) -> bool {
        self.name.starts_with("[method]")
    }

    /// The resource, if this is its `dispose`.
    pub fn disposed_resource(&self) -> Option<&str> {
        self.name.strip_prefix("[static]")?.strip_suffix(".dispose")
    }
}

const NEEDS_ERROR: &str = "it must return a `result` whose error is `tenon:kernel/types.error`, or \
                           another variant with `denied(string)`, `unavailable(string)` and `cancelled`";

fn has_kernel_cases(error: &Type) -> bool {
    let Type::Variant(variant) = error else { return false };
    [("denied", Some(Type::String)), ("unavailable", Some(Type::String)), ("cancelled", None)]
        .iter()
        .all(|(name, ty)| variant.cases().any(|case| case.name == *name && case.ty == *ty))
}

fn echoes(last_param: Option<&String>, ok: &str) -> bool {
    last_param.is_some_and(|last| last == ok) && !ok.contains("own<")
}
