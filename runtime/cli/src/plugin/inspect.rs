//! `tenon plugin inspect`: what a component offers, needs and asks for, without running it.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use tenon_config::{Grants, Library, Wording};
use tenon_kernel::Description;

use crate::{embedded, output};

#[derive(clap::Args)]
pub struct Inspect {
    #[arg(value_name = "FILE.wasm")]
    file: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Inspect {
    pub fn run(self, library: &Library) -> Result<()> {
        let description = describe_file(&self.file, library)?;
        if self.json {
            return output::print(&format!("{}\n", serde_json::to_string(&description)?));
        }
        let mut lines = vec![title(description.name.as_deref().unwrap_or("(no name)"), &description.version)];
        lines.push(description.digest.clone());
        let Description { provides, listens, needs, .. } = &description;
        for (label, names) in [("Provides", provides), ("Listens to", listens), ("Needs", needs)] {
            if !names.is_empty() {
                lines.push(format!("{label}: {}", names.join(", ")));
            }
        }
        if let Some(plain) = &description.plain {
            lines.extend(listed("It is a plain component, with these functions:", &plain.functions));
            lines.extend(plain.skipped.iter().map(|why| format!("Left out: {why}.")));
        }
        lines.extend(requests(&description, &Wording::load(library)?));
        output::print(&output::lines(&lines))
    }
}

fn describe_file(file: &Path, library: &Library) -> Result<Description> {
    let name = file.display().to_string();
    let wasm = tenon_kernel::read_component(file).map_err(|why| anyhow!("cannot read {name}: {why}"))?;
    describe(&wasm, &name, library)
}

/// `source` names the component in an error.
pub fn describe(wasm: &[u8], source: &str, library: &Library) -> Result<Description> {
    tenon_kernel::describe(wasm, embedded::PLUGINS, library.adapter()?.as_deref(), &library.home)
        .map_err(|why| anyhow!("{source} cannot be used: {why}"))
}

pub fn title(name: &str, version: &Option<String>) -> String {
    version.as_ref().map_or_else(|| name.to_owned(), |version| format!("{name} {version}"))
}

/// The lines that say what it asks for.
pub fn requests(description: &Description, wording: &Wording) -> Vec<String> {
    let powers = wording.powers(&description.grants);
    let heading = if powers.is_empty() { "It asks for nothing." } else { "It asks to:" };
    [listed(heading, &powers), unmet_uses(description, &description.grants)].concat()
}

pub fn listed(heading: &str, items: &[String]) -> Vec<String> {
    [heading.to_owned()].into_iter().chain(items.iter().map(|item| format!("  - {item}"))).collect()
}

/// What it could use, did not ask for, and does not have under `grants`.
pub fn unmet_uses(description: &Description, grants: &Grants) -> Vec<String> {
    let opens_files = description.plain.as_ref().is_some_and(|plain| plain.opens_files);
    let uses = [
        (opens_files && grants.files.is_none(), "files", "files: read"),
        (description.unnamed_origins && grants.http.is_empty(), "HTTP", "http: [https://HOST]"),
    ];
    let unmet = uses.iter().filter(|(is_unmet, ..)| *is_unmet);
    unmet.map(|(_, what, grant)| format!("It can use {what} only if you add --grant '{grant}'.")).collect()
}
