//! `tenon trust`: shows what the project's patch would do, and takes the user's word on it.

use anyhow::{Context, Result};
use clap::Parser;
use tenon_config::{Composition, Library, Project, Wording};

use super::{Standing, Trust};
use crate::{FAILURE, SUCCESS, output};

/// Review this project's .tenon/patch.yml, and let it take effect
#[derive(Parser)]
#[command(name = "trust", bin_name = "tenon trust")]
#[group(multiple = false)]
pub struct Command {
    /// Trust it without being asked
    #[arg(short, long)]
    yes: bool,
    /// Only show it; exit with 0 if it is trusted, and 1 if not
    #[arg(long)]
    show: bool,
    /// Stop trusting it
    #[arg(long)]
    revoke: bool,
}

impl Command {
    /// The exit code. The patch is checked against `profile`.
    pub fn run(self, library: &Library, profile: &str) -> Result<u8> {
        let trust = Trust::of(&crate::folders::current()?, &library.home)
            .context("the .tenon in this folder is TENON_HOME, whose patch is your own and needs no trust")?;
        if self.revoke {
            let said = if trust.revoke()? { "is no longer trusted" } else { "was not trusted" };
            return output::print(&format!("This project {said}.\n")).map(|()| SUCCESS);
        }
        let (project, state) = match trust.standing() {
            Standing::NoPatch => {
                anyhow::bail!("this folder has no {}, so there is nothing to trust", Project::PATCH)
            }
            Standing::Trusted(project) => (project, None),
            Standing::Untrusted => {
                (Project::read(&trust.patch, None)?, Some("It is not trusted.".to_owned()))
            }
            Standing::Changed(difference) => {
                (Project::read(&trust.patch, None)?, Some(format!("It is no longer trusted: {difference}.")))
            }
        };

        let mut under = Composition::load(library.clone(), profile)?;
        under.patch(None, &[])?;
        let summary = project.summary(under, &Wording::load(library)?)?;
        let effect = if summary.is_empty() { "changes nothing." } else { "asks to:" };
        let title = [format!("{} {effect}", trust.patch.display())];
        let verdict = [String::new(), state.clone().unwrap_or("It is trusted.".to_owned())];
        output::print(&output::lines(&[&title, &summary[..], &verdict].concat()))?;
        if state.is_none() {
            return Ok(SUCCESS);
        }
        if self.show || !(self.yes || output::confirm("Trust it?")?) {
            return Ok(FAILURE);
        }
        // What was shown is what is recorded, even if the files have changed since.
        trust.give(&project)?;
        output::print(&"Trusted, until the patch or one of its plugin files changes.\n").map(|()| SUCCESS)
    }
}
