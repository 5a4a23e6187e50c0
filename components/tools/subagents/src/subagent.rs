//! One subagent, from its start to its answer.

use std::pin::pin;

use serde_json::json;
use tenon_common::calls::is_among;
use tenon_sdk::agents::{self, Agent};
use tenon_sdk::futures::StreamExt;
use tenon_sdk::futures::future::{Either, select};
use tenon_sdk::text::reminder;
use tenon_sdk::types::{ChildOptions, Delivery, FileKind, Message, Route, ToolLimit, TurnEnd};
use tenon_sdk::{Error, Result, Scope, fs, llm_models, places, session_reader};

use crate::config::Role;
use crate::report::Report;
use crate::task::{Order, Orders, note};
use crate::{config, crew, delegate, invalid, manage, ralph, tool_names, workflow};

const MAX_LABEL_CHARS: usize = 80;
/// The source of what a parent says. It is not `user`, which stands for a person.
const FROM_PARENT: &str = "subagent-task";
const DELEGATING: [&str; 6] =
    [delegate::FRESH, delegate::FORK, manage::INTERRUPT, manage::LIST, workflow::NAME, ralph::NAME];

const BRIEFING: &str = "You are a subagent. Another agent gave you the task below, and sees only your last \
    message, so put all that it needs there. Others may be working in this folder: touch only what the task needs.";
const FORK_BRIEFING: &str =
    "The conversation so far was that agent's. Do this task alone, and leave the rest to it.";

/// What the model asked for.
#[derive(Default)]
pub struct Request {
    pub label: String,
    pub prompt: String,
    pub forked: bool,
    pub agent: Option<String>,
    pub model: Option<String>,
    pub tools: Option<Vec<String>>,
    pub read_only: bool,
    pub cwd: Option<String>,
    /// It is to answer with `structured_output`.
    pub structured: bool,
}

pub struct Subagent {
    agent: Agent,
    pub id: String,
    pub label: String,
    pub scope: Scope,
    /// The id of the last reply that is not an answer to what it is doing now.
    earlier_reply: Option<String>,
}

impl Subagent {
    /// Also returns the message that sets it to work.
    pub async fn start(parent: &Scope, request: Request) -> Result<(Self, Message)> {
        let Request { label, prompt, forked, agent, model, tools, read_only, cwd, structured } = request;
        if prompt.trim().is_empty() {
            return Err(invalid("the prompt is empty; say what the subagent is to do"));
        }
        let role = role(agent);
        let is_steered =
            forked || structured || [&cwd, &model, &role.model, &role.preset].iter().any(|it| it.is_some());
        if role.provider.is_some() && (is_steered || tools.is_some() || role.tools.is_some()) {
            return Err(invalid(
                "an external agent has its own model and tools, takes no `cwd` or `schema`, and cannot be forked",
            ));
        }
        let cwd = match cwd.filter(|path| !path.is_empty()) {
            Some(path) => Some(folder(parent, path).await?),
            None => None,
        };
        let wanted = wanted_tools(tools, role.tools.clone())?;
        // The tools of another preset are known only from inside it.
        let has_own_preset = role.preset.is_some();
        if !has_own_preset {
            tool_names::check(parent, wanted.as_deref().unwrap_or_default()).await?;
        }
        let options = ChildOptions {
            label: label_of(if label.trim().is_empty() { &prompt } else { &label }),
            forked,
            route: route(parent, model, &role).await?,
            tools: tool_limit(parent, wanted.clone(), forked).await?,
            read_only: read_only || role.read_only,
            provider: role.provider,
            preset: role.preset,
        };
        let briefing = [Some(BRIEFING), forked.then_some(FORK_BRIEFING), role.instructions.as_deref()];
        let briefing = briefing.into_iter().flatten().collect::<Vec<_>>().join("\n");
        let task = from_parent(format!("{}\n{prompt}", reminder(&briefing)));
        let agent = agents::start_child(parent, options).await.map_err(name_roles)?;
        let subagent = Self::new(agent).await?;
        if has_own_preset
            && let Err(error) = tool_names::check(&subagent.scope, &wanted.unwrap_or_default()).await
        {
            subagent.close().await;
            return Err(error);
        }
        if let Some(cwd) = cwd {
            places::set_directory(&subagent.scope, &cwd)?;
            let change = json!({ "cwd": cwd, "workspace": parent.ceiling().workspace });
            note(&subagent.scope, "working-directory/change", change).await;
        }
        Ok((subagent, task))
    }

    pub async fn resume(parent: &Scope, id: String) -> Result<Self> {
        check_depth(parent).await?;
        Self::new(agents::resume_child(parent, id).await?).await
    }

    async fn new(agent: Agent) -> Result<Self> {
        let scope = agent.scope().await?;
        let descriptor = session_reader::last_event(&scope, "subagent/descriptor".into()).await?;
        let descriptor: serde_json::Value =
            descriptor.and_then(|event| serde_json::from_str(&event.data).ok()).unwrap_or_default();
        Ok(Self {
            id: agent.id().await?,
            label: descriptor["label"].as_str().unwrap_or_default().into(),
            earlier_reply: last_reply(&scope).await?.map(|reply| reply.id),
            agent,
            scope,
        })
    }

    /// Returns once it has nothing left to do, or has been told to stop.
    pub async fn work(&self, task: Message, orders: &mut Orders) -> Report {
        let end = async {
            self.agent.send(task, Delivery::FollowUp).await?;
            self.obey(orders).await
        };
        let end = match end.await {
            Ok(end) => end,
            Err(error) => return error.into(),
        };
        let reply = last_reply(&self.scope).await.ok().flatten();
        let reply = reply.filter(|reply| Some(&reply.id) != self.earlier_reply.as_ref());
        Report::of_turn(end, reply.map(|reply| reply.text()).filter(|text| !text.trim().is_empty()))
    }

    async fn obey(&self, orders: &mut Orders) -> Result<TurnEnd> {
        loop {
            let (mut settled, mut was_told) = (pin!(self.agent.settled()), false);
            let end = loop {
                match select(orders.next(), &mut settled).await {
                    Either::Right((end, _)) => break end?,
                    Either::Left((Some(Order::Tell(text, receipt)), _)) => {
                        receipt.send(self.agent.send(from_parent(text), Delivery::Steer).await).ok();
                        was_told = true;
                    }
                    Either::Left((Some(Order::Stop(reason)), _)) => {
                        self.agent.cancel(reason.clone()).await?;
                        return Ok(TurnEnd::Aborted(reason));
                    }
                    Either::Left((None, _)) => return Err(Error::Cancelled),
                }
            };
            // It may have settled just before it was told more.
            if !was_told {
                return Ok(end.unwrap_or(TurnEnd::Completed));
            }
        }
    }

    /// Its memory and commands go. Its log stays, and can be resumed.
    pub async fn close(self) {
        if let Err(error) = self.agent.close().await {
            tenon_sdk::warn!("the subagent `{}` did not close: {error}", self.id);
        }
    }
}

pub fn from_parent(text: String) -> Message {
    Message::user(FROM_PARENT, text)
}

pub fn label_of(text: &str) -> String {
    let words = text.split_whitespace().take(MAX_LABEL_CHARS).collect::<Vec<_>>().join(" ");
    words.chars().filter(|it| !it.is_control()).take(MAX_LABEL_CHARS).collect()
}

async fn folder(scope: &Scope, path: String) -> Result<String> {
    let found = fs::stat(scope, path).await?;
    if found.kind != FileKind::Directory {
        return Err(invalid(format!("`cwd` must be a folder, and {} is not", found.path)));
    }
    Ok(found.path)
}

async fn last_reply(scope: &Scope) -> Result<Option<Message>> {
    session_reader::last_message(scope, "model".into()).await
}

/// A name that no role has is taken for a provider's.
fn role(name: Option<String>) -> Role {
    let Some(name) = name.filter(|name| !name.is_empty()) else { return Role::default() };
    config().agents.get(&name).cloned().unwrap_or_else(|| Role { provider: Some(name), ..Role::default() })
}

fn name_roles(error: Error) -> Error {
    if error.code() != "NO_PROVIDER" {
        return error;
    }
    let roles: String = config().agents.keys().map(|name| format!(", or use {name:?}")).collect();
    Error::failed("NO_PROVIDER", format!("{error}. Leave `agent` out{roles}"))
}

/// Returns how many more levels may follow that of a new subagent.
pub async fn check_depth(parent: &Scope) -> Result<u32> {
    let (depth, limit) = (agents::depth(parent).await?, config().max_depth);
    limit.checked_sub(depth.saturating_add(1)).ok_or_else(|| {
        Error::failed("TOO_DEEP", format!("subagents nest only {limit} deep, so do this work yourself"))
    })
}

fn wanted_tools(asked: Option<Vec<String>>, of_role: Option<Vec<String>>) -> Result<Option<Vec<String>>> {
    // Models fill an optional list with `[]`.
    let asked = asked.filter(|tools| !tools.is_empty());
    if asked.is_some() && of_role.is_some() {
        return Err(invalid("this agent has a fixed set of tools; leave `tools` out"));
    }
    Ok(asked.or(of_role))
}

async fn tool_limit(parent: &Scope, mut only: Option<Vec<String>>, forked: bool) -> Result<ToolLimit> {
    let mut except = config().withheld_tools.clone();
    if check_depth(parent).await? == 0 {
        except.extend(DELEGATING.map(String::from));
    }
    if let Some(only) = &mut only {
        if only.iter().any(|name| tool_names::is_mcp(name)) {
            only.extend(tool_names::MCP_ON_DEMAND.map(String::from));
        }
        if is_among("bash", only) {
            only.extend(tool_names::FOR_JOBS.map(String::from));
        }
        only.extend([manage::SEND, crew::STRUCTURED_OUTPUT].map(String::from));
    }
    Ok(ToolLimit { only, except, stays_listed: forked })
}

/// The model may not send the work to another provider unless a person has allowed that.
async fn route(parent: &Scope, asked: Option<String>, role: &Role) -> Result<Route> {
    let named = |model: &str| {
        let (provider, model) = model.split_once('/').map_or((None, model), |(it, rest)| (Some(it), rest));
        Route { provider: provider.map(String::from), model: Some(model.into()), ..Route::default() }
    };
    let route = match (&role.model, asked.filter(|model| !model.is_empty())) {
        (Some(_), Some(_)) => return Err(invalid("this agent has a fixed model; leave `model` out")),
        (Some(model), None) => named(model),
        (None, None) => Route::default(),
        (None, Some(model)) if config().models.contains(&model) => named(&model),
        (None, Some(model)) => {
            let (own, route) = (llm_models::current(parent).await?.provider, named(&model));
            let is_named = |name: &String| route.provider.as_ref() == Some(name);
            let providers = llm_models::providers(parent).await?;
            match providers.iter().find(|it| is_named(&it.name) || it.aliases.iter().any(is_named)) {
                // A model's own name may hold a slash.
                None => Route { model: Some(model), ..Route::default() },
                Some(provider) if provider.name == own => route,
                Some(_) => {
                    return Err(Error::Denied(format!(
                        "{model:?} is not a model of {own}. Leave `model` out; the user can allow it under \
                         `models` in the config of the row `subagents`"
                    )));
                }
            }
        }
    };
    Ok(Route { reasoning_effort: role.effort.clone(), ..route })
}
