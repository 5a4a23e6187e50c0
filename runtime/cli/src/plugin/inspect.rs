//! `tenon plugin inspect`: what a component offers, needs and asks for, without running it.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use tenon_config::{Library, Wording};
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
        let Description { provides, listens, needs, .. } = &description;
        for (label, names) in [("Provides", provides), ("Listens to", listens), ("Needs", needs)] {
            if !names.is_empty() {
                lines.push(format!("{label}: {}", names.join(", ")));
            }
        }
        lines.extend(requests(&description, &Wording::load(library)?));
        output::print(&output::lines(&lines))
    }
}

pub fn describe_file(file: &Path, library: &Library) -> Result<Description> {
    let name = file.display().to_string();
    let wasm = tenon_kernel::read_component(file).map_err(|why| anyhow!("cannot read {name}: {why}"))?;
    describe(&wasm, &name, library)
}

/// `source` names the component in an error.
pub fn describe(wasm: &[u8], source: &str, library: &Library) -> Result<Description> {
    tenon_kernel::describe(wasm, embedded::PLUGINS, &library.home)
        .map_err(|why| anyhow!("{source} cannot be used: {why}"))
}

pub fn title(name: &str, version: &Option<String>) -> String {
    version.as_ref().map_or_else(|| name.to_owned(), |version| format!("{name} {version}"))
}

/// The lines that say what it asks for.
pub fn requests(description: &Description, wording: &Wording) -> Vec<String> {
    let powers = wording.powers(&description.grants);
    let mut lines = vec![if powers.is_empty() { "It asks for nothing." } else { "It asks to:" }.to_owned()];
    lines.extend(powers.iter().map(|power| format!("  - {power}")));
    if description.unnamed_origins {
        lines
            .push("It can use HTTP but names no origin, so it reaches none until a patch grants one.".into());
    }
    lines
}
