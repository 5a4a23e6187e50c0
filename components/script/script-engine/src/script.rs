//! The script, as the compiler attached it, and those that it evaluates.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::sync::LazyLock;

use boa_engine::{JsObject, Module, Source};
use serde::Deserialize;
use tenon_sdk::{Error, Result, plugins, serde_json};

use crate::call::settle;
use crate::realm::enter;

#[derive(Deserialize)]
pub struct Script {
    file: String,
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

thread_local! {
    static EVALUATED: RefCell<Vec<Rc<Script>>> = RefCell::default();
}

/// Runs the text that `compiler.translate` gave, and returns its exports.
pub async fn evaluate_another(translated: String) -> Result<JsObject> {
    let script: Rc<Script> = serde_json::from_str::<Script>(&translated)
        .map_err(|cause| Error::failed("SCRIPT_ERROR", format!("this is no translated script: {cause}")))?
        .into();
    EVALUATED.with_borrow_mut(|all| all.push(script.clone()));
    script.evaluate().await
}

/// The place in its source of a place in the code of the script called `file`.
pub fn original(file: &str, line: u32, column: u32) -> Option<(u32, u32)> {
    EVALUATED.with_borrow(|others| {
        let mut scripts = std::iter::once(get()).chain(others.iter().rev().map(Rc::as_ref));
        scripts.find(|script| script.file == file)?.original(line, column)
    })
}

impl Script {
    /// Runs the module's body, and returns its exports.
    pub async fn evaluate(&self) -> Result<JsObject> {
        let mut module = None;
        settle(|cx| {
            let source = Source::from_bytes(&self.code).with_path(Path::new(&self.file));
            Ok(module.insert(Module::parse(source, None, cx)?).load_link_evaluate(cx).into())
        })
        .await?;
        Ok(enter(|cx| module.expect("it was evaluated").namespace(cx)))
    }

    /// Lines and columns count from 1.
    fn original(&self, line: u32, column: u32) -> Option<(u32, u32)> {
        let numbers: Vec<u32> = self.map.split_ascii_whitespace().flat_map(str::parse).collect();
        let (mappings, _) = numbers.as_chunks::<4>();
        let mapping = mappings.iter().take_while(|it| (it[0] + 1, it[1] + 1) <= (line, column)).last()?;
        Some((mapping[2] + 1, mapping[3] + 1))
    }
}
