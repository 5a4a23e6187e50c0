//! Reads a row's grants. What is not named is denied.

use tenon_config::{Grants, Row};

use crate::plugin::{APP, Interface, Kind, LIFECYCLE, Plugin};

/// The part that a row plays in an interface that it exports.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It provides the service, or ends the waterfall.
    Provider,
    Listener,
    /// It is reached only by a handle that names it, or by the kernel.
    Callee,
}

/// `None` if the row may not export the interface.
pub fn role(row: &Row, export: &Interface) -> Option<Role> {
    let provides = names(&row.grants.provide, &export.name);
    match export.kind {
        _ if &*export.name == LIFECYCLE => Some(Role::Callee),
        Kind::Service | Kind::Waterfall if provides => Some(Role::Provider),
        Kind::Callback if provides => Some(Role::Callee),
        kind if kind.is_event() && names(&row.grants.listen, &export.name) => Some(Role::Listener),
        _ => None,
    }
}

/// An export that the manifest calls optional needs no grant, and without one is never called. So a plugin
/// can gain one and still fit the rows that were written for it. Callbacks and the app are reached without
/// a role being looked up, so they always need theirs.
pub fn may_lie_unused(plugin: &Plugin, export: &Interface) -> bool {
    export.kind != Kind::Callback && &*export.name != APP && names(&plugin.manifest.optional, &export.name)
}

pub fn names(granted: &[String], interface: &str) -> bool {
    granted.iter().any(|name| name == interface)
}

/// Whether a grant that a provider defines covers `value`.
pub fn allows(grants: &Grants, grant: &str, value: &str) -> bool {
    let matches = |pattern: &String| match pattern.strip_suffix('*') {
        Some(prefix) => value.starts_with(prefix),
        None => pattern == value,
    };
    grants.allow.get(grant).is_some_and(|patterns| patterns.iter().any(matches))
}

/// The first grant in `wanted` that goes beyond `held`.
pub fn excess(wanted: &Grants, held: &Grants) -> Option<&'static str> {
    fn subset<T: PartialEq>(wanted: &[T], held: &[T]) -> bool {
        wanted.iter().all(|item| held.contains(item))
    }
    // Naming every field makes a new kind of grant a compile error here.
    let Grants {
        import,
        provide,
        listen,
        files,
        settings,
        process,
        http,
        serve,
        console,
        consent,
        store,
        scopes,
        inspect,
        mount,
        allow,
    } = wanted;
    [
        ("import", subset(import, &held.import)),
        ("provide", subset(provide, &held.provide)),
        ("listen", subset(listen, &held.listen)),
        ("files", *files <= held.files),
        // Only the launcher reads them, and only for configured rows.
        ("settings", settings.is_empty()),
        ("process", *process <= held.process),
        ("http", subset(http, &held.http)),
        ("serve", *serve <= held.serve),
        ("console", *console <= held.console),
        // A child may be a model's work, so it never speaks for a person.
        ("consent", !consent),
        ("store", store.is_none() || *store == held.store),
        ("scopes", *scopes <= held.scopes),
        ("inspect", *inspect <= held.inspect),
        ("mount", *mount <= held.mount),
        ("allow", allow.iter().all(|(grant, values)| values.iter().all(|value| allows(held, grant, value)))),
    ]
    .into_iter()
    .find_map(|(name, within)| (!within).then_some(name))
}
