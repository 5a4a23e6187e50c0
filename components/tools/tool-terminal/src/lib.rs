//! Terminals that last from call to call, for programs that need one.

mod screen;
mod terminal;
mod tools;

use std::rc::Rc;

use tenon_sdk::{Error, NoConfig, PerAgent, Plugin, Result, Scope, exports};

use crate::terminal::Terminal;

#[derive(Default)]
struct Terminals {
    open: Vec<Rc<Terminal>>,
    /// Those that were closed count too.
    opened: u32,
}

static TERMINALS: PerAgent<Terminals> = PerAgent::new();

fn find(scope: &Scope, id: &str) -> Result<Rc<Terminal>> {
    let found = TERMINALS.with(scope, |all| all.open.iter().find(|terminal| terminal.id == id).cloned());
    found.ok_or_else(|| {
        let message = format!("there is no terminal {id:?}; see `terminal_list`. None outlasts its session");
        Error::failed("TERMINAL_NOT_FOUND", message)
    })
}

struct TerminalTools;

tenon_sdk::plugin!(
    TerminalTools,
    tools: [tools::Open, tools::Send, tools::Read, tools::Signal, tools::Close, tools::List],
    exports: [agent_disposed],
);

impl Plugin for TerminalTools {
    type Config = NoConfig;
}

impl exports::agent_disposed::Guest for TerminalTools {
    /// Their processes end with the agent's place.
    async fn disposed(scope: &Scope) -> Result<()> {
        TERMINALS.remove(scope);
        Ok(())
    }
}
