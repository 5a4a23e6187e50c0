//! A compiled component, and what its type and manifest say that it needs and offers.

mod asks;
mod cache;
pub mod embedded;
mod interface;
mod loader;
mod manifest;
mod sections;
mod shape;

use std::collections::BTreeMap;
use std::sync::Arc;

use semver::Version;
use wasmtime::component::types::{ComponentExtern, ComponentItem};
use wasmtime::component::{Component, InstancePre, Linker};

pub use interface::{Function, Interface, Unanswered, compatible, disposer_of};
pub use loader::{Builtin, Loaded, Loader, read_component};
pub use manifest::{Kind, Manifest, SECTION as MANIFEST_SECTION};

use crate::fiber::Guest;
use crate::plain::Plain;
use shape::Shapes;

pub const LIFECYCLE: &str = "tenon:kernel/lifecycle";
pub const APP: &str = "tenon:kernel/app";

/// The version of `tenon:kernel` and `tenon:host` that this kernel implements.
const HOST_VERSION: Version = Version::new(0, 1, 0);

pub type Interfaces = BTreeMap<Arc<str>, Arc<Interface>>;

#[derive(Clone)]
pub struct Plugin {
    pub manifest: Manifest,
    /// What it imports from other plugins. The host's interfaces are left out.
    pub imports: Interfaces,
    pub exports: Interfaces,
    /// The resources of `imports`. A proxy's dynamic type is its index here.
    pub proxied: Vec<Arc<str>>,
    pub linked: InstancePre<Guest>,
    /// The plain component that this plugin, an adapter, stands for.
    pub wrapped: Option<Arc<Plain>>,
}

impl Plugin {
    fn new(component: &Component, manifest: Manifest, linker: &mut Linker<Guest>) -> Result<Self, String> {
        let (engine, ty) = (component.engine(), component.component_type());
        let mut reader = Reader { engine, manifest: &manifest, shapes: Shapes::default() };
        let imports = reader.interfaces(ty.imports(engine), is_hosted)?;
        let exports = reader.interfaces(ty.exports(engine), serves_no_plugin)?;
        for interface in exports.values() {
            for (resource, _) in &interface.resources {
                if !interface.functions.contains_key(&disposer_of(resource)) {
                    return Err(format!(
                        "`{}` needs `dispose: static async func(this: {resource})` in its resource `{resource}`",
                        interface.name
                    ));
                }
            }
        }
        let proxied: Vec<_> =
            imports.values().flat_map(|import| &import.resources).map(|(_, name)| name.clone()).collect();
        let linked = crate::broker::link(linker, &imports, &proxied)
            .and_then(|()| linker.instantiate_pre(component))
            .map_err(|error| {
                format!("{error:#}; build it against this Tenon's WIT, version {HOST_VERSION}")
            })?;
        Ok(Self { manifest, imports, exports, proxied, linked, wrapped: None }.following_manifest())
    }

    pub fn exported(&self, interface: &str, function: &str) -> Option<(Arc<Interface>, Arc<Function>)> {
        let interface = self.exports.get(interface)?;
        Some((interface.clone(), interface.functions.get(function)?.clone()))
    }

    /// The same code under a longer manifest, with nothing linked again.
    fn extended(&self, addition: Manifest) -> Self {
        let mut plugin = self.clone();
        plugin.manifest.merge(addition);
        plugin.following_manifest()
    }

    fn following_manifest(mut self) -> Self {
        if let Some(live) = &self.manifest.exports {
            self.exports.retain(|name, _| live.iter().any(|live| **live == **name));
        }
        for name in &self.manifest.optional {
            if let Some(import) = self.imports.get_mut(name.as_str()) {
                Arc::make_mut(import).optional = true;
            }
        }
        self
    }
}

fn is_hosted(name: &str) -> bool {
    ["tenon:kernel/", "tenon:host/", "wasi:"].iter().any(|package| name.starts_with(package))
}

/// `exports` is the hook by which componentize-py prepared the component, and which it leaves in.
fn serves_no_plugin(name: &str) -> bool {
    name.starts_with("wasi:") || name == "exports"
}

struct Reader<'a> {
    engine: &'a wasmtime::Engine,
    manifest: &'a Manifest,
    shapes: Shapes,
}

impl Reader<'_> {
    fn interfaces<'a>(
        &mut self,
        items: impl Iterator<Item = (&'a str, ComponentExtern<'a>)>,
        not_brokered: impl Fn(&str) -> bool,
    ) -> Result<Interfaces, String> {
        let mut interfaces = Interfaces::new();
        for (full_name, item) in items {
            let ComponentItem::ComponentInstance(instance) = item.ty else { continue };
            let (name, version) = split_version(full_name)?;
            let kind = match is_hosted(name) {
                true => Kind::Service,
                false => self.manifest.interfaces.get(name).copied().unwrap_or_default(),
            };
            let (mut functions, mut resources) = (BTreeMap::new(), Vec::new());
            for (member, item) in instance.exports(self.engine) {
                match item.ty {
                    ComponentItem::Resource(ty) => {
                        resources
                            .extend(self.shapes.define(ty, name, member).map(|id| (member.to_owned(), id)));
                    }
                    ComponentItem::ComponentFunc(ty) if !not_brokered(name) => {
                        let function = Function::read(member, &ty, kind, &self.shapes)
                            .map_err(|why| format!("`{member}` in `{name}` cannot be wired: {why}"))?;
                        functions.insert(member.to_owned(), Arc::new(function));
                    }
                    _ => {}
                }
            }
            if not_brokered(name) || (functions.is_empty() && resources.is_empty()) {
                continue;
            }
            let interface = Interface {
                name: name.into(),
                full_name: full_name.to_owned(),
                optional: false,
                version,
                kind,
                functions,
                resources,
            };
            if interfaces.insert(interface.name.clone(), Arc::new(interface)).is_some() {
                return Err(format!("it uses two versions of `{name}`; build it against one"));
            }
        }
        Ok(interfaces)
    }
}

fn split_version(full_name: &str) -> Result<(&str, Option<Version>), String> {
    let Some((name, version)) = full_name.split_once('@') else { return Ok((full_name, None)) };
    let version = Version::parse(version).map_err(|error| format!("`{full_name}`: {error}"))?;
    if is_hosted(name) && !name.starts_with("wasi:") && !interface::compatible(&version, &HOST_VERSION) {
        return Err(format!(
            "it was built for `{name}` version {version}, and this Tenon has version {HOST_VERSION}; \
             build it against this Tenon's WIT, or use a matching Tenon"
        ));
    }
    Ok((name, Some(version)))
}
