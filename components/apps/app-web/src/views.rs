//! The panels and tool views that plugins contribute.

use std::rc::Rc;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tenon_log::line::checked_json;
use tenon_sdk::exports::view_registry::{Guest, GuestRegistration, Registration};
use tenon_sdk::{Entry, Registered, Registry, Result, Scope, plugins, scopes, view_handler};

use crate::http::Response;
use crate::{Web, assets, changes, live, not_found, unguessable, usage};

const MAX_TITLE_CHARACTERS: usize = 64;

/// `sandbox` takes its origin away even if it is opened outside its frame.
const POLICY: &str = "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline'; \
    style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'; base-uri 'none'; form-action 'none'";
const START: &str = "<!doctype html><meta charset=utf-8>\
    <style>html{font:13px/1.5 system-ui,sans-serif}body{margin:10px}</style>";

struct View {
    /// A frame cannot send the token, so knowing this is what admits it.
    id: String,
    title: String,
    is_of_tool: bool,
    html: String,
}

static VIEWS: Registry<View> = Registry::new("view");

pub struct Shown {
    _entry: Registered,
}

impl Drop for Shown {
    fn drop(&mut self) {
        changes::announce();
    }
}

impl GuestRegistration for Shown {
    async fn dispose(_: Registration) {}
}

fn register(title: String, is_of_tool: bool, html: String) -> Result<Registration> {
    if !(1..=MAX_TITLE_CHARACTERS).contains(&title.chars().count()) {
        return Err(usage(format!("a view's name has 1 to {MAX_TITLE_CHARACTERS} characters")));
    }
    let (name, bytes) = (format!("{} {title}", if is_of_tool { "tool" } else { "panel" }), html.len());
    let _entry = VIEWS.add_sized(name, View { id: unguessable(), title, is_of_tool, html }, bytes)?;
    changes::announce();
    Ok(Registration::new(Shown { _entry }))
}

impl Guest for Web {
    type Registration = Shown;

    async fn register_panel(title: String, html: String) -> Result<Registration> {
        register(title, false, html)
    }

    async fn register_tool_view(tool: String, html: String) -> Result<Registration> {
        plugins::caller().ok_or_else(|| usage("only a plugin has views"))?.may("view", &tool)?;
        register(tool, true, html)
    }
}

fn scope_of(session: Option<&str>) -> Scope {
    session.and_then(live::find).map_or_else(scopes::own, |live| live.scope.share())
}

fn find(scope: &Scope, id: &str) -> Option<Rc<Entry<View>>> {
    VIEWS.visible(scope).into_iter().find(|entry| entry.value.id == id)
}

pub fn describe_all(session: Option<&str>) -> Vec<Value> {
    let describe = |entry: &Rc<Entry<View>>| {
        let View { id, title, is_of_tool, .. } = &entry.value;
        json!({ "id": id, "plugin": entry.owner.id(), "title": title, "tool": is_of_tool.then_some(title) })
    };
    VIEWS.visible(&scope_of(session)).iter().map(describe).collect()
}

pub async fn page(id: &str) -> Result<Response> {
    let entry =
        find(&scopes::own(), id).or_else(|| live::all().iter().find_map(|live| find(&live.scope, id)));
    let (entry, script) = (entry.ok_or_else(|| not_found("view"))?, assets::script("inside-frame.ts").await?);
    let mut response =
        Response::new(assets::HTML, format!("{START}<script>{script}</script>{}", entry.value.html));
    response.policy = POLICY;
    Ok(response)
}

#[derive(Deserialize)]
pub struct Ask {
    id: String,
    session: Option<String>,
    request: Box<RawValue>,
}

pub async fn ask(Ask { id, session, request }: Ask) -> Result<Box<RawValue>> {
    let (mut scope, _ends) = scope_of(session.as_deref()).cancellable();
    let entry = find(&scope, &id).ok_or_else(|| not_found("view"))?;
    // With no agent there is nobody whose right to write it could borrow.
    if session.as_deref().and_then(live::find).is_none() {
        scope = scope.narrow(&[], false);
    }
    checked_json(
        &view_handler::answer(&entry.owner, &scope, entry.value.title.clone(), request.get().into()).await?,
    )
}
