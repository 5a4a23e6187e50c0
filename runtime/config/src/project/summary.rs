//! What a project's patch would do, for the person who must decide on it. Every field that it sets
//! is shown, with variables as written: one that does nothing today may do something tomorrow.

use std::collections::BTreeSet;

use super::{Project, rows_of};
use crate::composition::{Composition, Sandbox};
use crate::draft::{Draft, plugin_file};
use crate::dump::Block;
use crate::error::Result;
use crate::row::Grants;
use crate::widening;
use crate::wording::Wording;
use crate::yaml::{Entry, Node};

impl Project {
    /// The lines quote the patch, so they are not yet safe to print. `under` has the layers that
    /// come before the project's. A patch that would not apply to them is an error.
    pub fn summary(&self, mut under: Composition, wording: &Wording) -> Result<Vec<String>> {
        let before = under.drafts().cloned().collect();
        under.apply(&self.patch)?;
        let summary = Summary { project: self, before, after: &under, wording };
        let mut lines = Vec::new();
        for (insertion, row) in rows_of(&self.patch.root)? {
            lines.extend(summary.row(insertion, row)?);
        }
        let variables = Vec::from_iter(self.patch.root.variable_names()).join(", ");
        if !variables.is_empty() {
            lines.push(format!("Read these variables of your environment, secret or not: {variables}"));
        }
        Ok(lines)
    }
}

struct Summary<'a> {
    project: &'a Project,
    before: Vec<Draft>,
    after: &'a Composition,
    wording: &'a Wording,
}

impl Summary<'_> {
    fn row(&self, insertion: Option<&Node>, row: &Node) -> Result<Vec<String>> {
        let id = row.get("id").map_or(Ok(""), Node::text)?;
        let role = self.wording.role(id).map(|role| format!(", which {role}")).unwrap_or_default();
        let title = match insertion.map(|change| change.get("id")) {
            None => format!("Change the row `{id}`{role}:"),
            Some(None) => format!("Add the row `{id}`:"),
            Some(Some(preset)) => format!("Add the row `{id}` to the preset `{}`:", preset.text()?),
        };
        let mut details = Vec::new();
        for Entry { key, node, .. } in row.entries(&crate::draft::ROW_KEYS, "`id: ROW`")? {
            details.extend(self.field(id, key, node)?);
        }
        // A plugin that takes another's place has its grants, which the patch need not mention.
        if row.get("name").or(row.get("grants")).is_some() {
            details.extend(self.powers(id));
        }
        Ok([title].into_iter().chain(details.iter().map(|line| format!("  {line}"))).collect())
    }

    fn field(&self, id: &str, key: &str, node: &Node) -> Result<Vec<String>> {
        let old = self.before.iter().filter(|draft| draft.id == id).find_map(|draft| draft.field(key));
        let is_sandbox = self.before.iter().any(|draft| draft.id == id && draft.is_sandbox());
        let mut lines = match (key, node.read(), node.read()) {
            ("id", ..) => return Ok(Vec::new()),
            ("name", ..) => vec![self.plugin(node.text()?)],
            ("grants", ..) => Vec::new(),
            ("widen", ..) if !node.has_variables() => widening::describe(&widening::read(node)?),
            ("disabled", Ok(true), _) => vec!["Turn it off.".to_owned()],
            ("disabled", Ok(false), _) => vec!["Turn it on.".to_owned()],
            ("config", _, Ok(sandbox)) if is_sandbox => sandbox_changes(&sandbox),
            _ => quoted(&format!("Set its `{key}` to:"), node),
        };
        lines.extend(old.map(|old| format!("This replaces the whole `{key}` from {}.", old.at)));
        Ok(lines)
    }

    fn plugin(&self, name: &str) -> String {
        let file = plugin_file(self.project.patch.folder.as_deref(), name);
        match file.and_then(|file| self.project.digests.get_key_value(&file)) {
            Some((file, digest)) => format!("Run the code in {} (SHA-256 {digest}).", file.display()),
            None => format!("Run the built-in plugin `{name}`."),
        }
    }

    fn powers(&self, id: &str) -> Vec<String> {
        let defaults = self.after.default_grants.as_ref();
        let rows = self.after.drafts().filter(|draft| draft.id == id);
        let (mut lines, mut said) = (vec!["It may:".to_owned()], BTreeSet::new());
        for node in rows.filter_map(|draft| draft.field("grants")).chain(defaults) {
            let Ok(grants) = node.read::<Grants>() else {
                lines.extend(quoted("- use these grants, which depend on your environment:", node));
                continue;
            };
            let powers = self.wording.powers(&grants).into_iter().filter(|power| said.insert(power.clone()));
            lines.extend(powers.map(|power| format!("- {power}")));
        }
        lines
    }
}

fn sandbox_changes(sandbox: &Sandbox) -> Vec<String> {
    let Sandbox { network, writable, hidden, landlock_only } = sandbox;
    let mut lines =
        vec![format!("{} commands use the network.", if *network { "Let" } else { "Do not let" })];
    lines.extend(writable.iter().map(|path| format!("Let the agent write in {}.", path.display())));
    lines.extend(hidden.iter().map(|path| format!("Hide {}.", path.display())));
    lines.extend(landlock_only.then(|| "Accept a weaker sandbox where namespaces are blocked.".to_owned()));
    lines
}

/// Each line of the value is marked, so that none can pass for a line of the summary.
fn quoted(title: &str, node: &Node) -> Vec<String> {
    let yaml = Block(node, 0).to_string();
    let value = yaml.trim().split('\n').map(|line| format!("  | {line}"));
    [title.to_owned()].into_iter().chain(value).collect()
}
