//! The scope of the agent that all others in a lineage work for.

use tenon_sdk::exports::agent_scopes;
use tenon_sdk::{Error, Result, Scope};

use crate::{AGENTS, Agents};

impl agent_scopes::Guest for Agents {
    async fn topmost(scope: &Scope) -> Result<Scope> {
        let agent = AGENTS.enclosing(scope).pop();
        let agent =
            agent.ok_or_else(|| Error::failed("NO_AGENT", "this scope belongs to no running agent"))?;
        Ok(agent.settings.scope.share())
    }
}
