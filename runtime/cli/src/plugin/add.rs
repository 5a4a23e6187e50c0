//! `tenon plugin add`: fetch a component, put what it asks for to a person, and install it.

use anyhow::{Result, ensure};
use tenon_config::{Grants, Installed, Library, Terms, Wording, digest_of};

use super::inspect::{self, title};
use super::source::Source;
use crate::{FAILURE, SUCCESS, output};

#[derive(clap::Args)]
pub struct Add {
    /// A file, an https:// URL or oci://REGISTRY/NAME:TAG
    source: String,
    /// The id of its row; by default, the component's name
    #[arg(long)]
    id: Option<String>,
    /// Refuse the component unless this is its digest
    #[arg(long, value_name = "sha256:HEX")]
    digest: Option<String>,
    /// Grant more than it asks for, as in --grant 'files: read'; may be repeated
    #[arg(long, value_name = "YAML")]
    grant: Vec<String>,
    /// Consent without being asked
    #[arg(short, long)]
    yes: bool,
}

impl Add {
    pub fn run(self, library: &Library) -> Result<u8> {
        let given = Grants::from_flags("--grant", &self.grant)?;
        let source = Source::parse(&self.source)?;
        let wasm = source.fetch()?;
        let digest = digest_of(&wasm);
        if let Some(expected) = self.digest.map(|it| it.to_ascii_lowercase()) {
            ensure!(
                digest == expected || digest == format!("sha256:{expected}"),
                "{source} has the digest {digest}, not {expected}\n  ask its author which is right"
            );
        }
        let description = inspect::describe(&wasm, &source.to_string(), library)?;
        let id = self.id.unwrap_or_else(|| id_from(description.name.as_deref().unwrap_or(&source.stem())));

        let old = library.installed()?.remove(&id);
        // Any component can claim a name, so only one from the same place inherits what was agreed.
        let agreed = old.as_ref().map(|old| &old.terms).filter(|terms| source.continues(&terms.source));
        let terms = Terms {
            source: source.to_string(),
            version: description.version.clone(),
            grants: description.grants.clone(),
            extra_grants: match agreed {
                Some(agreed) if self.grant.is_empty() => agreed.extra_grants.clone(),
                _ => given,
            },
        };
        library.check_install(&id, &terms)?;

        let wording = Wording::load(library)?;
        let mut lines = vec![format!("{} from {source}", title(&id, &terms.version)), digest];
        lines.extend(old.as_ref().map(replacement));
        let held = agreed.map(|agreed| wording.powers(&agreed.all_grants()));
        let mut powers = wording.powers(&terms.all_grants());
        powers.retain(|power| held.as_ref().is_none_or(|held| !held.contains(power)));
        let heading = match (&held, powers.is_empty()) {
            (None, true) => "It asks for nothing.",
            (None, false) => "It will be able to:",
            (Some(_), true) => "It asks for nothing new.",
            (Some(_), false) => "Beyond what you allowed before, it will be able to:",
        };
        lines.extend(inspect::listed(heading, &powers));
        lines.extend(inspect::unmet_uses(&description, &terms.all_grants()));
        output::print(&output::lines(&lines))?;

        if (held.is_none() || !powers.is_empty()) && !self.yes && !output::confirm("Install it?")? {
            return output::print(&"Nothing was changed.\n").map(|()| FAILURE);
        }
        library.install(&id, &wasm, terms)?;
        output::print(&format!("{} `{id}`.\n", if old.is_some() { "Updated" } else { "Installed" }))?;
        Ok(SUCCESS)
    }
}

fn replacement(Installed { terms, .. }: &Installed) -> String {
    let old = terms.version.as_ref().map_or("the one".to_owned(), |version| format!("version {version}"));
    format!("It replaces {old} from {}, and takes over its data and your patches to its row.", terms.source)
}

fn id_from(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-")
}
