//! JSON Schemas for models, which pay for every token of them on every request.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

/// The schema of `T` as JSON text, without titles, formats or nullable unions.
pub fn schema_of<T: JsonSchema>() -> String {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.meta_schema = None;
        settings.inline_subschemas = true;
    });
    let generator = settings.with_transform(RecursiveTransform(compact)).into_generator();
    let mut schema = generator.into_root_schema_for::<T>();
    // The tool's description says what the type's comment would, and providers insist on `properties`.
    schema.remove("description");
    schema.ensure_object().entry("properties").or_insert_with(|| json!({}));
    schema.to_value().to_string()
}

fn compact(schema: &mut Schema) {
    let Some(keywords) = schema.as_object_mut() else { return };
    if let Some(Value::Array(choices)) = keywords.get("anyOf")
        && let [Value::Object(only), null] = choices.as_slice()
        && null["type"] == "null"
    {
        keywords.extend(only.clone());
        keywords.shift_remove("anyOf");
    }
    keywords.retain(|keyword, value| match (keyword.as_str(), &mut *value) {
        ("title" | "format", _) | ("default", Value::Null) => false,
        ("type", Value::Array(types)) => {
            types.retain(|name| name != "null");
            if let [only] = types.as_mut_slice() {
                *value = only.take();
            }
            true
        }
        ("enum", Value::Array(choices)) => {
            choices.retain(|choice| !choice.is_null());
            true
        }
        // Line breaks in a doc comment are the source's, not the sentence's.
        ("description", Value::String(text)) => {
            *text = text.replace('\n', " ");
            true
        }
        _ => true,
    });
}
