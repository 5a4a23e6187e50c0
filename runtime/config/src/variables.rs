//! `${env:NAME}` and `${env:NAME:-default}`. Values are substituted after parsing and only once,
//! so a variable can never add a key, a row or another variable.

use std::cell::RefCell;
use std::collections::BTreeSet;

use crate::error::{Error, Result};
use crate::yaml::{Entry, Node, Value};

/// Looks up an environment variable.
pub type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

const OPENING: &str = "${env:";

impl Node {
    pub fn has_variables(&self) -> bool {
        match &self.value {
            Value::Scalar { text, .. } => text.contains(OPENING),
            Value::List(items) => items.iter().any(Self::has_variables),
            Value::Map(entries) => entries.iter().any(|entry| entry.node.has_variables()),
        }
    }

    /// Those of a value with a malformed variable stop there, as expanding it does.
    pub fn variable_names(&self) -> BTreeSet<String> {
        match &self.value {
            Value::Scalar { text, .. } => {
                let names = RefCell::new(BTreeSet::new());
                let _ = expand(text, &|name| {
                    names.borrow_mut().insert(name.to_owned());
                    Some(String::new())
                });
                names.into_inner()
            }
            Value::List(items) => items.iter().flat_map(Self::variable_names).collect(),
            Value::Map(entries) => entries.iter().flat_map(|entry| entry.node.variable_names()).collect(),
        }
    }

    pub fn expanded(&self, environment: Environment) -> Result<Self> {
        let value = match &self.value {
            Value::Scalar { text, plain } => Value::Scalar {
                text: expand(text, environment).map_err(|error| error.or_at(&self.at))?,
                plain: *plain,
            },
            Value::List(items) => {
                Value::List(items.iter().map(|item| item.expanded(environment)).collect::<Result<_>>()?)
            }
            Value::Map(entries) => {
                let expand = |Entry { key, at, node }: &Entry| {
                    Ok(Entry { key: key.clone(), at: at.clone(), node: node.expanded(environment)? })
                };
                Value::Map(entries.iter().map(expand).collect::<Result<_>>()?)
            }
        };
        Ok(Self { at: self.at.clone(), value })
    }
}

/// Text that expands to exactly `text`.
pub(crate) fn escape(text: &str) -> String {
    text.replace(OPENING, "$${env:")
}

fn expand(mut text: &str, environment: Environment) -> Result<String> {
    let mut expanded = String::new();
    while let Some((before, after)) = text.split_once(OPENING) {
        if let Some(before) = before.strip_suffix('$') {
            expanded.extend([before, OPENING]);
            text = after;
            continue;
        }
        let (reference, rest) = after.split_once('}').ok_or_else(malformed)?;
        expanded.extend([before, &look_up(reference, environment)?]);
        text = rest;
    }
    Ok(expanded + text)
}

pub(crate) fn is_variable_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn look_up(reference: &str, environment: Environment) -> Result<String> {
    let (name, default) = reference.split_once(":-").map_or((reference, None), |(n, d)| (n, Some(d)));
    if !is_variable_name(name) || reference.contains(OPENING) {
        return Err(malformed());
    }
    match (environment(name), default) {
        (Some(value), Some(default)) if value.is_empty() => Ok(default.to_owned()),
        (Some(value), _) => Ok(value),
        (None, Some(default)) => Ok(default.to_owned()),
        (None, None) => Err(Error::new(format_args!("the environment variable {name} is not set"))
            .fix(format_args!("set it, or give a default: ${{env:{name}:-value}}"))),
    }
}

fn malformed() -> Error {
    Error::new("a malformed variable")
        .fix("write ${env:NAME} or ${env:NAME:-default}, or $${env: for the text itself")
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn escaped_text_expands_to_itself(text in r"(\$|\$\{env:|\}|:-|[a-zé ]){0,12}") {
            proptest::prop_assert_eq!(expand(&escape(&text), &|_| None), Ok(text));
        }
    }
}
