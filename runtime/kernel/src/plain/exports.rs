//! A plain component's functions, with their schemas and their WIT comments.

use serde_json::Value;
use wasmparser::{Parser, Payload};
use wasmtime::component::types::{ComponentFunc, ComponentItem};
use wasmtime::component::{Component, ComponentExportIndex, Type};

use super::json;

/// A version byte, then JSON, as `wit-parser` writes it.
const DOCS_SECTION: &str = "package-docs";

#[derive(Default)]
pub struct Exports {
    pub callable: Vec<Export>,
    /// Why each of the others is not.
    pub skipped: Vec<String>,
}

pub struct Export {
    pub name: String,
    /// Without package or version. `None` is the world itself.
    pub interface: Option<String>,
    pub docs: Option<String>,
    /// Of an object with one property for each parameter.
    pub schema: Value,
    pub ty: ComponentFunc,
    pub index: ComponentExportIndex,
}

impl Export {
    /// Such as `math.divide(dividend, divisor)`.
    pub fn signature(&self) -> String {
        let parameters: Vec<_> = self.parameters().map(|(name, _)| name).collect();
        let interface = self.interface.as_ref().map(|name| format!("{name}.")).unwrap_or_default();
        format!("{interface}{}({})", self.name, parameters.join(", "))
    }

    pub fn parameters(&self) -> impl Iterator<Item = (&str, Type)> {
        self.ty.params()
    }
}

impl Exports {
    pub fn of(component: &Component, wasm: &[u8]) -> Self {
        let (engine, docs, mut exports) = (component.engine(), read_docs(wasm), Self::default());
        // WASI's own exports start a program or serve a request, and are not for calling by name.
        let ty = component.component_type();
        for (name, item) in ty.exports(engine).filter(|(name, _)| !name.starts_with("wasi:")) {
            match item.ty {
                ComponentItem::ComponentFunc(ty) => exports.add(component, &docs, None, name, ty),
                ComponentItem::ComponentInstance(instance) => {
                    for (member, item) in instance.exports(engine) {
                        if let ComponentItem::ComponentFunc(ty) = item.ty {
                            exports.add(component, &docs, Some(name), member, ty);
                        }
                    }
                }
                _ => {}
            }
        }
        exports
    }

    fn add(
        &mut self,
        component: &Component,
        docs: &Value,
        parent: Option<&str>,
        name: &str,
        ty: ComponentFunc,
    ) {
        let parent_index = parent.and_then(|parent| component.get_export_index(None, parent));
        let Some(index) = component.get_export_index(parent_index.as_ref(), name) else { return };
        let schema =
            json::object_schema(ty.params()).filter(|_| ty.results().all(|it| json::schema(&it).is_some()));
        let Some(schema) = schema else {
            return self
                .skipped
                .push(format!("`{name}` uses a resource, stream or other type that JSON lacks"));
        };
        let interface = parent.and_then(|parent| parent.split('@').next()?.rsplit('/').next());
        let docs = comment(docs, interface, name).map(|text| text.trim().to_owned());
        let (name, interface) = (name.to_owned(), interface.map(str::to_owned));
        self.callable.push(Export { name, interface, docs, schema, ty, index });
    }
}

/// Null if there are none, or none that can be read: they only add descriptions.
fn read_docs(wasm: &[u8]) -> Value {
    let sections = Parser::new(0).parse_all(wasm).filter_map(|payload| match payload {
        Ok(Payload::CustomSection(section)) if section.name() == DOCS_SECTION => {
            serde_json::from_slice(section.data().get(1..)?).ok()
        }
        _ => None,
    });
    sections.last().unwrap_or_default()
}

fn comment<'a>(docs: &'a Value, interface: Option<&str>, function: &str) -> Option<&'a str> {
    let worlds = docs["worlds"].as_object().into_iter().flat_map(|worlds| worlds.values());
    let tables: Vec<_> = match interface {
        None => worlds.flat_map(|world| [&world["func_exports"], &world["funcs"]]).collect(),
        Some(name) => (worlds.flat_map(|world| [&world["interface_exports"], &world["interfaces"]]))
            .chain([&docs["interfaces"]])
            .map(|interfaces| &interfaces[name]["funcs"])
            .collect(),
    };
    // Version 0 has the text itself where version 1 has an object.
    tables.into_iter().find_map(|table| table[function].as_str().or(table[function]["docs"].as_str()))
}
