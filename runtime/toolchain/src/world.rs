//! The WIT world of a project whose bindings come from outside its compiler: what its `wit/` folder
//! declares, joined with what the SDK uses. The plugin's manifest follows from it.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Map, Value, json};
use wasm_encoder::{ComponentSection, CustomSection};
use wit_component::WitPrinter;
use wit_parser::{InterfaceId, PackageId, Resolve, WorldId, WorldItem};

use crate::{Build, disk};

/// In a project: its bindings, made anew by each build, for editors as well as the compiler.
pub const BINDINGS: &str = ".bindings";
/// In a project, optionally: more of the manifest, such as `priority`, `optional` and `asks`.
const MANIFEST: &str = "manifest.json";
const MANIFEST_KEYS: [&str; 6] = ["name", "version", "priority", "optional", "asks", "interfaces"];
const EVENT_MODES: [&str; 5] = ["emit", "parallel", "serial", "bail", "waterfall"];

/// What the SDKs need in every world, and what a world must have for their helpers for tools.
const SDK_NEEDS: &str = include_str!("../../../guest-sdk/worlds/always.txt");
const TOOL_NEEDS: &str = include_str!("../../../guest-sdk/worlds/tools.txt");

pub struct World {
    pub resolve: Resolve,
    pub id: WorldId,
    pub interfaces: Vec<Interface>,
    package: PackageId,
    manifest: String,
}

pub struct Interface {
    pub id: InterfaceId,
    /// `acme:glossary/terms@1.0.0`
    pub full_name: String,
    /// `terms`, or `glossary-terms` if another interface is called `terms` too.
    pub short_name: String,
    pub imported: bool,
    pub exported: bool,
}

impl Interface {
    fn unversioned(&self) -> &str {
        self.full_name.split('@').next().unwrap_or_default()
    }
}

impl World {
    pub fn of(build: &Build) -> Result<Self> {
        let mut resolve = Resolve::default();
        let (package, id) = match load(&mut resolve, build) {
            Ok(loaded) => loaded,
            Err(error) => bail!("{}", resolve.render_error(&error)),
        };
        let interfaces = interfaces(&resolve, id)?;
        let mut kinds = Map::new();
        for interface in &interfaces {
            let docs = resolve.interfaces[interface.id].docs.contents.as_deref().unwrap_or_default();
            let kind = kind(docs).with_context(|| format!("in the comment of `{}`", interface.full_name))?;
            kinds.extend(kind.map(|kind| (interface.unversioned().to_owned(), kind.into())));
        }
        let derived = json!({ "name": build.project.name()?, "interfaces": kinds });
        let manifest = format!("{derived}{}", authors_manifest(build)?);
        Ok(Self { resolve, id, interfaces, package, manifest })
    }

    pub fn offers_tools(&self) -> bool {
        TOOL_NEEDS.lines().filter_map(|line| line.split_once(' ')).all(|(side, name)| {
            let mut named = self.interfaces.iter().filter(|it| it.unversioned() == name);
            named.any(|it| if side == "export" { it.exported } else { it.imported })
        })
    }

    /// Writes the world and all that it uses as one file, for a toolchain that reads WIT itself.
    pub fn write(&self, build: &Build) -> Result<PathBuf> {
        let others = self.resolve.packages.iter().map(|(id, _)| id).filter(|id| *id != self.package);
        let mut printer = WitPrinter::default();
        printer.print(&self.resolve, self.package, &others.collect::<Vec<_>>())?;
        let path = build.scratch.join("world.wit");
        disk::replace(&path, printer.output.to_string().as_bytes())?;
        Ok(path)
    }

    pub fn with_manifest(&self, mut component: Vec<u8>) -> Vec<u8> {
        let section = CustomSection { name: "tenon:manifest".into(), data: self.manifest.as_bytes().into() };
        section.append_to_component(&mut component);
        component
    }
}

/// The project's folder of bindings, emptied.
pub fn fresh_bindings(build: &Build) -> Result<PathBuf> {
    let folder = build.project.folder.join(BINDINGS);
    if folder.exists() {
        fs::remove_dir_all(&folder).with_context(|| format!("cannot empty {}", folder.display()))?;
    }
    disk::replace(&folder.join(".gitignore"), b"*\n")?;
    Ok(folder)
}

fn load(resolve: &mut Resolve, build: &Build) -> Result<(PackageId, WorldId)> {
    resolve.push_dir(build.sdk()?.join("wit"))?;
    let folder = build.project.folder.join("wit");
    ensure!(folder.is_dir(), "the project has no wit/world.wit; copy the one that `tenon plugin new` makes");
    let (own, _) = resolve.push_dir(folder)?;
    let world = resolve.select_world(&[own], None).context("wit/ must declare exactly one world")?;
    let world = resolve.id_of_name(own, &resolve.worlds[world].name);
    let joined = format!("package tenon:build; world plugin {{ include {world}; {SDK_NEEDS} }}");
    let package = resolve.push_str("sdk.wit", &joined)?;
    Ok((package, resolve.select_world(&[package], None)?))
}

fn interfaces(resolve: &Resolve, world: WorldId) -> Result<Vec<Interface>> {
    let (world, mut found) = (&resolve.worlds[world], BTreeMap::new());
    let imports = world.imports.iter().map(|item| (item, false));
    for ((key, item), exported) in imports.chain(world.exports.iter().map(|item| (item, true))) {
        let named = match item {
            WorldItem::Interface { id, .. } => resolve.id_of(*id).map(|full_name| (*id, full_name)),
            _ => None,
        };
        let (id, full_name) = named.ok_or_else(|| {
            let name = resolve.name_world_key(key);
            anyhow!("`{name}` is declared inside the world; move it to an `interface` and name that there")
        })?;
        let short_name = resolve.interfaces[id].name.clone().unwrap_or_default();
        let new = Interface { id, full_name, short_name, imported: false, exported: false };
        let interface = found.entry(id).or_insert(new);
        interface.imported |= !exported;
        interface.exported |= exported;
    }
    let names: Vec<_> = found.values().map(|it| it.short_name.clone()).collect();
    for interface in found.values_mut() {
        let shared = names.iter().filter(|name| **name == interface.short_name).count() > 1;
        // The SDKs rely on the names of Tenon's own interfaces.
        if shared && (interface.short_name == "types" || !interface.full_name.starts_with("tenon:")) {
            let path = interface.unversioned().rsplit(':').next().unwrap_or_default();
            interface.short_name = path.replace('/', "-");
        }
    }
    Ok(found.into_values().collect())
}

/// From an interface's comment, which may start with `Callback:` or `Event, <mode>:`. Any other
/// interface is a service.
fn kind(docs: &str) -> Result<Option<&'static str>> {
    let label = docs.split_once(':').unwrap_or_default().0.trim().to_lowercase();
    match label.split_once(',').map_or((&*label, ""), |(kind, mode)| (kind.trim(), mode.trim())) {
        ("callback", "") => Ok(Some("callback")),
        ("event", mode) => match EVENT_MODES.into_iter().find(|known| *known == mode) {
            None => bail!("write `Event, <mode>:`, where the mode is one of {}", EVENT_MODES.join(", ")),
            known => Ok(known),
        },
        _ => Ok(None),
    }
}

fn authors_manifest(build: &Build) -> Result<Value> {
    let text = match fs::read_to_string(build.project.folder.join(MANIFEST)) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(json!({})),
        text => text.with_context(|| format!("cannot read {MANIFEST}"))?,
    };
    let manifest: Map<String, Value> = serde_json::from_str(text.trim_start_matches('\u{FEFF}'))
        .with_context(|| format!("{MANIFEST} is not a JSON object"))?;
    if let Some(key) = manifest.keys().find(|key| !MANIFEST_KEYS.contains(&key.as_str())) {
        bail!("{MANIFEST} has the unknown key `{key}`; the keys are {}", MANIFEST_KEYS.join(", "));
    }
    Ok(manifest.into())
}
