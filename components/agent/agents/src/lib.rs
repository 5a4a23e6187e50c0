//! Starts agents, keeps their inboxes, and marks the turns and steps that a loop runs.

mod agent;
mod child;
mod commands;
mod descriptor;
mod ended;
mod events;
mod fork;
mod holds;
mod inbox;
mod loops;
mod providers;
mod start;
mod step;
mod topmost;
mod turn;

use std::rc::Rc;

use tenon_sdk::exports::{self, agents, command_registry, loop_registry, steps, subagent_registry};
use tenon_sdk::types::{AgentOptions, ChildOptions, Delivery, Message, NextStep, Route, TurnEnd};
use tenon_sdk::{Error, NoConfig, PerAgent, Plugin, Registered, Result, Scope, agent_started, llm};

use crate::agent::Agent;
use crate::commands::Timing;
use crate::holds::Hold;

static AGENTS: PerAgent<Rc<Agent>> = PerAgent::new();

struct Agents;

tenon_sdk::plugin!(
    Agents,
    exports: [
        agents, agent_scopes, command_registry, command_source_registry, inbox, loop_registry, steps,
        subagent_registry,
    ],
    optional: [agent_scopes, command_source_registry, inbox, subagent_registry, tool_limits],
);

impl Plugin for Agents {
    type Config = NoConfig;
}

impl agents::Guest for Agents {
    type Agent = Handle;

    async fn start(options: AgentOptions) -> Result<agents::Agent> {
        Ok(announce(start::start(None, options, None).await?).await)
    }

    async fn start_in(workspace: &Scope, options: AgentOptions, id: Option<String>) -> Result<agents::Agent> {
        Ok(announce(start::start(Some(workspace), options, id).await?).await)
    }

    async fn start_child(parent: &Scope, options: ChildOptions) -> Result<agents::Agent> {
        Ok(announce(child::start(&agent_of(parent)?, parent, options).await?).await)
    }

    async fn resume_child(parent: &Scope, id: String) -> Result<agents::Agent> {
        Ok(announce(child::resume(&agent_of(parent)?, parent, id).await?).await)
    }

    async fn depth(scope: &Scope) -> Result<u32> {
        Ok(agent_of(scope)?.settings.depth)
    }

    async fn tell_parent(scope: &Scope, message: Message) -> Result<()> {
        let parent = agent_of(scope)?.settings.delegation.as_ref().and_then(|it| it.parent.upgrade());
        let parent = parent.ok_or_else(|| Error::failed("NO_PARENT", "this agent works for no other"))?;
        parent.send(message, Delivery::Steer).await
    }

    async fn outlast(scope: &Scope) -> Result<Scope> {
        agent_of(scope)?.lasting_scope(scope)
    }

    async fn commands_at(scope: &Scope) -> Result<Vec<(String, String)>> {
        Ok(commands::list(scope).await)
    }
}

async fn announce(agent: Agent) -> agents::Agent {
    let agent = Rc::new(agent);
    AGENTS.insert(&agent.settings.scope, agent.clone());
    agent_started::started(&agent.settings.scope).await.ok();
    agents::Agent::new(Handle(agent))
}

fn agent_of(scope: &Scope) -> Result<Rc<Agent>> {
    AGENTS.nearest(scope).ok_or_else(|| Error::failed("NO_AGENT", "this scope belongs to no running agent"))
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

    async fn scope(&self) -> Result<Scope> {
        Ok(self.0.settings.scope.share())
    }

    async fn queued(&self) -> Result<Vec<(Message, Delivery)>> {
        Ok(self.0.inbox.borrow().queued())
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
        Ok(commands::list(&self.0.settings.scope).await)
    }

    async fn run_command(&self, line: String) -> Result<Option<String>> {
        match commands::parse(&self.0.settings.scope, &line).await {
            None => Ok(None),
            Some((Timing::BetweenTurns, command)) => self.0.between_turns(command).await.map(Some),
            Some((Timing::Anytime, command)) => self.0.beside_turns(command).await.map(Some),
        }
    }

    async fn cancel(&self, reason: String) -> Result<()> {
        self.0.cancel(reason);
        Ok(())
    }

    async fn idle(&self) -> Result<Option<TurnEnd>> {
        tenon_sdk::while_caller_lives(self.0.idle()).await
    }

    async fn settled(&self) -> Result<Option<TurnEnd>> {
        tenon_sdk::while_caller_lives(self.0.settled()).await
    }

    async fn holds(&self) -> Result<Vec<String>> {
        Ok(self.0.holds.reasons())
    }

    async fn close(&self) -> Result<()> {
        let mut is_closed = self.0.is_closed.lock().await;
        if !std::mem::replace(&mut *is_closed, true) {
            self.0.close().await;
            self.0.place.cancel();
            AGENTS.close(&self.0.settings.scope);
        }
        Ok(())
    }

    async fn dispose(this: agents::Agent) {
        this.get::<Self>().close().await.ok();
    }
}

impl command_registry::Guest for Agents {
    type Registration = Registered;

    async fn register(name: String, summary: String) -> Result<command_registry::Registration> {
        commands::register(name, summary, Timing::BetweenTurns).map(command_registry::Registration::new)
    }

    async fn register_anytime(name: String, summary: String) -> Result<command_registry::Registration> {
        commands::register(name, summary, Timing::Anytime).map(command_registry::Registration::new)
    }
}

impl exports::inbox::Guest for Agents {
    type Outstanding = Hold;

    async fn deliver(scope: &Scope, message: Message, delivery: Delivery) -> Result<()> {
        agent_of(scope)?.send(message, delivery).await
    }

    async fn hold(scope: &Scope, reason: String) -> Result<exports::inbox::Outstanding> {
        Ok(exports::inbox::Outstanding::new(agent_of(scope)?.holds.add(&reason)))
    }
}

impl loop_registry::Guest for Agents {
    type Registration = Registered;

    async fn register() -> Result<loop_registry::Registration> {
        loops::register_caller().map(loop_registry::Registration::new)
    }
}

impl subagent_registry::Guest for Agents {
    type Registration = Registered;

    async fn register(name: String) -> Result<subagent_registry::Registration> {
        providers::register(name).map(subagent_registry::Registration::new)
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
