//! One tool call, from its start to its outcome.

use serde::Serialize;
use serde_json::Value;

use super::{Diff, Image, images, joined, text, tools};

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Call {
    pub id: String,
    /// The call that made this one, such as a `run_code`.
    pub parent: Option<String>,
    pub tool: String,
    pub kind: Kind,
    /// What it does, such as `Read` or `Run`. For a tool that Tenon does not know, its name.
    pub verb: String,
    /// What it does that to, on one printable line. It may be empty.
    pub subject: String,
    /// The verb and the subject.
    pub title: String,
    /// What is worth showing whole, such as a command, a program or a plan.
    pub body: Option<String>,
    /// The body's, such as `bash`, `typescript` or `markdown`.
    pub language: Option<String>,
    /// Its arguments; a string if they are not JSON.
    pub input: Value,
    pub locations: Vec<Location>,
    /// What it asks for while it is open, and what it did once it has completed. A failed call has none.
    pub diff: Option<Diff>,
    pub state: CallState,
    /// The outcome in a few words, such as `exit code 1` or `+3 -1`.
    pub summary: Option<String>,
    /// What the model was told.
    pub output: String,
    pub images: Vec<Image>,
    pub error_code: Option<String>,
    pub started_ms: u64,
    pub duration_ms: Option<u64>,
}

/// The names are those of the Agent Client Protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Read,
    Edit,
    Search,
    Execute,
    Think,
    Fetch,
    SwitchMode,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum CallState {
    Running,
    AwaitingApproval,
    Completed,
    /// With an error, or as a command whose exit code is not 0.
    Failed,
    /// By a person or a rule.
    Refused,
    Cancelled,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Location {
    /// Absolute.
    pub path: String,
    /// From 1.
    pub line: Option<u64>,
}

#[derive(Clone, Copy)]
pub(super) struct Folders<'a> {
    pub workspace: &'a str,
    /// Where relative paths start.
    pub current: &'a str,
}

impl Folders<'_> {
    pub fn absolute(self, path: &str) -> String {
        match path.trim_start_matches("./") {
            _ if path.starts_with('/') => path.into(),
            "" | "." => self.current.into(),
            rest => format!("{}/{rest}", self.current.trim_end_matches('/')),
        }
    }

    /// Relative to the workspace, if it lies inside.
    pub fn short(self, path: &str) -> String {
        let path = self.absolute(path);
        match path.strip_prefix(self.workspace) {
            Some("") => ".".into(),
            Some(rest) if rest.starts_with('/') => rest[1..].into(),
            _ => path,
        }
    }
}

impl CallState {
    pub fn is_open(self) -> bool {
        matches!(self, Self::Running | Self::AwaitingApproval)
    }
}

impl Call {
    pub(super) fn new(
        id: String,
        parent: Option<String>,
        tool: String,
        input: Value,
        folders: Folders,
        started_ms: u64,
    ) -> Self {
        let tools::Look { kind, verb, subject, body, locations, diff } = tools::look(&tool, &input, folders);
        let (language, body) = body.unzip();
        Self {
            id,
            parent,
            tool,
            kind,
            title: format!("{verb} {subject}").trim_end().into(),
            verb,
            subject,
            body,
            language,
            input,
            locations,
            diff,
            state: CallState::Running,
            summary: None,
            output: String::new(),
            images: Vec::new(),
            error_code: None,
            started_ms,
            duration_ms: None,
        }
    }

    pub(super) fn finish(&mut self, result: &Value, details: &Value, now: u64) {
        self.output = joined(&result["content"], "text");
        self.images = images(&result["content"]);
        self.error_code = details["error"]["code"].as_str().map(String::from);
        // The result of an interrupted call is logged whenever the session is next opened.
        let is_timed = self.error_code.as_deref() != Some("TOOL_OUTCOME_UNKNOWN");
        self.duration_ms = is_timed.then(|| now.saturating_sub(self.started_ms));
        if result["isError"] == true {
            self.fail();
        } else {
            self.complete(&details["meta"]);
        }
    }

    fn fail(&mut self) {
        self.diff = None;
        self.state = match self.error_code.as_deref() {
            Some("APPROVAL_REJECTED" | "APPROVAL_UNAVAILABLE" | "RULE_DENIED") => CallState::Refused,
            Some("CANCELLED" | "TOOL_OUTCOME_UNKNOWN" | "TOOL_NOT_STARTED") => CallState::Cancelled,
            _ => CallState::Failed,
        };
        self.summary = Some(match (self.state, self.error_code.as_deref()) {
            (_, Some("APPROVAL_REJECTED")) => "refused".into(),
            (_, Some("TIMEOUT")) => "timed out".into(),
            (CallState::Cancelled, _) => "cancelled".into(),
            _ => crate::glimpse(self.output.trim_start_matches("Error: "), tools::WIDTH),
        });
    }

    fn complete(&mut self, meta: &Value) {
        let excerpt = &meta["diff"];
        if let (Some(path), Some(after)) = (excerpt["path"].as_str(), excerpt["after"].as_str()) {
            let before = Some(text(&excerpt["before"]));
            let diff = Diff::new(path.into(), before, after.into(), excerpt["line"].as_u64());
            self.locations = vec![Location { path: path.into(), line: diff.first_change() }];
            self.diff = Some(diff);
        }
        let exit_code = meta["exitCode"].as_i64().filter(|&code| code != 0);
        let failure = (exit_code.map(|code| format!("exit code {code}")))
            .or_else(|| Some(format!("signal {}", meta["signal"].as_i64()?)));
        self.state = if failure.is_some() { CallState::Failed } else { CallState::Completed };
        let counts = self.diff.as_ref().map(|diff| format!("+{} -{}", diff.added, diff.removed));
        self.summary = failure.or(counts);
    }
}
