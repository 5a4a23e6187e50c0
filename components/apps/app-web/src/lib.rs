//! `tenon web`: serves the page in `page/`, and the API that it calls.

mod activity;
mod api;
mod arguments;
mod asks;
mod assets;
mod changes;
mod conversation;
mod gate;
mod http;
mod keeping;
mod live;
mod markdown;
mod plugins;
mod settings;
mod trajectory;
mod transcript;
mod transcripts;
mod uploads;
mod views;
mod watch;

use std::rc::Rc;

use serde::Deserialize;
use tenon_app::Style;
use tenon_app::view::Prices;
use tenon_sdk::console::{self, Channel};
use tenon_sdk::http_server::{self, Exchange, Listener};
use tenon_sdk::types::{Delta, Event};
use tenon_sdk::{Error, Plugin, Result, Scope, exports, spawn_local};

use crate::arguments::Arguments;
use crate::gate::Gate;
use crate::http::{Request, Response};

struct Web;

tenon_sdk::plugin!(
    Web,
    exports: [app, view_registry, session_event, assistant_stream, tool_progress, agent_disposed],
    optional: [agents, approvals, fs, fs_writer, llm_models, question_desk, session_archive, session_keeper, session_query],
);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Config {
    prices: Prices,
}

impl Plugin for Web {
    type Config = Config;

    async fn activate(config: Config) -> Result<()> {
        transcripts::PRICES.set(config.prices);
        Ok(())
    }
}

impl exports::app::Guest for Web {
    async fn main(arguments: Vec<String>) -> Result<u8> {
        let started = match Arguments::parse(arguments) {
            Ok(Some(arguments)) => start(arguments).await,
            Ok(None) => return tenon_app::print(include_str!("help.txt")).await.map(|()| 0),
            Err(mistake) => Err(usage(format!("{mistake}\n  see `tenon web --help`"))),
        };
        let (listener, gate) = match started {
            Ok(started) => started,
            Err(error) => return Ok(tenon_app::refuse(Style::Plain, error).await),
        };
        loop {
            spawn_local(serve(listener.next().await?, gate.clone()));
        }
    }
}

async fn start(
    Arguments { host, port, trusted_hosts, opens, options }: Arguments,
) -> Result<(Listener, Rc<Gate>)> {
    let listener = http_server::listen(&host.to_string(), port).map_err(|error| match error.code() {
        "ADDRESS_IN_USE" => usage(format!("{error}\n  choose another with --port, where 0 picks a free one")),
        _ => error,
    })?;
    asks::attend()?;
    settings::adopt(options).await?;
    let gate = Gate::new(host, trusted_hosts);
    let mut address = listener.address();
    if host.is_unspecified() {
        address = address.replace("0.0.0.0", "127.0.0.1").replace("[::]", "[::1]");
    }
    console::write(Channel::Stdout, format!("http://{address}/?token={}\n", gate.token())).await?;
    let mut remarks = String::from("Whoever has that address can act as you. Ctrl-C stops Tenon.\n");
    if !host.is_loopback() {
        remarks += "warning: other machines can connect, and nothing is encrypted; an SSH tunnel is safer\n";
    }
    if opens && let Err(error) = listener.open_in_browser(&format!("/?ticket={}", gate.issue_ticket())) {
        remarks += &format!("Open it yourself: {error}\n");
    }
    console::write(Channel::Stderr, remarks).await?;
    Ok((listener, Rc::new(gate)))
}

async fn serve(exchange: Exchange, gate: Rc<Gate>) {
    let request = Request::new(exchange);
    let response = route(&request, &gate).await.unwrap_or_else(Response::failure);
    request.respond(response);
}

async fn route(request: &Request, gate: &Gate) -> Result<Response> {
    gate.check_source(request)?;
    let Some(name) = request.path().strip_prefix("/api/") else {
        request.require_method("GET")?;
        return match request.path().strip_prefix("/view/") {
            Some(id) => views::page(id).await,
            None => assets::get(request.path()).await,
        };
    };
    if name == "sign-in" {
        return Response::json(&gate.sign_in(request)?);
    }
    gate.check_token(request)?;
    request.require_method("POST")?;
    api::call(name, request).await
}

fn usage(mistake: impl Into<String>) -> Error {
    Error::failed("USAGE", mistake.into())
}

fn not_found(what: &str) -> Error {
    Error::failed("NOT_FOUND", format!("there is no such {what}"))
}

/// 122 random bits.
fn unguessable() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}

impl exports::session_event::Guest for Web {
    async fn appended(scope: &Scope, session: String, events: Vec<Event>) -> Result<()> {
        activity::note(scope, &session, &events);
        transcripts::append(&session, events);
        changes::announce();
        Ok(())
    }
}

impl exports::assistant_stream::Guest for Web {
    async fn streamed(scope: &Scope, deltas: Vec<Delta>) -> Result<()> {
        activity::stream(scope, deltas);
        Ok(())
    }
}

impl exports::tool_progress::Guest for Web {
    async fn printed(scope: &Scope, call_id: String, text: String) -> Result<()> {
        activity::print(scope, &call_id, &text);
        Ok(())
    }
}

impl exports::agent_disposed::Guest for Web {
    async fn disposed(scope: &Scope) -> Result<()> {
        activity::forget(scope);
        Ok(())
    }
}
