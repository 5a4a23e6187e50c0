//! `tenon sdk`: DeepSeek Harness's JSON-RPC, and the methods that it lacks.

mod client;
mod events;
mod methods;
mod session;

use tenon_sdk::types::{Delta, Event};
use tenon_sdk::{NoConfig, Plugin, Result, Scope, exports};

const HELP: &str = "\
Serves agents to a program, as JSON-RPC 2.0 on standard input and output, one message a line.
DeepSeek Harness's SDK drives it unchanged: give it this binary as `dsh_bin`.

Usage: tenon sdk [OPTIONS]
";

struct Sdk;

tenon_sdk::plugin!(
    Sdk,
    exports: [app, session_event, assistant_stream, tool_progress, agent_closing, agent_disposed],
    optional: [agents, llm_models, question_desk, session_keeper, session_query, session_reader, tools],
);

impl Plugin for Sdk {
    type Config = NoConfig;
}

impl exports::app::Guest for Sdk {
    async fn main(arguments: Vec<String>) -> Result<u8> {
        let server = match tenon_serve::options(arguments, HELP).await {
            Ok(options) => methods::Server::new(options),
            Err(code) => return Ok(code),
        };
        let handle = async |method: &str, params| server.handle(method, params).await;
        Ok(tenon_serve::serve(handle, session::close_all()).await)
    }
}

impl exports::session_event::Guest for Sdk {
    async fn appended(scope: &Scope, session: String, events: Vec<Event>) -> Result<()> {
        events::appended(scope, &session, &events);
        tenon_serve::keep_pace().await;
        Ok(())
    }
}

impl exports::assistant_stream::Guest for Sdk {
    async fn streamed(scope: &Scope, deltas: Vec<Delta>) -> Result<()> {
        client::streamed(scope, deltas);
        Ok(())
    }
}

impl exports::tool_progress::Guest for Sdk {
    async fn printed(scope: &Scope, call_id: String, text: String) -> Result<()> {
        client::printed(scope, &call_id, &text);
        Ok(())
    }
}

impl exports::agent_closing::Guest for Sdk {
    async fn closing(scope: &Scope) -> Result<()> {
        events::closing(scope);
        Ok(())
    }
}

impl exports::agent_disposed::Guest for Sdk {
    async fn disposed(scope: &Scope) -> Result<()> {
        events::disposed(scope);
        Ok(())
    }
}
