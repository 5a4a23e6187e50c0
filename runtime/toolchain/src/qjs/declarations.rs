//! The TypeScript declarations of `#world`, in the shapes that componentize-qjs gives to WIT's types.

use std::fmt::Write;

use anyhow::Result;
use heck::{ToLowerCamelCase, ToUpperCamelCase};
use wit_parser::{Docs, Function, FunctionKind, Handle, Type, TypeDefKind, TypeId, TypeOwner};

use super::{identifier, unaliased};
use crate::world::{Interface, World};

pub fn of(world: &World) -> Result<String> {
    let mut code = String::new();
    for interface in &world.interfaces {
        Namespace { world, interface }.write(&mut code)?;
    }
    Ok(code)
}

struct Namespace<'a> {
    world: &'a World,
    interface: &'a Interface,
}

impl Namespace<'_> {
    fn write(&self, code: &mut String) -> Result<()> {
        let (resolve, Interface { id, short_name, imported, exported, .. }) =
            (&self.world.resolve, self.interface);
        let wit = &resolve.interfaces[*id];
        writeln!(code, "{}export namespace {} {{", comment(&wit.docs), identifier(short_name))?;
        let mut served = String::new();
        for (name, &id) in &wit.types {
            let (name, definition) = (name.to_upper_camel_case(), &resolve.types[id]);
            *code += &comment(&definition.docs);
            if matches!(definition.kind, TypeDefKind::Resource) {
                writeln!(code, "export class {name} {{\n{}[Symbol.dispose](): void;\n}}", self.members(id))?;
            } else {
                writeln!(code, "export type {name} = {};", self.shape(&definition.kind))?;
            }
        }
        for function in wit.functions.values().filter(|function| function.kind.resource().is_none()) {
            let (docs, signature) = (comment(&function.docs), self.signature(function));
            let (name, local) = (function.name.to_lower_camel_case(), identifier(&function.name));
            if *imported {
                writeln!(code, "{docs}function {local}{signature};\nexport {{ {local} as {name} }};")?;
            }
            writeln!(served, "{docs}{name:?}{signature};")?;
        }
        if *exported {
            writeln!(
                code,
                "/** What the plugin exports under this name. */\nexport interface Served {{\n{served}}}"
            )?;
        }
        Ok(writeln!(code, "}}")?)
    }

    fn members(&self, resource: TypeId) -> String {
        let functions = self.world.resolve.interfaces[self.interface.id].functions.values();
        let member = |function: &Function| {
            let (name, signature) = (function.item_name().to_lower_camel_case(), self.signature(function));
            let declared = match function.kind {
                FunctionKind::Constructor(_) => format!("constructor({})", self.parameters(function)),
                FunctionKind::Static(_) | FunctionKind::AsyncStatic(_) => format!("static {name}{signature}"),
                _ => format!("{name}{signature}"),
            };
            format!("{}{declared};\n", comment(&function.docs))
        };
        // Only the kernel calls `dispose`.
        let of_resource =
            |it: &&Function| it.kind.resource() == Some(resource) && it.item_name() != "dispose";
        functions.filter(of_resource).map(member).collect()
    }

    fn parameters(&self, function: &Function) -> String {
        let given = function.params.iter().skip(usize::from(function.name.starts_with("[method]")));
        join(given.map(|it| format!("{}: {}", identifier(&it.name), self.name(it.ty))), ", ")
    }

    /// The error of a function's `result` is thrown.
    fn signature(&self, function: &Function) -> String {
        let resolve = &self.world.resolve;
        let returned = match function.result.map(|ty| unaliased(resolve, ty)) {
            Some(Type::Id(id)) if let TypeDefKind::Result(result) = &resolve.types[id].kind => result.ok,
            _ => function.result,
        };
        let returned = returned.map_or_else(|| "void".into(), |ty| self.name(ty));
        let returned = if function.kind.is_async() { format!("Promise<{returned}>") } else { returned };
        format!("({}): {returned}", self.parameters(function))
    }

    fn name(&self, ty: Type) -> String {
        let definition = match ty {
            Type::Id(id) => &self.world.resolve.types[id],
            Type::Bool => return "boolean".into(),
            Type::U64 | Type::S64 => return "bigint".into(),
            Type::Char | Type::String => return "string".into(),
            _ => return "number".into(),
        };
        let owner = self.world.interfaces.iter().find(|it| TypeOwner::Interface(it.id) == definition.owner);
        match (&definition.name, owner) {
            (Some(name), Some(it)) => {
                format!("{}.{}", identifier(&it.short_name), name.to_upper_camel_case())
            }
            _ => self.shape(&definition.kind),
        }
    }

    fn shape(&self, kind: &TypeDefKind) -> String {
        let field = |name: &str, ty| format!("{}: {}", name.to_lower_camel_case(), self.name(ty));
        let case = |tag: &str, ty: Option<Type>| match ty {
            Some(ty) => format!("{{ tag: {tag:?}; val: {} }}", self.name(ty)),
            None => format!("{{ tag: {tag:?} }}"),
        };
        let is_option = |ty| match unaliased(&self.world.resolve, ty) {
            Type::Id(id) => matches!(self.world.resolve.types[id].kind, TypeDefKind::Option(_)),
            _ => false,
        };
        match kind {
            TypeDefKind::Type(ty) => self.name(*ty),
            TypeDefKind::Handle(Handle::Own(id) | Handle::Borrow(id)) => self.name(Type::Id(*id)),
            TypeDefKind::Record(it) => {
                let fields = it.fields.iter().map(|it| comment(&it.docs) + &field(&it.name, it.ty));
                format!("{{\n{}\n}}", join(fields, ";\n"))
            }
            TypeDefKind::Flags(it) => {
                format!("{{ {} }}", join(it.flags.iter().map(|it| field(&it.name, Type::Bool)), "; "))
            }
            TypeDefKind::Variant(it) => join(it.cases.iter().map(|it| case(&it.name, it.ty)), " | "),
            TypeDefKind::Enum(it) => join(it.cases.iter().map(|it| format!("{:?}", it.name)), " | "),
            TypeDefKind::Result(it) => format!("{} | {}", case("ok", it.ok), case("err", it.err)),
            TypeDefKind::Option(ty) if is_option(*ty) => {
                format!("{} | {}", case("some", Some(*ty)), case("none", None))
            }
            TypeDefKind::Option(ty) => format!("{} | null", self.name(*ty)),
            TypeDefKind::Tuple(it) => format!("[{}]", join(it.types.iter().map(|ty| self.name(*ty)), ", ")),
            TypeDefKind::List(Type::U8) => "Uint8Array".into(),
            TypeDefKind::List(ty) => format!("Array<{}>", self.name(*ty)),
            // The kernel carries no streams, futures or maps between plugins.
            _ => "unknown".into(),
        }
    }
}

fn join(parts: impl Iterator<Item = String>, separator: &str) -> String {
    parts.collect::<Vec<_>>().join(separator)
}

fn comment(docs: &Docs) -> String {
    docs.contents.as_ref().map(|text| format!("/** {} */\n", text.replace("*/", "*\\/"))).unwrap_or_default()
}
