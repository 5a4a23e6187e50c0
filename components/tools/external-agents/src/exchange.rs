//! One prompt and its answer, as the subagent that the program works as sees them.

use serde_json::{Value, json};
use tenon_common::ceilings::can_edit_workspace;
use tenon_sdk::consent::{self, Act, Answer, Wish};
use tenon_sdk::process::{self, Command};
use tenon_sdk::types::Item;
use tenon_sdk::{Error, Result, Scope, session_reader, session_writer};

use crate::Program;
use crate::process::Process;

const CONVERSATION: &str = "subagent/conversation";
const MAX_ACTIVITY_CHARS: usize = 500;

pub struct Exchange<'a> {
    pub scope: &'a Scope,
    pub name: String,
    pub program: Program,
    /// The program's own id for what it has done as this subagent so far.
    pub conversation: Option<String>,
}

impl<'a> Exchange<'a> {
    pub async fn new(scope: &'a Scope, name: String, program: Program) -> Result<Self> {
        let logged = session_reader::last_event(scope, CONVERSATION.into()).await?;
        let logged: Value =
            logged.and_then(|event| serde_json::from_str(&event.data).ok()).unwrap_or_default();
        // It may become an argument, and a log may come from anywhere.
        let conversation = logged["id"].as_str().filter(|id| !id.starts_with('-')).map(String::from);
        Ok(Self { scope, name, program, conversation })
    }

    pub fn can_edit(&self) -> bool {
        can_edit_workspace(&self.scope.ceiling())
    }

    pub async fn start(&self, arguments: &[&str]) -> Result<Process<'_>> {
        let mut words = self.program.command.iter().cloned().chain(arguments.iter().map(|it| it.to_string()));
        let command = Command {
            program: words.next().unwrap_or_default(),
            arguments: words.collect(),
            directory: None,
            environment: self.program.env.clone().into_iter().collect(),
        };
        let child = process::spawn_piped(self.scope, command, Some(self.name.clone())).await?;
        Ok(Process::new(self, child))
    }

    pub async fn remember(&self, conversation: &Value) -> Result<()> {
        self.log(CONVERSATION, json!({ "provider": self.name, "id": conversation })).await
    }

    /// Something that it did, for whoever reads the subagent's log.
    pub async fn note(&self, kind: &Value, what: &Value) -> Result<()> {
        let text: String = plain(what).chars().take(MAX_ACTIVITY_CHARS).collect();
        self.log("subagent/activity", json!({ "kind": kind, "text": text })).await
    }

    /// Asks the person. A yes widens nothing: the program stays in its sandbox.
    pub async fn is_allowed(&self, what: &Value, details: &Value) -> Result<bool> {
        let subject =
            if details.is_null() { plain(what) } else { format!("{}\n{}", plain(what), plain(details)) };
        let action = format!("this action of the external agent `{}`", self.name);
        let wish = Wish::Act(Act { level: None, action, subject, detail: None, reason: None });
        let allowed = self.program.auto_approve
            || match consent::ask(self.scope, wish).await {
                Err(Error::Cancelled) => return Err(Error::Cancelled),
                asked => asked.is_ok_and(|(answer, _)| answer.is_some_and(|answer| answer != Answer::No)),
            };
        self.note(&json!(if allowed { "allowed" } else { "refused" }), what).await?;
        Ok(allowed)
    }

    pub fn failure(&self, why: impl std::fmt::Display) -> Error {
        let (name, ceiling) = (&self.name, self.scope.ceiling());
        let hint = match ceiling.sandboxed {
            true => {
                "\nIt runs in the sandbox. If it lacks the network, a key or its own folder, the user can \
                give those under `widen` in the row `external-agents`."
            }
            false => "",
        };
        Error::failed("EXTERNAL_AGENT_FAILED", format!("{name}: {}{hint}", why.to_string().trim_end()))
    }

    async fn log(&self, kind: &str, data: Value) -> Result<()> {
        session_writer::append(self.scope, vec![Item::event(kind, data)], false).await
    }
}

/// A string without its quotes, and anything else as JSON.
pub fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}
