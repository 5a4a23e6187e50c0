//! Types written out as text, so that two components' functions can be compared by structure.
//! Wasmtime's own equality is false for any type that holds a resource.

use std::sync::Arc;

use wasmtime::component::{ResourceType, Type};

/// Host resources that may travel between plugins. The rest stay with the plugin that made them.
const PORTABLE: [&str; 3] = ["tenon:kernel/scopes#scope", PLUGIN, "tenon:kernel/blobs#blob"];
pub const PLUGIN: &str = "tenon:kernel/plugins#plugin";

/// Names each resource type after the interface that defines it: `package/interface#resource`.
#[derive(Default)]
pub struct Shapes {
    resources: Vec<(ResourceType, Arc<str>)>,
}

impl Shapes {
    /// Returns the name if this is the type's definition, rather than a `use` of it.
    pub fn define(&mut self, ty: ResourceType, interface: &str, resource: &str) -> Option<Arc<str>> {
        if self.resources.iter().any(|(known, _)| *known == ty) {
            return None;
        }
        let name: Arc<str> = format!("{interface}#{resource}").into();
        self.resources.push((ty, name.clone()));
        Some(name)
    }

    pub fn of(&self, ty: &Type) -> Result<String, String> {
        let mut text = String::new();
        self.write(ty, &mut text)?;
        Ok(text)
    }

    fn write(&self, ty: &Type, out: &mut String) -> Result<(), String> {
        let unnamed = |ty| ("", ty);
        match ty {
            Type::List(list) => self.group("list", [unnamed(Some(list.ty()))], out)?,
            Type::Option(option) => self.group("option", [unnamed(Some(option.ty()))], out)?,
            Type::Result(result) => self.group("result", [("ok", result.ok()), ("err", result.err())], out)?,
            Type::Tuple(tuple) => self.group("tuple", tuple.types().map(Some).map(unnamed), out)?,
            Type::Record(record) => self.group("record", record.fields().map(|f| (f.name, Some(f.ty))), out)?,
            Type::Variant(variant) => self.group("variant", variant.cases().map(|c| (c.name, c.ty)), out)?,
            Type::Enum(cases) => self.group("enum", cases.names().map(|name| (name, None)), out)?,
            Type::Flags(flags) => self.group("flags", flags.names().map(|name| (name, None)), out)?,
            Type::Own(resource) => out.extend(["own<", self.resource(resource)?, ">"]),
            Type::Borrow(resource) => out.extend(["borrow<", self.resource(resource)?, ">"]),
            scalar => out.push_str(scalar_name(scalar).ok_or(
                "streams, futures and maps cannot pass between plugins; use a list, or a resource with a `next` method",
            )?),
        }
        Ok(())
    }

    fn group<'a>(
        &self,
        label: &str,
        members: impl IntoIterator<Item = (&'a str, Option<Type>)>,
        out: &mut String,
    ) -> Result<(), String> {
        out.extend([label, "<"]);
        for (index, (name, ty)) in members.into_iter().enumerate() {
            out.extend([if index == 0 { "" } else { ", " }, name]);
            if let Some(ty) = ty {
                out.push_str(if name.is_empty() { "" } else { ": " });
                self.write(&ty, out)?;
            }
        }
        out.push('>');
        Ok(())
    }

    fn resource(&self, ty: &ResourceType) -> Result<&str, String> {
        let (_, name) =
            self.resources.iter().find(|(known, _)| known == ty).ok_or("it uses an unnamed resource")?;
        if super::is_hosted(name) && !PORTABLE.contains(&&**name) {
            return Err(format!("a `{name}` cannot pass between plugins"));
        }
        Ok(name)
    }
}

fn scalar_name(ty: &Type) -> Option<&'static str> {
    Some(match ty {
        Type::Bool => "bool",
        Type::S8 => "s8",
        Type::U8 => "u8",
        Type::S16 => "s16",
        Type::U16 => "u16",
        Type::S32 => "s32",
        Type::U32 => "u32",
        Type::S64 => "s64",
        Type::U64 => "u64",
        Type::Float32 => "f32",
        Type::Float64 => "f64",
        Type::Char => "char",
        Type::String => "string",
        _ => return None,
    })
}

/// The two shapes around the first place where they differ.
pub fn difference<'a>(left: &'a str, right: &'a str) -> (&'a str, &'a str) {
    const CONTEXT: usize = 40;
    let at = left.bytes().zip(right.bytes()).take_while(|(a, b)| a == b).count();
    let around = |text: &'a str| {
        &text[text.floor_char_boundary(at.saturating_sub(CONTEXT))..text.floor_char_boundary(at + CONTEXT)]
    };
    (around(left), around(right))
}
