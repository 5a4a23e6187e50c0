//! The engine's glue: a codec for each type, a table of imports, and every export.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::Result;
use heck::{ToLowerCamelCase, ToUpperCamelCase};
use wit_bindgen_core::wit_parser::{Handle, InterfaceId, Type, TypeDefKind, TypeId};
use wit_bindgen_rust::to_rust_ident;

use crate::model::{Api, Function, Interface, Role};

pub fn glue(api: &Api) -> Result<String> {
    let mut glue = Glue { api, exporting: None, codecs: BTreeMap::new() };
    let mut code = String::from("pub static INTERFACES: &[Interface] = &[\n");
    for interface in &api.interfaces {
        let (name, property, kind) = (&interface.name, interface.property(), &interface.kind);
        let functions = glue.imports(interface, None);
        writeln!(
            code,
            "Interface {{ name: {name:?}, property: {property:?}, kind: {kind:?}, functions: &[{functions}] }},"
        )?;
    }
    code.push_str("];\n");
    for interface in &api.interfaces {
        for &resource in &interface.resources {
            let (path, methods) = (glue.path(resource), glue.imports(interface, Some(resource)));
            writeln!(code, "imported_resource!({path}, {:?}, [{methods}]);", api.name(resource))?;
        }
    }
    for (index, interface) in api.interfaces.iter().enumerate() {
        glue.exporting = Some(interface.id);
        glue.export(index, interface, &mut code)?;
    }
    code.extend(glue.codecs.into_values());
    Ok(code)
}

struct Glue<'a> {
    api: &'a Api,
    /// An interface's own types are other Rust types where it is exported.
    exporting: Option<InterfaceId>,
    /// The definition of each generated codec, by its name.
    codecs: BTreeMap<String, String>,
}

impl Glue<'_> {
    fn imports(&mut self, interface: &Interface, resource: Option<TypeId>) -> String {
        interface.functions_of(resource).map(|function| self.import(interface, function)).collect()
    }

    fn import(&mut self, interface: &Interface, function: &Function) -> String {
        let (mut reads, mut arguments) = (String::new(), String::new());
        for (index, param) in function.params.iter().enumerate() {
            let (value, borrow) = match (param.role, self.lent(param.ty)) {
                (Role::Scope, _) => ("crate::call::scope()".to_owned(), "&"),
                (_, Some(codec)) => (format!("arguments.read::<{codec}>({:?}, cx)?", param.name), "&"),
                _ => (format!("arguments.read::<{}>({:?}, cx)?", self.codec(param.ty), param.name), ""),
            };
            reads += &format!("let a{index} = {value};");
            arguments += &format!("{borrow}a{index},");
        }
        let callee = match function.resource {
            Some(resource) => {
                reads += &format!("let this = arguments.this::<{}>(cx)?;", self.path(resource));
                "this.".to_owned()
            }
            None => self.module(interface.id) + "::",
        };
        let (property, name, ok) =
            (function.property(), to_rust_ident(&function.name), self.maybe(function.ok));
        format!(
            "Import {{ name: {property:?}, start: |arguments, cx| {{ {reads}
                Ok(started::<{ok}>(async move {{ {callee}{name}({arguments}).await }})) }} }},\n"
        )
    }

    fn export(&mut self, index: usize, interface: &Interface, code: &mut String) -> Result<()> {
        let module = self.module(interface.id);
        writeln!(code, "impl {module}::Guest for Engine {{")?;
        for &resource in &interface.resources {
            writeln!(code, "type {} = Implemented;", self.api.name(resource).to_upper_camel_case())?;
        }
        code.extend(interface.free_functions().map(|function| self.serve(index, function)));
        writeln!(code, "}}")?;
        for &resource in &interface.resources {
            let name = self.api.name(resource).to_upper_camel_case();
            writeln!(code, "impl {module}::Guest{name} for Implemented {{")?;
            writeln!(
                code,
                "async fn dispose(this: {module}::{name}) {{ this.get::<Self>().release().await }}"
            )?;
            code.extend(interface.functions_of(Some(resource)).map(|function| self.serve(index, function)));
            writeln!(code, "}}")?;
        }
        let world = format!("tenon_sdk::bindings::worlds::{}", to_rust_ident(&interface.name));
        Ok(writeln!(code, "{world}::export!(Engine with_types_in {world});")?)
    }

    fn serve(&mut self, interface: usize, function: &Function) -> String {
        let (mut params, mut values, mut scope) = (String::new(), String::new(), "None".to_owned());
        for (index, param) in function.params.iter().enumerate() {
            let ty = match param.role {
                Role::Callee => "&tenon_sdk::plugins::Plugin".to_owned(),
                Role::Scope => {
                    scope = format!("Some(a{index})");
                    "&tenon_sdk::Scope".to_owned()
                }
                Role::Borrowed(resource) => {
                    values += &format!("Borrowed::show(a{index}, cx),");
                    format!("&{}", self.path(resource))
                }
                Role::Value => {
                    let codec = self.codec(param.ty);
                    values += &format!("<{codec}>::write(a{index}, cx),");
                    format!("<{codec} as Codec>::Value")
                }
            };
            params += &format!("a{index}: {ty},");
        }
        let (receiver, target) = match function.resource {
            Some(_) => ("&self,", "Target::Object(self)".to_owned()),
            None => ("", format!("Target::Interface(&INTERFACES[{interface}])")),
        };
        let (property, name, ok) =
            (function.property(), to_rust_ident(&function.name), self.maybe(function.ok));
        format!(
            "async fn {name}({receiver}{params}) -> tenon_sdk::Result<<{ok} as Codec>::Value> {{
                let arguments = enter(|cx| vec![{values}]);
                serve::<{ok}>({target}, {property:?}, {scope}, arguments).await }}\n"
        )
    }

    /// The codec for a parameter that is borrowed.
    fn lent(&self, ty: Type) -> Option<String> {
        let TypeDefKind::Handle(Handle::Borrow(id)) = self.api.kind_of(ty)? else { return None };
        Some(match self.api.definition(*id) {
            id if self.api.is(id, "blobs", "blob") => "Blob".to_owned(),
            id => format!("Shared<{}>", self.path(id)),
        })
    }

    fn maybe(&mut self, ty: Option<Type>) -> String {
        ty.map_or("Nothing".to_owned(), |ty| self.codec(ty))
    }

    fn codec(&mut self, ty: Type) -> String {
        let api = self.api;
        let id = match ty {
            Type::Id(id) => api.definition(id),
            Type::String => return "String".to_owned(),
            scalar => return format!("{scalar:?}").to_lowercase().replace('s', "i"),
        };
        match &api.resolve.types[id].kind {
            _ if api.is(id, "types", "json") => "Json".to_owned(),
            TypeDefKind::Type(ty) => self.codec(*ty),
            TypeDefKind::List(Type::U8) => "Bytes".to_owned(),
            TypeDefKind::List(ty) => format!("Vec<{}>", self.codec(*ty)),
            TypeDefKind::Option(ty) => format!("Option<{}>", self.codec(*ty)),
            TypeDefKind::Result(it) => format!("Result<{}, {}>", self.maybe(it.ok), self.maybe(it.err)),
            TypeDefKind::Tuple(it) => {
                format!("({})", it.types.iter().map(|ty| self.codec(*ty) + ",").collect::<String>())
            }
            TypeDefKind::Handle(Handle::Own(resource)) => match api.definition(*resource) {
                resource if api.is(resource, "blobs", "blob") => "Blob".to_owned(),
                resource if self.is_exported(resource) => self.define(resource, "exported_resource", ""),
                resource => format!("Owned<{}>", self.path(resource)),
            },
            TypeDefKind::Record(record) => {
                let fields = record.fields.iter().map(|field| {
                    let (rust, script) = (to_rust_ident(&field.name), field.name.to_lower_camel_case());
                    format!("{rust} {script:?} {},", self.codec(field.ty))
                });
                let fields: String = fields.collect();
                self.define(id, "record", &fields)
            }
            TypeDefKind::Variant(variant) => {
                let cases = variant.cases.iter().map(|case| {
                    let payload =
                        case.ty.map(|ty| format!("(value: {})", self.codec(ty))).unwrap_or_default();
                    format!("{} {:?} {payload},", case.name.to_upper_camel_case(), case.name)
                });
                let cases: String = cases.collect();
                self.define(id, "variant", &cases)
            }
            TypeDefKind::Enum(it) => {
                let cases =
                    it.cases.iter().map(|it| format!("{} {:?},", it.name.to_upper_camel_case(), it.name));
                self.define(id, "enumeration", &cases.collect::<String>())
            }
            other => unreachable!("the model leaves out what has a `{}`", other.as_str()),
        }
    }

    fn define(&mut self, id: TypeId, shape: &str, members: &str) -> String {
        let side = if self.is_exported(id) { "Exported" } else { "" };
        let name = format!("{side}{}{}", self.api.name(id).to_upper_camel_case(), id.index());
        self.codecs.insert(name.clone(), format!("{shape}!({name}, {}, {members});\n", self.path(id)));
        name
    }

    fn is_exported(&self, id: TypeId) -> bool {
        self.exporting.is_some() && self.api.owner(id) == self.exporting
    }

    fn path(&self, id: TypeId) -> String {
        let module = self.api.owner(id).map(|owner| self.module(owner)).unwrap_or_default();
        format!("{module}::{}", self.api.name(id).to_upper_camel_case())
    }

    /// Where the Rust SDK has an interface's bindings.
    fn module(&self, interface: InterfaceId) -> String {
        let name = self.api.full_name(interface);
        let path: Vec<_> = name.split([':', '/']).map(to_rust_ident).collect();
        match name.as_str() {
            "tenon:kernel/types" => "tenon_sdk::kernel_types".to_owned(),
            _ if self.exporting == Some(interface) => format!("tenon_sdk::exports::{}", path[2]),
            _ => format!("tenon_sdk::bindings::imported::{}", path.join("::")),
        }
    }
}
