//! The manifest, for the kernel, and the attachment, for the engine.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::json;

use crate::Section;
use crate::names::qualified;
use crate::translate::Script;

const LIFECYCLE: &str = "tenon:kernel/lifecycle";
const HTTP: &str = "tenon:host/http";

/// `export const manifest`, for what cannot be read off the code.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Declared {
    version: Option<String>,
    priority: Option<i32>,
    pub import: Vec<String>,
    pub optional: Vec<String>,
    http: Option<Vec<String>>,
    allow: BTreeMap<String, Vec<String>>,
}

pub fn sections(name: &str, file: &str, Script { code, map, uses }: Script) -> Vec<Section> {
    let Declared { version, priority, import, optional, http, allow } = uses.declared;
    let optional: Vec<_> = optional.iter().map(|name| qualified(name)).collect();
    let mut imports: BTreeSet<_> = uses.imports.iter().map(|name| qualified(name)).collect();
    imports.extend(import.iter().map(|name| qualified(name)).chain(optional.clone()));
    if uses.fetches > 0 || http.is_some() {
        imports.insert(HTTP.to_owned());
    }
    // With a URL that is only known as it runs, and no list, the row alone decides.
    let are_all_known = uses.fetches > 0 && uses.origins.len() == uses.fetches;
    let origins = (are_all_known || http.is_some())
        .then(|| uses.origins.into_iter().chain(http.unwrap_or_default()).collect::<BTreeSet<_>>());
    let exports = uses.exports.values().map(|name| qualified(name)).chain([LIFECYCLE.to_owned()]);

    let manifest = json!({
        "name": name,
        "version": version,
        "priority": priority,
        "exports": exports.collect::<BTreeSet<_>>(),
        "optional": optional,
        "asks": { "import": imports, "http": origins, "allow": allow },
    });
    let attachment =
        json!({ "file": file, "code": code, "map": map, "exports": uses.exports, "imports": imports });
    vec![
        Section { name: "tenon:manifest".into(), content: manifest.to_string() },
        Section { name: "tenon:attachment".into(), content: attachment.to_string() },
    ]
}
