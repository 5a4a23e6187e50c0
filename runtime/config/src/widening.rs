//! A row's `widen`: what a person gives the programs that it runs, beyond the scope that they run in.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use crate::error::Result;
use crate::variables::is_variable_name;
use crate::yaml::Node;

/// By the name of the program. `*` is for those that have no entry of their own.
pub type Widenings = BTreeMap<String, Widening>;

/// Paths may start with `~`, and relative ones start at the workspace.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Widening {
    pub network: bool,
    pub writable: Vec<PathBuf>,
    /// Hidden paths that it may read.
    pub readable: Vec<PathBuf>,
    /// Variables or stored keys that it gets, even if they are credentials.
    pub env: Vec<String>,
    pub unsandboxed: bool,
}

pub(crate) fn read(node: &Node) -> Result<Widenings> {
    let widenings: Widenings = node.read()?;
    for list in widenings.keys().filter_map(|program| node.get(program)?.get("env")) {
        for item in list.items("`[NAME]`")? {
            // It is not quoted, as it may be a key that was given by mistake.
            if !is_variable_name(item.text()?) {
                let fix = "list names alone, such as `env: [GITHUB_TOKEN]`";
                return Err(item.at.error("this is not the name of a variable").fix(fix));
            }
        }
    }
    Ok(widenings)
}

/// One sentence for each thing that is given, for a person who must decide on it.
pub(crate) fn describe(widenings: &Widenings) -> Vec<String> {
    let mut lines = Vec::new();
    for (name, Widening { network, writable, readable, env, unsandboxed }) in widenings {
        let who = if name == "*" { "its programs".to_owned() } else { format!("its program {name:?}") };
        lines.extend(unsandboxed.then(|| format!("Let {who} run with no sandbox, with all your rights.")));
        lines.extend(network.then(|| format!("Let {who} use the network.")));
        lines.extend(writable.iter().map(|path| format!("Let {who} write in {}.", path.display())));
        lines.extend(readable.iter().map(|path| format!("Let {who} read the hidden {}.", path.display())));
        lines.extend(env.iter().map(|variable| format!("Give {who} your {variable}, secret or not.")));
    }
    lines
}
