//! Every row with whether it is on, and one last layer that turns rows on and off.

use std::collections::BTreeMap;

use crate::composition::Composition;
use crate::document::Document;
use crate::error::{Error, Result};
use crate::grants;
use crate::variables::Environment;
use crate::yaml::Node;

const APP: &str = "tenon:kernel/app";

#[derive(Clone, Debug, Default)]
pub struct ListedRow {
    pub id: String,
    /// The presets that have it. None if it is the profile's.
    pub presets: Vec<String>,
    pub enabled: bool,
    /// It is `required` or it is the app. Disabling a guard would lift its rules without a trace.
    pub fixed: bool,
}

impl Composition {
    /// By id.
    pub fn listed(&self, environment: Environment) -> Result<Vec<ListedRow>> {
        let own = self.rows.iter().filter(|draft| !draft.is_sandbox()).map(|draft| (None, draft));
        let of_presets = self
            .presets
            .iter()
            .flat_map(|(name, drafts)| drafts.iter().map(move |draft| (Some(name), draft)));
        let mut listed = BTreeMap::<_, ListedRow>::new();
        for (preset, draft) in own.chain(of_presets) {
            let row = listed.entry(&draft.id).or_default();
            row.id.clone_from(&draft.id);
            row.presets.extend(preset.cloned());
            // A row that is off may name variables that are not set.
            if !draft.read::<bool>("disabled", environment)? {
                row.enabled = true;
                row.fixed |= !draft.read::<Vec<String>>("required", environment)?.is_empty()
                    || (draft.field("grants").and_then(|grants| grants.get("provide"))).is_some_and(|list| {
                        grants::read_interfaces(list).is_ok_and(|it| it.contains(&APP.into()))
                    });
            }
        }
        Ok(listed.into_values().collect())
    }

    pub fn switch(&mut self, id: &str, enabled: bool, environment: Environment) -> Result<()> {
        let listed = self.listed(environment)?;
        let row = listed.iter().find(|row| row.id == id);
        let row = row.ok_or_else(|| Error::unknown("row", id, listed.iter().map(|row| &row.id)))?;
        if row.fixed && !enabled {
            let error = Error::new(format_args!("the row `{id}` is required, so it cannot be switched off"));
            return Err(error.fix("to run without it, disable it in a patch"));
        }
        let patch = serde_json::json!([{ "id": id, "disabled": !enabled }]).to_string();
        self.apply(&Document { root: Node::parse("a switch", &patch)?, folder: None })
    }
}
