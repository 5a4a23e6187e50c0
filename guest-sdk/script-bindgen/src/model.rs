//! The interfaces of `tenon:agent`, as scripts see them.

use anyhow::{Context, Result, bail, ensure};
use heck::ToLowerCamelCase;
use wit_bindgen_core::wit_parser::{
    self, Docs, Handle, InterfaceId, Resolve, Type, TypeDefKind, TypeId, TypeOwner,
};

pub struct Api {
    pub(crate) resolve: Resolve,
    pub(crate) interfaces: Vec<Interface>,
}

pub(crate) struct Interface {
    pub id: InterfaceId,
    /// Such as `pre-step`.
    pub name: String,
    /// `service`, `callback`, or the mode of an event.
    pub kind: String,
    pub docs: Docs,
    pub resources: Vec<TypeId>,
    /// Without each resource's `dispose`.
    pub functions: Vec<Function>,
}

pub(crate) struct Function {
    pub name: String,
    pub docs: Docs,
    /// The resource, if this is a method. Its `self` is not among the parameters.
    pub resource: Option<TypeId>,
    pub params: Vec<Param>,
    pub ok: Option<Type>,
}

pub(crate) struct Param {
    pub name: String,
    pub ty: Type,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Value,
    Borrowed(TypeId),
    /// The scope of the call, which scripts never pass by hand.
    Scope,
    /// The plugin that a callback is for. The callee is not told its own name.
    Callee,
}

impl Api {
    /// For a build script. An interface that scripts cannot use is left out, with a warning.
    pub fn read(wit: &str) -> Result<Self> {
        println!("cargo::rerun-if-changed={wit}");
        let mut resolve = Resolve::default();
        let (package, _) = resolve.push_dir(wit)?;
        let mut api = Self { resolve, interfaces: Vec::new() };
        for (name, id) in api.resolve.packages[package].interfaces.clone() {
            match api.interface(&name, id) {
                Ok(interface) if interface.functions.is_empty() => {}
                Ok(interface) => api.interfaces.push(interface),
                Err(why) => println!("cargo::warning=scripts cannot use `{name}`: {why:#}"),
            }
        }
        Ok(api)
    }

    fn interface(&self, name: &str, id: InterfaceId) -> Result<Interface> {
        let interface = &self.resolve.interfaces[id];
        let label = interface.docs.contents.as_deref().and_then(|docs| docs.split(':').next());
        let kind = label.unwrap_or_default().trim().to_lowercase().replace("event, ", "");
        let is_resource = |id: &TypeId| matches!(self.resolve.types[*id].kind, TypeDefKind::Resource);
        let functions = interface.functions.values().filter(|function| !function.name.ends_with(".dispose"));
        let functions = functions.map(|it| self.function(it, id, &kind).with_context(|| it.name.clone()));
        Ok(Interface {
            functions: functions.collect::<Result<_>>()?,
            resources: interface.types.values().copied().filter(is_resource).collect(),
            docs: interface.docs.clone(),
            name: name.to_owned(),
            id,
            kind,
        })
    }

    fn function(&self, function: &wit_parser::Function, owner: InterfaceId, kind: &str) -> Result<Function> {
        let resource = match function.kind {
            wit_parser::FunctionKind::AsyncFreestanding => None,
            wit_parser::FunctionKind::AsyncMethod(resource) => Some(resource),
            _ => bail!("it is neither an async function nor an async method"),
        };
        let mut params: Vec<Param> = Vec::new();
        for wit_parser::Param { name, ty, .. } in function.params.iter().skip(resource.iter().len()) {
            let role = match self.kind_of(*ty) {
                Some(TypeDefKind::Handle(Handle::Borrow(id))) => match self.definition(*id) {
                    _ if kind == "callback" && params.is_empty() => Role::Callee,
                    id if self.is(id, "scopes", "scope")
                        && params.iter().all(|it| it.role != Role::Scope) =>
                    {
                        Role::Scope
                    }
                    id if self.owner(id) == Some(owner) => {
                        bail!("it borrows a resource of its own interface")
                    }
                    id => Role::Borrowed(id),
                },
                _ => self.check(*ty).map(|()| Role::Value)?,
            };
            params.push(Param { name: name.to_lower_camel_case(), ty: *ty, role });
        }
        let Some(TypeDefKind::Result(result)) = function.result.and_then(|ty| self.kind_of(ty)) else {
            bail!("it returns no `result`");
        };
        let is_kernel_error =
            |ty| matches!(ty, Type::Id(id) if self.is(self.definition(id), "types", "error"));
        ensure!(result.err.is_some_and(is_kernel_error), "its error is not the kernel's");
        result.ok.into_iter().try_for_each(|ty| self.check(ty))?;
        let (name, docs) = (function.item_name().to_owned(), function.docs.clone());
        Ok(Function { name, docs, resource, params, ok: result.ok })
    }

    fn check(&self, ty: Type) -> Result<()> {
        let parts = match self.kind_of(ty) {
            None if matches!(ty, Type::ErrorContext) => bail!("it has an `error-context`"),
            None | Some(TypeDefKind::Enum(_) | TypeDefKind::Handle(Handle::Own(_))) => Vec::new(),
            Some(TypeDefKind::Type(ty) | TypeDefKind::List(ty) | TypeDefKind::Option(ty)) => vec![*ty],
            Some(TypeDefKind::Tuple(tuple)) => tuple.types.clone(),
            Some(TypeDefKind::Record(record)) => record.fields.iter().map(|field| field.ty).collect(),
            Some(TypeDefKind::Variant(variant)) => variant.cases.iter().filter_map(|case| case.ty).collect(),
            Some(TypeDefKind::Result(result)) => result.ok.into_iter().chain(result.err).collect(),
            Some(other) => bail!("it has a nested `{}`", other.as_str()),
        };
        parts.into_iter().try_for_each(|ty| self.check(ty))
    }

    /// Looks through `use` and aliases.
    pub(crate) fn definition(&self, mut id: TypeId) -> TypeId {
        while let TypeDefKind::Type(Type::Id(aliased)) = self.resolve.types[id].kind {
            id = aliased;
        }
        id
    }

    pub(crate) fn kind_of(&self, ty: Type) -> Option<&TypeDefKind> {
        let Type::Id(id) = ty else { return None };
        Some(&self.resolve.types[self.definition(id)].kind)
    }

    pub(crate) fn owner(&self, id: TypeId) -> Option<InterfaceId> {
        match self.resolve.types[id].owner {
            TypeOwner::Interface(owner) => Some(owner),
            _ => None,
        }
    }

    /// Such as `tenon:agent/pre-step`.
    pub(crate) fn full_name(&self, interface: InterfaceId) -> String {
        let id = self.resolve.id_of(interface).unwrap_or_default();
        id.split('@').next().unwrap_or_default().to_owned()
    }

    pub(crate) fn name(&self, id: TypeId) -> &str {
        self.resolve.types[id].name.as_deref().unwrap_or_default()
    }

    /// Whether it is this type of `tenon:kernel`.
    pub(crate) fn is(&self, id: TypeId, interface: &str, name: &str) -> bool {
        let is_there = |owner| self.full_name(owner) == format!("tenon:kernel/{interface}");
        self.name(id) == name && self.owner(id).is_some_and(is_there)
    }
}

impl Interface {
    /// Its name in `ctx`.
    pub fn property(&self) -> String {
        self.name.to_lower_camel_case()
    }

    pub fn is_event(&self) -> bool {
        !matches!(self.kind.as_str(), "service" | "callback")
    }

    pub fn functions_of(&self, resource: Option<TypeId>) -> impl Iterator<Item = &Function> {
        self.functions.iter().filter(move |function| function.resource == resource)
    }

    pub fn free_functions(&self) -> impl Iterator<Item = &Function> {
        self.functions_of(None)
    }
}

impl Function {
    pub fn property(&self) -> String {
        self.name.to_lower_camel_case()
    }
}
