//! The tools as a TypeScript declaration. Models read it, so it is short rather than exhaustive: the
//! pipeline still checks each call against the whole schema.

use std::fmt::Write;

use tenon_sdk::State;
use tenon_sdk::serde_json::{self, Value};
use tenon_sdk::types::ToolSchema;

/// Also ends a schema that refers to itself.
const MAX_DEPTH: usize = 8;
/// For one tool. References can make a small schema unfold without bound.
const MAX_BYTES: usize = 16 << 10;

static LAST: State<Option<(Vec<ToolSchema>, String)>> = State::new(None);

pub fn of(tools: Vec<ToolSchema>) -> String {
    LAST.with(|last| {
        last.take_if(|(known, _)| *known != tools);
        let (_, api) = last.get_or_insert_with(|| {
            let functions: String = tools.iter().map(function).collect();
            (tools, format!("declare const tools: {{\n{functions}}};"))
        });
        api.clone()
    })
}

fn function(tool: &ToolSchema) -> String {
    let root = serde_json::from_str(&tool.parameters).unwrap_or_default();
    let mut writer = Writer { root: &root, text: String::new() };
    writer.comment(&tool.description);
    writer.text.push_str(if writer.text.ends_with("*/") { "\n" } else { "" });
    writer.key(&tool.name);
    writer.text.push_str("(args: ");
    writer.schema(&root, 0);
    writer.text + "): Promise<string>;\n"
}

struct Writer<'a> {
    root: &'a Value,
    text: String,
}

impl Writer<'_> {
    fn schema(&mut self, schema: &Value, depth: usize) {
        if depth > MAX_DEPTH || self.text.len() > MAX_BYTES {
            return self.text.push_str("any");
        }
        let (root, depth) = (self.root, depth + 1);
        if let Some(pointer) = schema["$ref"].as_str() {
            let target = pointer.strip_prefix('#').and_then(|pointer| root.pointer(pointer));
            self.schema(target.unwrap_or(&Value::Null), depth);
        } else if let Some(only) = schema.get("const") {
            self.literal(only);
        } else if let Some(values) = schema["enum"].as_array() {
            self.joined(values, " | ", Self::literal);
        } else if let Some(choices) = schema["anyOf"]
            .as_array()
            .or(schema["oneOf"].as_array())
            .filter(|_| schema["properties"].is_null())
        {
            self.joined(choices, " | ", |writer, choice| writer.schema(choice, depth));
        } else if let Some(parts) = schema["allOf"].as_array().filter(|_| schema["properties"].is_null()) {
            self.joined(parts, " & ", |writer, part| writer.schema(part, depth));
        } else {
            let types =
                schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), |types| types);
            self.joined(types, " | ", |writer, ty| writer.typed(schema, ty, depth));
        }
    }

    fn typed(&mut self, schema: &Value, ty: &Value, depth: usize) {
        match ty.as_str() {
            Some(name @ ("string" | "number" | "boolean" | "null")) => self.text.push_str(name),
            Some("integer") => self.text.push_str("number"),
            Some("array") => self.generic("Array<", &schema["items"], depth),
            _ if schema["properties"].is_object() => self.object(schema, depth),
            Some("object") => self.generic("Record<string, ", &schema["additionalProperties"], depth),
            _ => self.text.push_str("any"),
        }
    }

    fn generic(&mut self, opening: &str, argument: &Value, depth: usize) {
        self.text.push_str(opening);
        self.schema(argument, depth);
        self.text.push('>');
    }

    fn object(&mut self, schema: &Value, depth: usize) {
        let is_required =
            |name: &str| schema["required"].as_array().is_some_and(|all| all.iter().any(|it| it == name));
        self.text.push('{');
        self.joined(
            schema["properties"].as_object().into_iter().flatten(),
            "; ",
            |writer, (name, property)| {
                writer.comment(property["description"].as_str().unwrap_or_default());
                writer.key(name);
                writer.text.push_str(if is_required(name) { ": " } else { "?: " });
                writer.schema(property, depth);
            },
        );
        self.text.push('}');
    }

    fn joined<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        separator: &str,
        write: impl Fn(&mut Self, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            self.text.push_str(if index == 0 { "" } else { separator });
            write(self, item);
        }
    }

    fn literal(&mut self, value: &Value) {
        let _ = write!(self.text, "{value}");
    }

    fn key(&mut self, name: &str) {
        let is_plain = name.starts_with(|first: char| !first.is_ascii_digit())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if is_plain { self.text.push_str(name) } else { self.literal(&name.into()) }
    }

    fn comment(&mut self, text: &str) {
        // A glob such as `**/*.rs` would end the comment, and a line comment lets it stand as written.
        match text.trim() {
            "" => {}
            text if text.contains("*/") => self.text.extend(["// ", &text.replace('\n', "\n// "), "\n"]),
            text => self.text.extend(["/** ", text, " */"]),
        }
    }
}
