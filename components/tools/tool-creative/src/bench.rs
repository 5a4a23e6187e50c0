//! The plugins that each agent has mounted, and their record in its log.

use std::collections::BTreeMap;
use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tenon_sdk::plugins::Child;
use tenon_sdk::serde_json::{Map, Value, json};
use tenon_sdk::types::Item;
use tenon_sdk::workshop::{self, Draft};
use tenon_sdk::{Error, PerAgent, Result, Scope, compiler, session_writer};

/// All of an agent's recipes, logged after each change.
pub const ROSTER: &str = "plugin/roster";
pub const LOOP: &str = "tenon:agent/agent-loop";

const MAX_PLUGINS: usize = 32;
/// A loop is inside a call for a whole turn, and must not be cut off in the middle of a step.
const LOOP_DRAIN_MS: u32 = 3_600_000;
const DRAIN_MS: u32 = 1_000;

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    TypeScript,
    JavaScript,
    Rust,
}

#[derive(Clone, Deserialize, Serialize, JsonSchema)]
pub struct Recipe {
    /// Lower-case letters, digits and `-`.
    pub name: String,
    pub language: Language,
    /// One whole file.
    pub source: String,
    /// Powers beyond adding tools and prompt sections. The user must agree to them.
    #[serde(default)]
    pub grants: Map<String, Value>,
}

impl Recipe {
    /// The services and callbacks beyond the default ones.
    pub fn provides(&self) -> impl Iterator<Item = &str> {
        let names = self.grants.get("provide").and_then(Value::as_array).into_iter().flatten();
        names
            .filter_map(Value::as_str)
            .filter(|name| !["tenon:agent/tool", "tenon:agent/command"].contains(name))
    }

    pub fn is_loop(&self) -> bool {
        self.provides().any(|name| name == LOOP)
    }

    /// `files` stands for the services that tools use, which are a script's only way to files.
    fn row_grants(&self) -> Value {
        let mut grants = self.grants.clone();
        let services: &[&str] = match grants.get("files").and_then(Value::as_str) {
            Some("read") => &["tenon:agent/fs"],
            Some("write") => &["tenon:agent/fs", "tenon:agent/fs-writer"],
            _ => return grants.into(),
        };
        grants.remove("files");
        if let Value::Array(imports) = grants.entry("import").or_insert(json!([])) {
            imports.extend(services.iter().map(|name| json!(name)));
        }
        grants.into()
    }
}

pub struct Mounted {
    pub recipe: Recipe,
    pub draft: Draft,
    pub child: Child,
}

#[derive(Clone, Default)]
struct Bench {
    mounted: BTreeMap<String, Rc<Mounted>>,
    /// From before a resume, and not mounted again.
    dormant: BTreeMap<String, Recipe>,
}

static BENCHES: PerAgent<Bench> = PerAgent::new();

pub fn exists(scope: &Scope) -> bool {
    BENCHES.get(scope).is_some()
}

pub fn open(scope: &Scope, dormant: &[Recipe]) {
    let dormant = dormant.iter().map(|recipe| (recipe.name.clone(), recipe.clone())).collect();
    BENCHES.insert(scope, Bench { dormant, ..Bench::default() });
}

pub fn all(scope: &Scope) -> Vec<Rc<Mounted>> {
    BENCHES.with(scope, |bench| bench.mounted.values().cloned().collect())
}

/// Those of the mounted plugins and of the dormant.
pub fn recipes(scope: &Scope) -> Vec<Recipe> {
    BENCHES.with(scope, |bench| {
        bench.mounted.values().map(|mounted| &mounted.recipe).chain(bench.dormant.values()).cloned().collect()
    })
}

pub fn find(scope: &Scope, name: &str) -> Result<Rc<Mounted>> {
    BENCHES.with(scope, |Bench { mounted, .. }| {
        mounted.get(name).cloned().ok_or_else(|| {
            let names: Vec<_> = mounted.keys().map(String::as_str).collect();
            let known = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
            Error::failed("NOT_MOUNTED", format!("you have not mounted `{name}`. Your plugins: {known}"))
        })
    })
}

pub fn clear(scope: &Scope) {
    BENCHES.remove(scope);
}

/// A namesake runs on until this one is active. `from_log` asks the person even for default grants.
pub async fn mount(scope: &Scope, recipe: Recipe, from_log: bool) -> Result<()> {
    if recipes(scope).iter().filter(|other| other.name != recipe.name).count() >= MAX_PLUGINS {
        return Err(Error::Denied(format!(
            "you have {MAX_PLUGINS} plugins, which is the limit; unmount one"
        )));
    }
    let Recipe { name, language, source, .. } = recipe.clone();
    let language = match language {
        Language::TypeScript => compiler::Language::Typescript,
        Language::JavaScript => compiler::Language::Javascript,
        Language::Rust => compiler::Language::Rust,
    };
    let draft =
        workshop::build(scope, name.clone(), language, source, recipe.row_grants().to_string()).await?;
    if from_log || draft.needs_consent() {
        draft.propose(scope).await?;
    }

    // Logged first: its code runs at activation, and may do all that it was granted.
    let mut record = json!(recipe);
    record["sha256"] = draft.digest().into();
    log(scope, "plugin/mount", record).await?;
    let drain_ms = if recipe.is_loop() { LOOP_DRAIN_MS } else { DRAIN_MS };
    let budget = json!({ "memory-mb": 128, "cpu-ms": 2_000, "handles": 2_000, "drain-ms": drain_ms });
    let child = draft.mount(scope, budget.to_string()).await?;
    put(scope, &name, Some(Mounted { recipe, draft, child })).await;
    Ok(())
}

pub async fn unmount(scope: &Scope, name: &str) {
    put(scope, name, None).await
}

async fn put(scope: &Scope, name: &str, successor: Option<Mounted>) {
    let former = BENCHES.with(scope, |bench| {
        bench.dormant.remove(name);
        match successor {
            Some(mounted) => bench.mounted.insert(name.to_owned(), Rc::new(mounted)),
            None => bench.mounted.remove(name),
        }
    });
    // A loop may be the very one that awaits this call, so it is only dropped.
    if let Some(former) = former.filter(|former| !former.recipe.is_loop()) {
        former.child.unmount().await;
    }
    log_roster(scope).await;
}

/// An installed plugin comes back by itself. The change has been made, so a failure here does not undo it.
pub async fn log_roster(scope: &Scope) {
    let mut plugins = recipes(scope);
    plugins.retain(|recipe| !find(scope, &recipe.name).is_ok_and(|mounted| mounted.draft.is_installed()));
    if let Err(error) = log(scope, ROSTER, json!({ "plugins": plugins })).await {
        tenon_sdk::warn!("a resume may not offer this session's plugins as they are now: {error}");
    }
}

pub async fn log(scope: &Scope, kind: &str, data: Value) -> Result<()> {
    session_writer::append(scope, vec![Item::event(kind, data)], true).await
}
