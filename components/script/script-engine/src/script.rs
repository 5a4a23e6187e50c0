//! The script, as the compiler attached it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use boa_engine::{Module, Source};
use serde::Deserialize;
use tenon_sdk::{Result, plugins, serde_json};

use crate::call::settle;
use crate::handle::Implemented;
use crate::realm::enter;

#[derive(Deserialize)]
pub struct Script {
    pub file: String,
    code: String,
    /// Fours of numbers, from 0: a line and column of `code`, then those of the source.
    map: String,
    /// The interfaces that are live, by how the script spells each.
    pub exports: BTreeMap<String, String>,
    /// The full names of those that its manifest asks for.
    pub imports: Vec<String>,
}

pub fn get() -> &'static Script {
    static SCRIPT: LazyLock<Script> = LazyLock::new(|| {
        let attached = plugins::attachment().expect("the engine has no script; use `tenon plugin build`");
        serde_json::from_str(&attached).expect("the script is damaged; build it again")
    });
    &SCRIPT
}

/// Runs the module's body, and returns its exports.
pub async fn evaluate() -> Result<Implemented> {
    let (script, mut module) = (get(), None);
    settle(|cx| {
        let source = Source::from_bytes(&script.code).with_path(Path::new(&script.file));
        Ok(module.insert(Module::parse(source, None, cx)?).load_link_evaluate(cx).into())
    })
    .await?;
    Ok(Implemented(enter(|cx| module.expect("it was evaluated").namespace(cx))))
}

impl Script {
    /// Lines and columns count from 1.
    pub fn original(&self, line: u32, column: u32) -> Option<(u32, u32)> {
        let numbers: Vec<u32> = self.map.split_ascii_whitespace().flat_map(str::parse).collect();
        let (mappings, _) = numbers.as_chunks::<4>();
        let mapping = mappings.iter().take_while(|it| (it[0] + 1, it[1] + 1) <= (line, column)).last()?;
        Some((mapping[2] + 1, mapping[3] + 1))
    }
}
