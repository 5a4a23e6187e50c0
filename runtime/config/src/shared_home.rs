//! A profile's `home`: another program's folder for state, used while `TENON_HOME` is not set.

use std::path::PathBuf;

use serde::Deserialize;

use crate::error::Result;
use crate::library::{Kind, Library};
use crate::variables::Environment;
use crate::yaml::Node;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SharedHome {
    /// The environment variable that names the folder.
    variable: String,
    /// What the model must not read while the variable is set: paths in that folder, or under `~`.
    #[serde(default)]
    hidden: Vec<PathBuf>,
}

impl SharedHome {
    pub fn hidden(&self, environment: Environment) -> Vec<PathBuf> {
        let folder = environment(&self.variable).and_then(|folder| std::path::absolute(folder).ok());
        let Some(folder) = folder else { return Vec::new() };
        self.hidden
            .iter()
            .map(|path| if path.starts_with("~") { path.clone() } else { folder.join(path) })
            .collect()
    }
}

impl Library {
    /// The variable that stands in for `TENON_HOME` in a profile.
    pub fn home_variable(&self, profile: &str) -> Result<Option<String>> {
        let home =
            self.find(Kind::Profile, profile)?.root.get("home").map(Node::read::<SharedHome>).transpose()?;
        Ok(home.map(|home| home.variable))
    }
}
