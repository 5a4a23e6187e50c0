//! What a component offers, needs and asks for, read from its type and manifest. None of it runs.

use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use tenon_config::{FileAccess, Grants, HttpGrant, Source};
use tenon_toolchain::script;
use wasmtime::component::Component;
use wasmtime::component::types::ComponentItem;

use crate::host;
use crate::plain::Export;
use crate::plugin::{Builtin, Interface, Kind, LIFECYCLE, Loader, Plugin, Unanswered, compatible};

/// Interfaces are named without a version. `name` and `version` are the author's own words.
#[derive(Clone, Debug, Serialize)]
pub struct Description {
    pub name: Option<String>,
    pub version: Option<String>,
    pub digest: String,
    /// The services and callbacks that it exports.
    pub provides: Vec<String>,
    pub listens: Vec<String>,
    /// The events among `listens` that it can only let pass or refuse.
    pub guards: Vec<String>,
    /// The services without which it does not start.
    pub needs: Vec<String>,
    /// The least that a row must grant for all of it to work.
    pub grants: Grants,
    /// It makes HTTP requests, but its manifest does not say where to, so `grants` cannot.
    pub unnamed_origins: bool,
    /// For a plain component. The fields above are then those of its adapter.
    pub plain: Option<PlainDescription>,
}

#[derive(Clone, Debug, Serialize)]
pub struct PlainDescription {
    pub functions: Vec<String>,
    /// Why each of its other functions cannot be called.
    pub skipped: Vec<String>,
    pub opens_files: bool,
}

/// Refuses what could never be mounted beside `builtins`. The compiled code is cached under
/// `home`, where a kernel will find it.
pub fn describe(
    wasm: &[u8],
    builtins: &'static [Builtin],
    adapter: Option<&str>,
    home: &Path,
) -> Result<Description, String> {
    let loader = loader(builtins, &home.join("cache"))?;
    let plugin = loader.load_or_wrap(wasm.to_vec(), adapter)?;
    let sources: Vec<_> = builtins.iter().map(|builtin| Source::Builtin(builtin.name.into())).collect();
    for builtin in
        loader.load_all(&sources.iter().map(|source| (source, None)).collect::<Vec<_>>()).iter().flatten()
    {
        check_fit(&plugin, builtin)?;
    }

    let exported = |wanted: fn(&Interface) -> bool| -> Vec<String> {
        let exports = plugin.exports.values().filter(|export| &*export.name != LIFECYCLE && wanted(export));
        exports.map(|export| export.name.to_string()).collect()
    };
    let (provides, listens) = (exported(|it| !it.kind.is_event()), exported(|it| it.kind.is_event()));
    let asks = &plugin.manifest.asks;
    // A listener passes a waterfall on under its `listen` grant.
    let passes_on = |it: &Interface| it.kind == Kind::Waterfall && plugin.exports.contains_key(&it.name);
    let imports = || plugin.imports.values().filter(|it| asks.covers(&it.name) && !passes_on(it));
    let needs = imports().filter(|it| it.kind == Kind::Service && !it.optional);

    let hosted = HostCalls::of(plugin.linked.component());
    let wasi = plugin.wrapped.as_ref().map(|plain| (&plain.exports, HostCalls::of(plain.linked.component())));
    let origins = asks.http.iter().flatten().filter(|_| hosted.any("tenon:host/http"));
    let origins = origins.map(|url| match url.as_str() {
        HttpGrant::PUBLIC => Ok(HttpGrant::Origin(url.clone())),
        url => tenon_os::http::origin_of(url).map(HttpGrant::Origin),
    });
    let files = match ["write", "remove"].iter().any(|it| hosted.calls("tenon:host/files", it)) {
        true => Some(FileAccess::Write),
        false => hosted.any("tenon:host/files").then_some(FileAccess::Read),
    };
    let mut grants = Grants {
        import: imports().map(|import| import.name.to_string()).collect(),
        provide: provides.clone(),
        listen: listens.clone(),
        files: files.min(asks.files.or(files)),
        process: hosted.any("tenon:host/process"),
        http: origins
            .collect::<Result<_, _>>()
            .map_err(|error| format!("its manifest is invalid: {error}"))?,
        console: hosted.any("tenon:host/console"),
        consent: hosted.any("tenon:host/consent"),
        scopes: hosted.calls("tenon:kernel/scopes", "open-preset"),
        inspect: hosted.calls("tenon:kernel/plugins", "statuses"),
        mount: hosted.calls("tenon:kernel/plugins", "mount"),
        allow: asks.allow.clone(),
        ..Grants::default()
    };
    asks.narrow(&mut grants);
    Ok(Description {
        name: plugin.manifest.name.clone(),
        version: plugin.manifest.version.clone(),
        digest: tenon_config::digest_of(wasm),
        guards: exported(is_guard),
        needs: needs.map(|import| import.name.to_string()).collect(),
        unnamed_origins: match &wasi {
            Some((_, calls)) => calls.any("wasi:http/outgoing-handler"),
            None => hosted.any("tenon:host/http") && asks.http.is_none() && asks.covers("tenon:host/http"),
        },
        plain: wasi.map(|(exports, calls)| PlainDescription {
            functions: exports.callable.iter().map(Export::signature).collect(),
            skipped: exports.skipped.clone(),
            opens_files: calls.calls("wasi:filesystem/types", "[method]descriptor.open-at"),
        }),
        provides,
        listens,
        grants,
    })
}

/// The compiler of TypeScript and JavaScript that is among `builtins`, for use without a kernel.
pub fn script_compiler(builtins: &'static [Builtin], cache: &Path) -> Result<Arc<script::Compiler>, String> {
    loader(builtins, cache)?.script_compiler()
}

fn loader(builtins: &'static [Builtin], cache: &Path) -> Result<Loader, String> {
    let linker = crate::kernel::engine().and_then(|engine| host::linker(&engine));
    let linker = linker.map_err(|error| format!("cannot start Wasmtime: {error:#}"))?;
    Ok(Loader::new(linker, builtins, cache.to_owned()))
}

fn is_guard(export: &Interface) -> bool {
    export.kind == Kind::Serial && export.functions.values().all(|it| it.unanswered == Unanswered::Unit)
}

fn check_fit(plugin: &Plugin, builtin: &Plugin) -> Result<(), String> {
    const FIX: &str = "build it against this Tenon's WIT, or use a matching Tenon";
    fn all(plugin: &Plugin) -> impl Iterator<Item = &Interface> {
        plugin.imports.values().chain(plugin.exports.values()).map(|it| &**it)
    }
    // By package, since an interface of another version may have no namesake in this one.
    for own in all(plugin) {
        let sibling = all(builtin).find(|other| other.name.split('/').next() == own.name.split('/').next());
        if let (Some(built), Some(here)) = (&own.version, sibling.and_then(|other| other.version.as_ref()))
            && !compatible(built, here)
        {
            let name = &own.name;
            return Err(format!(
                "it was built for `{name}` version {built}, and this Tenon has version {here}; {FIX}"
            ));
        }
    }
    for (user, server) in [(plugin, builtin), (builtin, plugin)] {
        for (name, import) in &user.imports {
            if let Some(why) = server.exports.get(name).and_then(|export| import.mismatch(export)) {
                return Err(format!("it and this Tenon disagree about `{name}`: {why}; {FIX}"));
            }
        }
    }
    Ok(())
}

/// The functions that a component imports, each after its interface. Toolchains leave out those
/// that are never called.
struct HostCalls(Vec<(String, String)>);

impl HostCalls {
    fn of(component: &Component) -> Self {
        let (engine, mut calls) = (component.engine(), Vec::new());
        for (full_name, item) in component.component_type().imports(engine) {
            let ComponentItem::ComponentInstance(instance) = item.ty else { continue };
            let interface = full_name.split('@').next().unwrap_or(full_name);
            let functions = instance
                .exports(engine)
                .filter(|(_, item)| matches!(item.ty, ComponentItem::ComponentFunc(_)));
            calls.extend(functions.map(|(function, _)| (interface.to_owned(), function.to_owned())));
        }
        Self(calls)
    }

    fn any(&self, interface: &str) -> bool {
        self.0.iter().any(|(imported, _)| imported == interface)
    }

    fn calls(&self, interface: &str, function: &str) -> bool {
        self.0.iter().any(|(imported, called)| imported == interface && called == function)
    }
}
