//! Starts agents, keeps their inboxes, and marks the turns and steps that a loop runs.

mod agent;
mod commands;
mod events;
mod inbox;
mod loops;
mod start;
mod step;
mod turn;

use std::rc::Rc;

use tenon_sdk::exports::{agents, command_registry, loop_registry, steps};
use tenon_sdk::types::{AgentOptions, Delivery, Message, NextStep, Route, TurnEnd};
use tenon_sdk::{Error, NoConfig, PerAgent, Plugin, Registered, Result, Scope, llm};

use crate::agent::Agent;

static AGENTS: PerAgent<Rc<Agent>> = PerAgent::new();

struct Agents;

tenon_sdk::plugin!(Agents, exports: [agents, command_registry, loop_registry, steps]);

impl Plugin for Agents {
    type Config = NoConfig;
}

impl agents::Guest for Agents {
    type Agent = Handle;

    async fn start(options: AgentOptions) -> Result<agents::Agent> {
        let agent = Rc::new(start::start(options).await?);
        AGENTS.insert(&agent.settings.scope, agent.clone());
        Ok(agents::Agent::new(Handle(agent)))
    }
}

struct Handle(Rc<Agent>);

impl agents::GuestAgent for Handle {
    async fn id(&self) -> Result<String> {
        Ok(self.0.settings.id.clone())
    }

    async fn workspace(&self) -> Result<String> {
        Ok(self.0.settings.scope.ceiling().workspace)
    }

    async fn send(&self, message: Message, delivery: Delivery) -> Result<()> {
        self.0.send(message, delivery).await
    }

    async fn model(&self) -> Result<Route> {
        Ok(self.0.settings.route.borrow().clone())
    }

    async fn choose_model(&self, route: Route) -> Result<Route> {
        let route = llm::resolve(&self.0.settings.scope, route).await?;
        self.0.settings.route.replace(route.clone());
        Ok(route)
    }

    async fn commands(&self) -> Result<Vec<(String, String)>> {
        Ok(commands::list(&self.0.settings.scope))
    }

    async fn run_command(&self, line: String) -> Result<Option<String>> {
        let Some(command) = commands::parse(&self.0.settings.scope, &line) else { return Ok(None) };
        self.0.between_turns(command).await.map(Some)
    }

    async fn cancel(&self, reason: String) -> Result<()> {
        self.0.cancel(reason);
        Ok(())
    }

    async fn idle(&self) -> Result<Option<TurnEnd>> {
        Ok(self.0.idle().await)
    }

    async fn dispose(this: agents::Agent) {
        let Self(agent) = this.get();
        agent.close().await;
        AGENTS.remove(&agent.settings.scope);
    }
}

impl command_registry::Guest for Agents {
    type Registration = Registered;

    async fn register(name: String, summary: String) -> Result<command_registry::Registration> {
        commands::register(name, summary).map(command_registry::Registration::new)
    }
}

impl loop_registry::Guest for Agents {
    type Registration = Registered;

    async fn register() -> Result<loop_registry::Registration> {
        loops::register_caller().map(loop_registry::Registration::new)
    }
}

impl steps::Guest for Agents {
    async fn next(scope: &Scope, more: bool) -> Result<NextStep> {
        // A loop that outlived its own turn must not step the next one.
        if scope.is_cancelled() {
            return Err(Error::Cancelled);
        }
        let running = AGENTS.nearest(scope).and_then(|agent| Some((agent.running_turn()?, agent)));
        let (turn, agent) =
            running.ok_or_else(|| Error::failed("NO_TURN", "no turn is running in this scope"))?;
        step::next(&agent, &turn, more).await
    }
}
