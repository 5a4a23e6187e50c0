//! What holds of a session now, as opposed to what has happened in it.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tenon_log::inbox::{self, Queue, Queues, Splice};
use tenon_log::summary::{model_named, title};

use super::{Prices, Tokens, Usage, items, joined, text};

/// Of jobs, and of subagents.
const MAX_ENDED: usize = 20;

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// The start of the first message, until the session is named.
    pub title: String,
    /// A turn is open.
    pub running: bool,
    /// That of the last request, as `provider/model`. `agent.model` has that of the next.
    pub model: Option<String>,
    pub effort: Option<String>,
    pub permission: Option<String>,
    pub cwd: String,
    pub plan_mode: bool,
    pub todos: Vec<Todo>,
    pub goal: Option<Goal>,
    /// All that run and the last that ended, the oldest first. So are the subagents.
    pub jobs: Vec<Job>,
    pub subagents: Vec<Subagent>,
    /// What the person has sent and no step has taken yet.
    pub queued: Vec<Queued>,
    pub usage: Usage,
    /// All that waits, since a splice goes by position.
    #[serde(skip)]
    inbox: Queues<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Part {
    Title,
    Running,
    /// With the effort.
    Model,
    Permission,
    Cwd,
    PlanMode,
    Todos,
    Goal,
    Jobs,
    Subagents,
    Queued,
    Usage,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Todo {
    pub content: String,
    pub status: TodoState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TodoState {
    Pending,
    InProgress,
    Completed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Goal {
    pub objective: String,
    /// `active`, `paused`, `blocked` or `complete`.
    pub phase: String,
    pub rounds: u64,
    pub max_rounds: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Job {
    pub id: String,
    pub label: String,
    pub started_ms: Option<u64>,
    pub running: bool,
    /// How it ended, such as `exit code: 0`.
    pub outcome: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Subagent {
    /// That of its session.
    pub id: String,
    pub label: String,
    pub running: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Queued {
    pub id: String,
    pub text: String,
    /// It joins the next step, and not the next turn.
    pub steers: bool,
}

impl Status {
    pub(super) fn new(workspace: &str) -> Self {
        Self { cwd: workspace.into(), ..Self::default() }
    }

    /// Returns the parts that the event has changed.
    pub(super) fn note(&mut self, kind: &str, data: &Value, prices: &Prices) -> Vec<Part> {
        let optional = |value: &Value| value.as_str().map(String::from);
        match kind {
            "turn/start" | "turn/end" => set(&mut self.running, kind == "turn/start", Part::Running),
            "session/title" => set(&mut self.title, title(&text(&data["title"])), Part::Title),
            "user/message" if data["source"]["kind"] == "user" && self.title.is_empty() => {
                set(&mut self.title, title(&joined(&data["content"], "text")), Part::Title)
            }
            "request/header" => {
                let config = &data["header"]["config"];
                (self.model, self.effort) = (model_named(config), optional(&config["reasoningEffort"]));
                vec![Part::Model]
            }
            "permission/preset" => set(&mut self.permission, optional(&data["preset"]), Part::Permission),
            "working-directory/change" if data["cwd"].is_string() => {
                set(&mut self.cwd, text(&data["cwd"]), Part::Cwd)
            }
            "plan/mode" => set(&mut self.plan_mode, data["active"] == true, Part::PlanMode),
            "todo/write" => set(&mut self.todos, items(&data["todos"]).map(Todo::of).collect(), Part::Todos),
            "goal/change" => set(&mut self.goal, Goal::of(data), Part::Goal),
            inbox::SPLICED => {
                let before = std::mem::take(&mut self.inbox);
                self.inbox = Splice::deserialize(data).map(|splice| splice.apply(before)).unwrap_or_default();
                set(&mut self.queued, Queued::all(&self.inbox), Part::Queued)
            }
            "job/registered" | "job/settled" => self.note_job(data, kind == "job/registered"),
            "subagent/catalog" | "tool-workflow/agent-start" => {
                self.note_subagent(&data["childId"], data["label"].as_str(), true)
            }
            "subagent/settled" | "tool-workflow/agent-end" => {
                self.note_subagent(&data["childId"], None, false)
            }
            "assistant/message" | "assistant/aside" if data["usage"].is_object() => {
                let tokens = Tokens::of(&data["usage"]);
                let model = model_named(&data["message"]["source"]);
                self.usage.add(tokens, model.and_then(|model| prices.get(&model)));
                if kind == "assistant/message" {
                    self.usage.context_tokens = tokens.prompt() + tokens.output_tokens;
                }
                vec![Part::Usage]
            }
            "session/end-seed" => self.end_work(),
            _ => Vec::new(),
        }
    }

    fn note_job(&mut self, data: &Value, running: bool) -> Vec<Part> {
        let id = text(&data["jobId"]);
        let index = self.jobs.iter().position(|job| job.id == id).unwrap_or_else(|| {
            let (label, started_ms) = (text(&data["label"]), data["startedAt"].as_u64());
            self.jobs.push(Job { id, label, started_ms, running, outcome: None });
            self.jobs.len() - 1
        });
        self.jobs[index].running = running;
        self.jobs[index].outcome = data["detail"].as_str().or(data["status"].as_str()).map(String::from);
        drop_oldest_ended(&mut self.jobs, |job| job.running);
        vec![Part::Jobs]
    }

    fn note_subagent(&mut self, id: &Value, label: Option<&str>, running: bool) -> Vec<Part> {
        match (self.subagents.iter_mut().find(|known| *id == *known.id), label) {
            (Some(known), _) => known.running = running,
            (None, Some(label)) => {
                self.subagents.push(Subagent { id: text(id), label: label.into(), running })
            }
            (None, None) => return Vec::new(),
        }
        drop_oldest_ended(&mut self.subagents, |subagent| subagent.running);
        vec![Part::Subagents]
    }

    /// Nothing that ran outlives the agent that ran it.
    fn end_work(&mut self) -> Vec<Part> {
        self.jobs.iter_mut().for_each(|job| job.running = false);
        self.subagents.iter_mut().for_each(|subagent| subagent.running = false);
        let parts = [(Part::Jobs, self.jobs.len()), (Part::Subagents, self.subagents.len())];
        parts.into_iter().filter(|&(_, count)| count > 0).map(|(part, _)| part).collect()
    }
}

fn set<T: PartialEq>(field: &mut T, value: T, part: Part) -> Vec<Part> {
    if std::mem::replace(field, value) == *field { Vec::new() } else { vec![part] }
}

fn drop_oldest_ended<T>(list: &mut Vec<T>, is_running: impl Fn(&T) -> bool) {
    let ended: Vec<_> = (0..list.len()).filter(|&index| !is_running(&list[index])).collect();
    if ended.len() > MAX_ENDED {
        list.remove(ended[0]);
    }
}

impl Todo {
    fn of(item: &Value) -> Self {
        let status = match item["status"].as_str() {
            Some("completed") => TodoState::Completed,
            Some("in_progress") => TodoState::InProgress,
            _ => TodoState::Pending,
        };
        Self { content: text(&item["content"]), status }
    }
}

impl Goal {
    fn of(change: &Value) -> Option<Self> {
        let goal = &change["goal"];
        Some(Self {
            objective: goal["objective"].as_str()?.into(),
            phase: text(&goal["phase"]),
            rounds: change["roundsStarted"].as_u64().unwrap_or_default(),
            max_rounds: goal["maxGoalRounds"].as_u64(),
        })
    }
}

impl Queued {
    fn all(inbox: &Queues<Value>) -> Vec<Self> {
        let of = |queue: Queue| {
            let typed = inbox.get(&queue).into_iter().flatten().filter(|it| it["source"]["kind"] == "user");
            typed.map(move |message| Self {
                id: text(&message["id"]),
                text: joined(&message["content"], "text"),
                steers: queue == Queue::NextStep,
            })
        };
        of(Queue::NextStep).chain(of(Queue::NextTurn)).collect()
    }
}
