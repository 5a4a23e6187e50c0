//! Plain components, which know nothing of Tenon: they import WASI and export ordinary functions.
//! Each call gets a new instance in a store of its own, so it holds no more than that call's scope.

mod exports;
mod files;
mod http;
mod json;
mod wasi;

use std::sync::Arc;

use serde_json::Value;
use tenon_os::{Error, Result};
use tokio::sync::Semaphore;
use wasmparser::{Parser, Payload};
use wasmtime::Store;
use wasmtime::component::{Component, InstancePre, Val};
use wasmtime::error::Context;

pub use exports::{Export, Exports};

use self::wasi::Wasi;
use crate::fiber::{Fiber, Meter};
use crate::plugin::MANIFEST_SECTION;
use crate::scope::Scope;
use crate::shared::Core;

/// Each instance has the row's whole memory budget. Further calls wait.
const MAX_INSTANCES: usize = 4;

pub struct Plain {
    pub exports: Exports,
    pub linked: InstancePre<Wasi>,
    instances: Semaphore,
}

pub struct Outcome {
    /// What the function returned, with an outermost `result` taken off.
    pub value: std::result::Result<Value, Value>,
    /// What it tried and was refused. WASI's error codes cannot say which grant is missing.
    pub denials: Vec<String>,
}

/// Whether it is a sound component with no manifest, and no import or export of Tenon's.
pub fn is_plain(wasm: &[u8]) -> bool {
    let is_foreign = |name: &str| !name.starts_with("tenon:");
    Parser::is_component(wasm)
        && Parser::new(0).parse_all(wasm).all(|payload| match payload {
            Ok(Payload::CustomSection(section)) => section.name() != MANIFEST_SECTION,
            Ok(Payload::ComponentImportSection(all)) => {
                all.into_iter().flatten().all(|it| is_foreign(it.name.name))
            }
            Ok(Payload::ComponentExportSection(all)) => {
                all.into_iter().flatten().all(|it| is_foreign(it.name.name))
            }
            other => other.is_ok(),
        })
}

impl Plain {
    pub fn new(component: &Component, wasm: &[u8]) -> std::result::Result<Self, String> {
        let linked = wasi::linker(component.engine()).and_then(|linker| linker.instantiate_pre(component));
        let linked = linked.map_err(|error| {
            format!("{error:#}; a component with no Tenon manifest can import only WASI 0.2, with wasi:http")
        })?;
        let exports = Exports::of(component, wasm);
        if exports.callable.is_empty() {
            let skipped: String = exports.skipped.iter().map(|why| format!("; {why}")).collect();
            return Err(format!(
                "it is no Tenon plugin, and exports no function that can be called{skipped}"
            ));
        }
        Ok(Self { exports, linked, instances: Semaphore::new(MAX_INSTANCES) })
    }

    /// Runs under the grants and budget of `fiber`, and the ceiling of `scope`.
    pub async fn call(
        &self,
        (core, fiber, scope): (&Arc<Core>, &Arc<Fiber>, &Scope),
        export: &Export,
        arguments: &str,
    ) -> Result<Outcome> {
        let invalid = |why: String| Error::failed("INVALID_ARGS", why);
        let arguments = serde_json::from_str(arguments).map_err(|error| invalid(error.to_string()))?;
        let arguments = json::to_fields(export.parameters(), &arguments).map_err(invalid)?;
        let arguments: Vec<_> = arguments.into_iter().map(|(_, value)| value).collect();

        let _turn = self.instances.acquire().await;
        let meter = Arc::<Meter>::default();
        let mut store = Wasi::store(core, fiber, scope, &meter)?;
        let returned = core.clock.run(&meter, self.invoke(&mut store, export, &arguments)).await;
        let payload = |value: Option<Box<Val>>| value.map_or(Value::Null, |value| json::from_val(*value));
        let value = match returned {
            Ok(Some(Val::Result(result))) => result.map(payload).map_err(payload),
            Ok(value) => Ok(value.map_or(Value::Null, json::from_val)),
            Err(trap) => {
                Err(format!("plugin `{}` failed: {}", fiber.row.id, store.data().printed.explain(&trap))
                    .into())
            }
        };
        Ok(Outcome { denials: store.data().denials(value.as_ref().err()), value })
    }

    async fn invoke(
        &self,
        store: &mut Store<Wasi>,
        export: &Export,
        arguments: &[Val],
    ) -> wasmtime::Result<Option<Val>> {
        let instance = self.linked.instantiate_async(&mut *store).await?;
        let function = instance.get_func(&mut *store, export.index).context("an export is missing")?;
        let mut results = vec![Val::Bool(false); export.ty.results().len()];
        function.call_async(store, arguments, &mut results).await?;
        Ok(results.pop())
    }
}
