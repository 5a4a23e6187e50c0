//! Checks a call's arguments against the tool's schema, and tells the model how to mend them.

use std::cell::OnceCell;

use boon::{Compiler, ErrorKind, SchemaIndex, Schemas, ValidationError};
use tenon_common::schemas::is_costly;
use tenon_sdk::serde_json::{self, Map, Value};
use tenon_sdk::types::ToolCall;
use tenon_sdk::{Error, Result};

const MAX_PROBLEMS: usize = 5;
/// A problem may quote the argument, which may be a whole file.
const MAX_PROBLEM_BYTES: usize = 300;

const MAX_CHEAP_BYTES: usize = 4096;
/// Well within what can be read back from a log.
const MAX_DEPTH: usize = 64;

pub struct Parameters {
    schema: Value,
    /// A child plugin checks its own arguments if its schema is costly, so that only it can suffer.
    is_checked: bool,
    /// Compiled at the first call, to keep it out of the start.
    compiled: OnceCell<Result<(Schemas, SchemaIndex), String>>,
}

impl Parameters {
    pub fn new(schema: &str, of_child: bool) -> Result<Self, String> {
        let schema: Value =
            serde_json::from_str(schema).map_err(|error| format!("its schema is not JSON: {error}"))?;
        if schema["type"] != "object" {
            return Err(r#"its schema must have "type": "object""#.to_owned());
        }
        if depth(&schema) > MAX_DEPTH {
            return Err(format!("its schema is nested more than {MAX_DEPTH} deep"));
        }
        let compiled = OnceCell::new();
        if !of_child {
            return Ok(Self { schema, is_checked: true, compiled });
        }
        // A provider that refuses the schema would leave the model no step in which to mend it.
        let valid = compile(without_patterns(schema.clone()))
            .map_err(|why| format!("its schema is invalid: {why}"))?;
        let is_checked = !is_costly(&schema.to_string(), MAX_CHEAP_BYTES);
        Ok(Self { schema, is_checked, compiled: Ok(valid).into() })
    }

    /// Takes any object.
    pub fn unchecked() -> Self {
        Self { schema: Value::Null, is_checked: false, compiled: OnceCell::new() }
    }

    /// Returns the call with its arguments written out afresh, so that a repeated key cannot read one
    /// way to a guard and another way to the tool.
    pub fn admit(&self, call: ToolCall) -> Result<ToolCall> {
        let name = &call.name;
        let invalid = |problem: String| {
            let expected =
                if self.schema.is_null() { "those of its schema".into() } else { self.signature() };
            let message =
                format!("invalid arguments for `{name}`: {problem}. Call it again with {expected}.");
            Error::failed("INVALID_ARGS", message)
        };
        let mut arguments = parse(&call.arguments).map_err(invalid)?;
        arguments.retain(|name, value| !self.ignores(name, value));
        let arguments = Value::Object(arguments);
        if !self.is_checked {
            return Ok(ToolCall { arguments: arguments.to_string(), ..call });
        }

        let (schemas, index) = self.validator().map_err(|why| {
            Error::failed("INVALID_TOOL", format!("`{name}` cannot be used, as its schema is invalid: {why}"))
        })?;
        schemas.validate(&arguments, *index).map_err(|error| invalid(describe(&error)))?;
        Ok(ToolCall { arguments: arguments.to_string(), ..call })
    }

    pub fn validator(&self) -> Result<&(Schemas, SchemaIndex), &String> {
        self.compiled.get_or_init(|| compile(self.schema.clone())).as_ref()
    }

    /// Models add arguments that a tool does not have, and write `null` for those they leave out.
    fn ignores(&self, name: &str, value: &Value) -> bool {
        match self.schema["properties"].get(name) {
            Some(property) => {
                let cannot_be_null = property["type"].as_str().is_some_and(|only| only != "null");
                value.is_null() && cannot_be_null && !self.requires(name)
            }
            None => {
                self.schema["additionalProperties"] == false && self.schema["patternProperties"].is_null()
            }
        }
    }

    fn requires(&self, name: &str) -> bool {
        self.schema["required"].as_array().is_some_and(|names| names.iter().any(|required| required == name))
    }

    /// Such as `{file_path: string, limit?: integer}`.
    fn signature(&self) -> String {
        let properties = self.schema["properties"].as_object().into_iter().flatten();
        let fields = properties.map(|(name, property)| {
            let mark = if self.requires(name) { "" } else { "?" };
            format!("{name}{mark}: {}", property["type"].as_str().unwrap_or("see the schema"))
        });
        format!("{{{}}}", fields.collect::<Vec<_>>().join(", "))
    }
}

fn compile(schema: Value) -> Result<(Schemas, SchemaIndex), String> {
    const URL: &str = "tool:///parameters";
    let (mut schemas, mut compiler) = (Schemas::new(), Compiler::new());
    let index = compiler.add_resource(URL, schema).and_then(|()| compiler.compile(URL, &mut schemas));
    index.map(|index| (schemas, index)).map_err(|error| format!("{error:#}"))
}

fn depth(value: &Value) -> usize {
    let inner =
        value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(Map::values));
    1 + inner.map(depth).max().unwrap_or(0)
}

/// Compiling a pattern can take megabytes.
fn without_patterns(value: Value) -> Value {
    let is_pattern =
        |key: &str, value: &Value| key == "patternProperties" || (key == "pattern" && value.is_string());
    match value {
        Value::Array(items) => items.into_iter().map(without_patterns).collect(),
        Value::Object(fields) => (fields.into_iter().filter(|(key, value)| !is_pattern(key, value)))
            .map(|(key, value)| (key, without_patterns(value)))
            .collect(),
        other => other,
    }
}

fn parse(arguments: &str) -> Result<Map<String, Value>, String> {
    if arguments.trim().is_empty() {
        return Ok(Map::new());
    }
    match serde_json::from_str(arguments) {
        Ok(Value::Object(arguments)) => Ok(arguments),
        Ok(_) => Err("they must be a JSON object".to_owned()),
        Err(error) => Err(format!("they are not valid JSON ({error})")),
    }
}

fn describe(error: &ValidationError) -> String {
    let mut problems = Vec::new();
    collect_problems(error, &mut problems);
    let more = problems.len().saturating_sub(MAX_PROBLEMS);
    problems.truncate(MAX_PROBLEMS);
    if more > 0 {
        problems.push(format!("and {more} more"));
    }
    problems.join("; ")
}

fn collect_problems(error: &ValidationError, problems: &mut Vec<String>) {
    let pointer = error.instance_location.to_string();
    let path = pointer.trim_start_matches('/');
    match &error.kind {
        ErrorKind::AnyOf | ErrorKind::OneOf(None) => {
            let choices: Vec<_> = error.causes.iter().take(MAX_PROBLEMS).map(describe).collect();
            problems.push(choices.join(", or "));
        }
        _ if !error.causes.is_empty() => {
            error.causes.iter().for_each(|cause| collect_problems(cause, problems))
        }
        ErrorKind::Required { want } => {
            let separator = if path.is_empty() { "" } else { "/" };
            problems.extend(want.iter().map(|name| format!("`{path}{separator}{name}` is required")));
        }
        kind => {
            let mut problem = if path.is_empty() { kind.to_string() } else { format!("`{path}`: {kind}") };
            problem.truncate(problem.floor_char_boundary(MAX_PROBLEM_BYTES));
            problems.push(problem);
        }
    }
}
