//! `tenon plugin list` and `remove`.

use anyhow::Result;
use serde_json::json;
use tenon_config::{Installed, Library, Wording, digest_of};

use super::inspect::{listed, title};
use crate::output;

#[derive(clap::Args)]
pub struct List {
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

impl List {
    pub fn run(self, library: &Library) -> Result<()> {
        let (plugins, wording) = (library.installed()?, Wording::load(library)?);
        if plugins.is_empty() && !self.json {
            return output::print(&"No plugin is installed. Add one with `tenon plugin add SOURCE`.\n");
        }
        for (id, Installed { digest, terms }) in plugins {
            let (file, grants) = (library.installed_file(&id, &digest), terms.all_grants());
            let intact = tenon_kernel::read_component(&file).is_ok_and(|wasm| digest_of(&wasm) == digest);
            if self.json {
                let entry = json!({
                    "id": id, "version": terms.version, "source": terms.source, "digest": digest,
                    "file": file.to_string_lossy(), "intact": intact, "grants": grants,
                });
                output::print(&format!("{entry}\n"))?;
                continue;
            }
            let mut details = vec![digest];
            details.extend((!intact).then(|| "Its file is missing or has changed; add it again.".to_owned()));
            details.extend(listed("It may:", &wording.powers(&grants)));
            let mut lines = vec![format!("{} from {}", title(&id, &terms.version), terms.source)];
            lines.extend(details.iter().map(|line| format!("  {line}")));
            output::print(&output::lines(&lines))?;
        }
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct Remove {
    /// As `tenon plugin list` shows it
    id: String,
}

impl Remove {
    pub fn run(self, library: &Library) -> Result<()> {
        library.uninstall(&self.id)?;
        output::print(&format!("Removed `{}`.\n", self.id))?;
        if let Err(error) = library.check_patches() {
            output::error(&format!("mend this before the next start: {error}"));
        }
        Ok(())
    }
}
