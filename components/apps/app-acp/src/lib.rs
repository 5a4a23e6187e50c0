//! `tenon acp`: version 1 of the Agent Client Protocol, by which an editor drives agents.

mod asking;
mod content;
mod methods;
mod modes;
mod options;
mod prompt;
mod session;
mod updates;

use serde::Deserialize;
use tenon_app::family;
use tenon_app::view::Prices;
use tenon_sdk::types::{Delta, Event};
use tenon_sdk::{Plugin, Result, Scope, State, exports};
use tenon_serve::desks;

const HELP: &str = "\
Serves agents to an editor, by the Agent Client Protocol on standard input and output.

Usage: tenon acp [OPTIONS]
";

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    /// To offer beside the default model of each provider, as `PROVIDER/MODEL`.
    #[serde(default)]
    models: Vec<String>,
    #[serde(default)]
    prices: Prices,
}

/// What the editor can do beyond the least that the protocol asks.
#[derive(Clone, Copy)]
struct Client {
    shows_notices: bool,
    shows_forms: bool,
}

static CONFIG: State<Config> = State::new(Config { models: Vec::new(), prices: Prices::new() });
static CLIENT: State<Client> = State::new(Client { shows_notices: false, shows_forms: false });

struct Acp;

tenon_sdk::plugin!(
    Acp,
    exports: [app, session_event, assistant_stream, tool_progress, agent_disposed],
    optional: [agents, approvals, llm_models, mcp_servers, question_desk, session_archive, session_keeper, session_query],
);

impl Plugin for Acp {
    type Config = Config;

    async fn activate(config: Config) -> Result<()> {
        CONFIG.set(config);
        Ok(())
    }
}

impl exports::app::Guest for Acp {
    async fn main(arguments: Vec<String>) -> Result<u8> {
        let options = match tenon_serve::options(arguments, HELP).await {
            Ok(options) => options,
            Err(code) => return Ok(code),
        };
        let _approvals = desks::approvals(asking::approve)?;
        // Without its row, the tools that ask say that nobody is there.
        let _questions = desks::questions(asking::ask).await;
        let handle = async |method: &str, params| methods::handle(&options, method, params).await;
        Ok(tenon_serve::serve(handle, session::close_all()).await)
    }
}

impl exports::session_event::Guest for Acp {
    async fn appended(scope: &Scope, session: String, events: Vec<Event>) -> Result<()> {
        let lineage = scope.lineage();
        family::note(&lineage, &session);
        session::appended(family::sessions(&lineage).last().unwrap_or(&session), &session, events);
        tenon_serve::keep_pace().await;
        Ok(())
    }
}

impl exports::assistant_stream::Guest for Acp {
    async fn streamed(scope: &Scope, deltas: Vec<Delta>) -> Result<()> {
        // A subagent's words are for its parent.
        if let [id] = &family::sessions(&scope.lineage())[..]
            && let Ok(session) = session::find(id)
        {
            session.screen.borrow_mut().stream(deltas);
        }
        Ok(())
    }
}

impl exports::tool_progress::Guest for Acp {
    async fn printed(scope: &Scope, call_id: String, text: String) -> Result<()> {
        if let Some((session, source)) = session::of(&family::sessions(&scope.lineage())) {
            session.screen.borrow_mut().print(&source, &call_id, &text);
        }
        Ok(())
    }
}

impl exports::agent_disposed::Guest for Acp {
    async fn disposed(scope: &Scope) -> Result<()> {
        if let Some((session, source)) = session::of(&family::sessions(&scope.lineage())) {
            session.screen.borrow_mut().forget_subagent(&source);
        }
        family::forget(scope.place());
        Ok(())
    }
}
