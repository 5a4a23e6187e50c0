//! The names under which a script reaches `tenon:agent`.

pub const PACKAGE: &str = "tenon:agent/";

pub struct Interface {
    /// Such as `pre-step`.
    pub name: &'static str,
    /// Its name in `ctx`.
    pub property: &'static str,
    pub is_event: bool,
    pub functions: &'static [&'static str],
}

include!(concat!(env!("OUT_DIR"), "/names.rs"));

/// What the engine's `js/` folder adds to `ctx`: the member, then what it imports and provides.
pub const SHORTCUTS: [(&str, &str, &str, Option<&str>); 5] = [
    ("tools", "register", "tool-registry", Some("tool")),
    ("tools", "call", "tools", None),
    ("prompt", "section", "prompt-registry", None),
    ("fs", "readText", "fs", None),
    ("fs", "writeText", "fs-writer", None),
];

/// Takes the WIT's names, and dsh's: `tools/pre-execute` is `pre-execute`, and `llm/stream` is `llm-stream`.
pub fn find(spelling: &str) -> Option<&'static Interface> {
    let named = |name: &str| INTERFACES.iter().find(|interface| interface.name == name);
    named(&spelling.replace('/', "-")).or_else(|| named(spelling.split_once('/')?.1))
}

/// A name from another package is left as it is.
pub fn qualified(name: &str) -> String {
    if name.contains(':') { name.to_owned() } else { format!("{PACKAGE}{name}") }
}
