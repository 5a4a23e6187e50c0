//! The types of `tenon:agent`, as members of the module `tenon`.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::Result;
use heck::{ToLowerCamelCase, ToUpperCamelCase};
use wit_bindgen_core::wit_parser::{Docs, Handle, Type, TypeDefKind, TypeId};

use crate::model::{Api, Function, Interface, Param, Role};

/// What `guest-sdk/typescript/sdk.d.ts` and the module's own members are called.
const TAKEN: [&str; 19] = [
    "Calls",
    "Provided",
    "Listeners",
    "Ctx",
    "Disposer",
    "Handle",
    "Json",
    "Manifest",
    "Next",
    "Awaitable",
    "Scope",
    "Plugin",
    "Canceller",
    "Ceiling",
    "Tool",
    "Record",
    "Error",
    "Implementation",
    "PromptSection",
];

pub fn declarations(api: &Api) -> Result<String> {
    let mut writer = Writer { api, names: BTreeMap::new(), definitions: String::new() };
    let [mut calls, mut provided, mut listeners] = [const { String::new() }; 3];
    for interface in &api.interfaces {
        let (name, docs) = (&interface.name, comment(&interface.docs, 4));
        let functions = writer.members(interface, None, Side::Caller);
        writeln!(calls, "{docs}    {}: {{\n{functions}    }};", interface.property())?;
        let functions = writer.members(interface, None, Side::Provider);
        if !interface.is_event() || interface.kind == "waterfall" {
            writeln!(provided, "    {name:?}: {{\n{functions}    }};")?;
        }
        if interface.is_event() {
            writeln!(listeners, "{docs}    {name:?}: {};", writer.listener(interface))?;
        }
    }
    Ok(format!(
        "\n// Generated from the WIT of `tenon:agent`.\ndeclare module \"tenon\" {{\n\
         \x20 /** What `ctx` can call. Each needs its `import` grant. */\n  interface Calls {{\n{calls}  }}\n\
         \x20 /** What `ctx.provide` takes. */\n  interface Provided {{\n{provided}  }}\n\
         \x20 /** What `ctx.on` takes. */\n  interface Listeners {{\n{listeners}  }}\n{}}}\n",
        writer.definitions
    ))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Caller,
    Provider,
}

struct Writer<'a> {
    api: &'a Api,
    names: BTreeMap<TypeId, String>,
    definitions: String,
}

impl Writer<'_> {
    fn members(&mut self, interface: &Interface, resource: Option<TypeId>, side: Side) -> String {
        let indent = if resource.is_some() { 4 } else { 6 };
        let members = interface.functions_of(resource).map(|function| {
            let (docs, wrapper) = match side {
                Side::Caller => (comment(&function.docs, indent), "Promise"),
                Side::Provider => (String::new(), "Awaitable"),
            };
            let (params, ok) = (self.params(function, side).join(", "), self.ok(function, side));
            format!("{docs}{:indent$}{}({params}): {wrapper}<{ok}>;\n", "", function.property())
        });
        members.collect()
    }

    /// A function, or an object of them if the event has several.
    fn listener(&mut self, interface: &Interface) -> String {
        let functions = interface.free_functions().map(|function| {
            let (mut params, ok) = (self.params(function, Side::Provider), self.ok(function, Side::Provider));
            if interface.kind == "waterfall" {
                params.push(format!("next: Next<[{}], {ok}>", params.join(", ")));
            }
            (function.property(), format!("({}) => Awaitable<{ok}>", params.join(", ")))
        });
        match &functions.collect::<Vec<_>>()[..] {
            [(_, only)] => only.clone(),
            all => format!(
                "{{ {}}}",
                all.iter().map(|(name, ty)| format!("{name}?: {ty}; ")).collect::<String>()
            ),
        }
    }

    fn params(&mut self, function: &Function, side: Side) -> Vec<String> {
        let is_given =
            |it: &&Param| it.role != Role::Scope && (side, it.role) != (Side::Provider, Role::Callee);
        let (mut params, mut may_be_left_out) = (Vec::new(), side == Side::Caller);
        for Param { name, ty, .. } in function.params.iter().filter(is_given).rev() {
            let suffix =
                if ["arguments", "default", "function", "interface"].contains(&&**name) { "_" } else { "" };
            may_be_left_out &= matches!(self.api.kind_of(*ty), Some(TypeDefKind::Option(_)));
            let mark = if may_be_left_out { "?" } else { "" };
            params.insert(0, format!("{name}{suffix}{mark}: {}", self.of(*ty)));
        }
        params
    }

    fn ok(&mut self, function: &Function, side: Side) -> String {
        let Some(ty) = function.ok else { return "void".to_owned() };
        match (side, self.api.kind_of(ty)) {
            (Side::Provider, Some(TypeDefKind::Option(ty))) => self.of(*ty) + " | void",
            (Side::Provider, Some(TypeDefKind::Handle(_))) => format!("Implementation<{}>", self.of(ty)),
            _ => self.of(ty),
        }
    }

    fn of(&mut self, ty: Type) -> String {
        let api = self.api;
        let id = match ty {
            Type::Id(id) => api.definition(id),
            Type::Bool => return "boolean".to_owned(),
            Type::String | Type::Char => return "string".to_owned(),
            _ => return "number".to_owned(),
        };
        match &api.resolve.types[id].kind {
            _ if api.is(id, "types", "json") => "Json".to_owned(),
            _ if api.is(id, "blobs", "blob") => "Uint8Array".to_owned(),
            TypeDefKind::Type(ty) => self.of(*ty),
            TypeDefKind::List(Type::U8) => "Uint8Array".to_owned(),
            TypeDefKind::List(ty) => match self.of(*ty) {
                item if item.contains('|') => format!("({item})[]"),
                item => item + "[]",
            },
            TypeDefKind::Option(ty) => self.of(*ty) + " | undefined",
            TypeDefKind::Tuple(it) => {
                format!("[{}]", it.types.iter().map(|ty| self.of(*ty)).collect::<Vec<_>>().join(", "))
            }
            TypeDefKind::Result(it) => format!("{} | {}", self.case("ok", it.ok), self.case("err", it.err)),
            TypeDefKind::Handle(Handle::Own(id) | Handle::Borrow(id)) => self.of(Type::Id(*id)),
            TypeDefKind::Resource if self.interface_of(id).is_none() => api.name(id).to_upper_camel_case(),
            _ => self.names.get(&id).cloned().unwrap_or_else(|| self.define(id)),
        }
    }

    fn case(&mut self, tag: &str, ty: Option<Type>) -> String {
        format!("{{ tag: {tag:?}{} }}", ty.map(|ty| format!("; val: {}", self.of(ty))).unwrap_or_default())
    }

    fn interface_of(&self, resource: TypeId) -> Option<usize> {
        self.api.interfaces.iter().position(|interface| interface.resources.contains(&resource))
    }

    fn define(&mut self, id: TypeId) -> String {
        let (api, definition) = (self.api, &self.api.resolve.types[id]);
        let mut name = api.name(id).to_upper_camel_case();
        let namesakes = api.resolve.types.iter().filter(|(other, it)| {
            it.name == definition.name && api.definition(*other) == *other && *other != id
        });
        if namesakes.count() > 0 || TAKEN.contains(&name.as_str()) {
            let owner = api.owner(id).and_then(|owner| api.resolve.interfaces[owner].name.as_deref());
            name.insert_str(0, &owner.unwrap_or_default().trim_end_matches("-types").to_upper_camel_case());
        }
        self.names.insert(id, name.clone());
        let body = match (&definition.kind, self.interface_of(id)) {
            (_, Some(interface)) => {
                let methods = self.members(&api.interfaces[interface], Some(id), Side::Caller);
                if methods.is_empty() { "Handle".to_owned() } else { format!("Handle & {{\n{methods}  }}") }
            }
            (TypeDefKind::Record(record), _) => {
                let fields = record.fields.iter().map(|field| {
                    let (mark, ty) = match api.kind_of(field.ty) {
                        Some(TypeDefKind::Option(ty)) => ("?", *ty),
                        _ => ("", field.ty),
                    };
                    let (docs, name) = (comment(&field.docs, 4), field.name.to_lower_camel_case());
                    format!("{docs}    {name}{mark}: {};\n", self.of(ty))
                });
                format!("{{\n{}  }}", fields.collect::<String>())
            }
            (TypeDefKind::Variant(variant), _) => {
                let cases = variant.cases.iter();
                cases
                    .map(|it| format!("\n{}    | {}", comment(&it.docs, 4), self.case(&it.name, it.ty)))
                    .collect()
            }
            (TypeDefKind::Enum(it), _) => {
                it.cases.iter().map(|case| format!("{:?}", case.name)).collect::<Vec<_>>().join(" | ")
            }
            (other, _) => unreachable!("the model leaves out what has a `{}`", other.as_str()),
        };
        let space = if body.starts_with('\n') { "" } else { " " };
        self.definitions += &format!("{}  type {name} ={space}{body};\n", comment(&definition.docs, 2));
        name
    }
}

fn comment(docs: &Docs, indent: usize) -> String {
    let Some(text) = &docs.contents else { return String::new() };
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ").replace("*/", "*\\/");
    format!("{:indent$}/** {text} */\n", "")
}
