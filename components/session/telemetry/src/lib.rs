//! Exports traces of turns, requests and tool calls to an OpenTelemetry collector.

mod export;
mod otlp;
mod span;
mod tracer;

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::Deserialize;
use tenon_sdk::types::Event;
use tenon_sdk::{Error, Plugin, Result, Scope, State, exports, http};

use crate::span::Parent;
use crate::tracer::Tracer;

const PATH: &str = "/v1/traces";

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Config {
    endpoint: String,
    #[serde(default)]
    content: bool,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    #[serde(default)]
    resource: BTreeMap<String, String>,
    traceparent: Option<String>,
}

#[derive(Default)]
struct Settings {
    url: String,
    content: bool,
    headers: Vec<(String, String)>,
    resource: BTreeMap<String, String>,
    parent: Option<Parent>,
}

static SETTINGS: State<Option<Rc<Settings>>> = State::new(None);
/// By the id of the session.
static TRACERS: State<BTreeMap<String, Tracer>> = State::new(BTreeMap::new());

fn settings() -> Rc<Settings> {
    SETTINGS.get().unwrap_or_default()
}

struct Telemetry;

tenon_sdk::plugin!(Telemetry, exports: [session_event, agent_closing]);

impl Plugin for Telemetry {
    type Config = Config;

    async fn activate(
        Config { endpoint, content, headers, mut resource, traceparent }: Config,
    ) -> Result<()> {
        let url = format!("{}{PATH}", endpoint.trim().trim_end_matches('/').trim_end_matches(PATH));
        http::check(&url)?;
        let parent = traceparent.filter(|header| !header.is_empty()).map(|header| {
            Parent::parse(&header).ok_or_else(|| {
                Error::failed(
                    "INVALID_CONFIG",
                    format!("`traceparent` is not 00-TRACE-SPAN-FLAGS in hex: {header:?}"),
                )
            })
        });
        resource.entry("service.name".into()).or_insert("tenon".into());
        resource.entry("service.version".into()).or_insert(env!("CARGO_PKG_VERSION").into());
        let headers = headers.into_iter().collect();
        SETTINGS.set(Some(Rc::new(Settings {
            url,
            content,
            headers,
            resource,
            parent: parent.transpose()?,
        })));
        Ok(())
    }
}

impl exports::session_event::Guest for Telemetry {
    async fn appended(scope: &Scope, session: String, events: Vec<Event>) -> Result<()> {
        TRACERS.with(|tracers| {
            let starts_turn = events.iter().any(|event| event.type_ == "turn/start");
            let outer = starts_turn.then(|| around(tracers, scope)?.last_turn.clone()).flatten();
            let tracer = tracers.entry(session).or_insert_with_key(|session| Tracer::new(session));
            if starts_turn {
                tracer.place = Some(scope.place());
            }
            events.iter().for_each(|event| tracer.observe(event, outer.as_ref()));
        });
        Ok(())
    }
}

impl exports::agent_closing::Guest for Telemetry {
    async fn closing(scope: &Scope) -> Result<()> {
        let is_subagent = TRACERS.with(|tracers| {
            // One that has had no turn holds nothing, and is made anew when it does.
            tracers.retain(|_, tracer| tracer.place.is_some_and(|place| place != scope.place()));
            around(tracers, scope).is_some()
        });
        if !is_subagent {
            export::flush().await;
        }
        Ok(())
    }
}

/// That of the nearest agent around the one at the scope's place.
fn around<'a>(tracers: &'a BTreeMap<String, Tracer>, agent: &Scope) -> Option<&'a Tracer> {
    agent.lineage()[1..].iter().find_map(|&place| tracers.values().find(|it| it.place == Some(place)))
}
