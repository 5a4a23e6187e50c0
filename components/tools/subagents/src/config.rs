//! The row's configuration.

use std::collections::BTreeMap;

use serde::Deserialize;
use tenon_sdk::{Error, Result};

/// They need a person, or an agent that stays.
const WITHHELD: [&str; 7] = [
    "ask_user_question",
    "exit_plan_mode",
    "present",
    "create_goal",
    "get_goal",
    "update_goal",
    "schedule_*",
];

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    pub max_depth: u32,
    /// For one agent, and again for each workflow.
    pub max_active: usize,
    /// How long a call waits for an answer. Less than the time-out of `guards`, which would end the work.
    pub wait_ms: u64,
    /// Models of other providers that the model may choose, as `PROVIDER/MODEL`.
    pub models: Vec<String>,
    pub withheld_tools: Vec<String>,
    pub agents: BTreeMap<String, Role>,
    pub workflow: bool,
    pub ralph: bool,
}

/// A kind of subagent that a person has set up.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Role {
    pub summary: String,
    pub instructions: Option<String>,
    pub provider: Option<String>,
    pub preset: Option<String>,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub tools: Option<Vec<String>>,
    pub read_only: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            max_depth: 1,
            max_active: 16,
            wait_ms: 840_000,
            models: Vec::new(),
            withheld_tools: WITHHELD.map(String::from).into(),
            agents: BTreeMap::new(),
            workflow: true,
            ralph: false,
        }
    }
}

impl Config {
    pub fn check(&self) -> Result<()> {
        let refuse = |message: String| Err(Error::failed("INVALID_CONFIG", message));
        if !(1..=8).contains(&self.max_depth) || !(1..=256).contains(&self.max_active) {
            return refuse("`max-depth` is from 1 to 8, and `max-active` from 1 to 256".into());
        }
        let mut models = self.models.iter().chain(self.agents.values().flat_map(|role| &role.model));
        if let Some(model) = models.find(|model| !model.trim_matches('/').contains('/')) {
            return refuse(format!("name the model {model:?} as PROVIDER/MODEL"));
        }
        match self.agents.iter().find(|(_, role)| role.summary.trim().is_empty()) {
            Some((name, _)) => {
                refuse(format!("give the agent {name:?} a `summary`, which the model chooses by"))
            }
            None => Ok(()),
        }
    }
}
