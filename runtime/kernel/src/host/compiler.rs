//! Source code in, component out.

use std::sync::Arc;

use tenon_os::{Error, Result};
use tenon_toolchain::rust::Confined;
use tenon_toolchain::script;
use wasmtime::component::{Accessor, Resource};

use super::bindings::tenon::host::compiler::{self as wit, Diagnostic, Language};
use super::{Answer, Blob, Calling, Host, answer, blocking};
use crate::fiber::{Fiber, Guest};
use crate::scope::Scope;
use crate::shared::Core;

type Compiled = std::result::Result<Blob, Vec<script::Diagnostic>>;

fn require_mount(fiber: &Fiber) -> Result<()> {
    fiber.require(fiber.row.grants.mount, "compile plugins", "mount: true")
}

pub async fn compile(
    core: Arc<Core>,
    payer: Arc<Fiber>,
    language: Language,
    name: String,
    source: String,
) -> Result<Compiled> {
    let extension = match language {
        Language::Typescript => "ts",
        Language::Javascript => "js",
        Language::Rust => return compile_rust(&core, &payer, &name, &source).await,
    };
    blocking(move || {
        let compiler = core.loader.script_compiler().map_err(Error::Unavailable)?;
        match compiler.compile(&name, &format!("{name}.{extension}"), &source) {
            Ok(script::Packed { engine, sections }) => {
                let blob = Blob::from_static(engine);
                blob.append(&payer, sections).map(|()| Ok(blob))
            }
            Err(diagnostics) => Ok(Err(diagnostics)),
        }
    })
    .await
}

async fn compile_rust(core: &Core, payer: &Fiber, name: &str, source: &str) -> Result<Compiled> {
    let (cache, landlock_only) = (core.home.join("cache"), core.ceiling.landlock_only);
    let compiled = async {
        // A warning shows by default, and a first build is long enough to be taken for a hang.
        let rustc = blocking(move || Confined::prepare(&cache, &|news| tracing::warn!("{news}"))).await?;
        rustc.compile(name, source, landlock_only).await
    };
    match compiled.await.map_err(|error| Error::Unavailable(format!("{error:#}")))? {
        Ok(wasm) => {
            let blob = Blob::default();
            blob.append(payer, wasm).map(|()| Ok(blob))
        }
        Err(diagnostics) => Ok(Err(diagnostics)),
    }
}

impl From<script::Diagnostic> for Diagnostic {
    fn from(script::Diagnostic { file, line, column, message }: script::Diagnostic) -> Self {
        Self { file, line, column, message }
    }
}

impl wit::Host for Guest {}

impl<T> wit::HostWithStore<T> for Host {
    async fn compile(
        store: &Accessor<T, Self>,
        scope: Resource<Scope>,
        language: Language,
        name: String,
        source: String,
    ) -> Answer<std::result::Result<Resource<Blob>, Vec<Diagnostic>>> {
        let (core, fiber, scope) = (store.core(), store.fiber(), store.held(&scope)?);
        let compiled = scope.run(async {
            require_mount(&fiber)?;
            compile(core, fiber, language, name, source).await
        });
        match compiled.await {
            Ok(Ok(blob)) => Ok(store.hand_over(Ok(blob))?.map(Ok)),
            Ok(Err(diagnostics)) => answer(Ok(Err(diagnostics.into_iter().map(Into::into).collect()))),
            Err(error) => answer(Err(error)),
        }
    }

    async fn translate(
        store: &Accessor<T, Self>,
        name: String,
        source: String,
    ) -> Answer<std::result::Result<String, Vec<Diagnostic>>> {
        let (core, fiber) = (store.core(), store.fiber());
        let translated = blocking(move || {
            require_mount(&fiber)?;
            let compiler = core.loader.script_compiler().map_err(Error::Unavailable)?;
            let translated = compiler.translate(&name, &format!("{name}.ts"), &source);
            Ok(translated.map_err(|all| all.into_iter().map(Into::into).collect()))
        });
        answer(translated.await)
    }

    async fn strip_types(
        store: &Accessor<T, Self>,
        file: String,
        source: String,
    ) -> Answer<std::result::Result<String, Vec<Diagnostic>>> {
        let (core, fiber) = (store.core(), store.fiber());
        let stripped = blocking(move || {
            if !fiber.row.grants.serve {
                require_mount(&fiber)?;
            }
            let compiler = core.loader.script_compiler().map_err(Error::Unavailable)?;
            Ok(compiler.strip_types(&file, &source).map_err(|all| all.into_iter().map(Into::into).collect()))
        });
        answer(stripped.await)
    }

    async fn script_declarations(store: &Accessor<T, Self>) -> Answer<String> {
        let (core, fiber) = (store.core(), store.fiber());
        let declarations = blocking(move || {
            require_mount(&fiber)?;
            let compiler = core.loader.script_compiler().map_err(Error::Unavailable)?;
            compiler.declarations().map_err(|error| Error::Unavailable(format!("{error:#}")))
        });
        answer(declarations.await)
    }
}
