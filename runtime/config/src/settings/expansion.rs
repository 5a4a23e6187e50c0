//! `${NAME}`, `${NAME:-default}` and `${env:NAME}` in JSON text. A value is escaped and never read
//! again, so it cannot leave its string.

use std::collections::BTreeSet;

use crate::variables::Environment;

#[derive(Default)]
pub struct Expanded {
    pub text: String,
    pub named: BTreeSet<String>,
    /// These have neither a value nor a default, and were left as written.
    pub unset: BTreeSet<String>,
}

/// `json` must be valid, so that each `${` is inside a string.
pub fn expand(mut json: &str, environment: Environment) -> Expanded {
    let mut expanded = Expanded::default();
    while let Some((before, after)) = json.split_once("${") {
        expanded.text.push_str(before);
        let value = reference(after).and_then(|(name, default, rest)| {
            expanded.named.insert(name.to_owned());
            let set = environment(name).filter(|value| default.is_none() || !value.is_empty());
            let value = set.map(|value| escape(&value)).or(default.map(String::from));
            expanded.unset.extend(value.is_none().then(|| name.to_owned()));
            Some((value?, rest))
        });
        let (value, rest) = value.unwrap_or(("${".to_owned(), after));
        expanded.text.push_str(&value);
        json = rest;
    }
    expanded.text.push_str(json);
    expanded
}

/// The name, the default and what follows the closing brace.
fn reference(text: &str) -> Option<(&str, Option<&str>, &str)> {
    let end = text.find(['}', '"', '$'])?;
    let (inside, rest) = (&text[..end], text[end..].strip_prefix('}')?);
    let (name, default) = inside.split_once(":-").map_or((inside, None), |(name, it)| (name, Some(it)));
    let name = name.strip_prefix("env:").unwrap_or(name);
    let is_name = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_name.then_some((name, default, rest))
}

fn escape(value: &str) -> String {
    let quoted = serde_json::Value::from(value).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    proptest::proptest! {
        #[test]
        fn a_value_stays_inside_its_string(
            around in r#"(\$\{|\}|:-|["\\a ]){0,8}"#,
            value in r#"(\$\{V\}|["\\\n},é]){1,8}"#,
        ) {
            let text = json!([around, "<${V}>", around]).to_string();
            let expanded = super::expand(&text, &|name| (name == "V").then(|| value.clone())).text;
            let expanded: Vec<Value> = serde_json::from_str(&expanded).unwrap();
            proptest::prop_assert_eq!((expanded.len(), &expanded[1]), (3, &json!(format!("<{value}>"))));
        }
    }
}
