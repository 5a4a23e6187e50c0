//! `tenon trust`: shows what the project's files would do, and takes the user's word on it.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Parser;
use tenon_config::{Composition, Content, Digests, Library, Project, SettingsFile, Wording};

use super::settings::{Named, is_trusted};
use super::{Standing, Trust};
use crate::{FAILURE, SUCCESS, output};

/// Review this project's patch, servers and hooks, and let them take effect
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

/// What the user is shown, and what a yes records.
#[derive(Default)]
struct Review {
    lines: Vec<String>,
    digests: Digests,
    /// Why it is not trusted as it is.
    objection: Option<String>,
}

const UNTRUSTED: &str = "It is not trusted.";

impl Command {
    /// The exit code. The project is checked against `profile` under `patches`.
    pub fn run(self, library: &Library, profile: &str, patches: &[PathBuf]) -> Result<u8> {
        let trust = Trust::of(&crate::folders::current()?, &library.home);
        if self.revoke {
            let said = if trust.revoke()? { "is no longer trusted" } else { "was not trusted" };
            return output::print(&format!("This project {said}.\n")).map(|()| SUCCESS);
        }
        let mut review = Review::default();
        let project = review.add_patch(&trust, library, profile)?;
        let mut composition = Composition::load(library.clone(), profile)?;
        composition.patch(project.as_ref(), patches)?;
        let (wording, trusted) = (Wording::load(library)?, trust.recorded().unwrap_or_default());
        for file in Named::read(&composition, &trust.folder, &library.home).projects {
            review.add_file(&file, &wording, &trusted);
        }
        let Review { mut lines, digests, objection } = review;
        if digests.is_empty() {
            ensure!(lines.is_empty(), "{}", output::lines(&lines).trim_end());
            ensure!(
                trust.patch.is_some(),
                "the .tenon in this folder is TENON_HOME, whose patch is your own and needs no trust"
            );
            anyhow::bail!(
                "this folder has no {}, servers or hooks, so there is nothing to trust",
                Project::PATCH
            );
        }

        lines.extend([String::new(), objection.clone().unwrap_or("It is trusted.".to_owned())]);
        output::print(&output::lines(&lines))?;
        if objection.is_none() {
            return Ok(SUCCESS);
        }
        if self.show || !(self.yes || output::confirm("Trust it?")?) {
            return Ok(FAILURE);
        }
        // What was shown is what is recorded, even if the files have changed since.
        trust.give(&digests)?;
        output::print(&"Trusted, until one of these files changes.\n").map(|()| SUCCESS)
    }
}

impl Review {
    fn add_patch(&mut self, trust: &Trust, library: &Library, profile: &str) -> Result<Option<Project>> {
        let Some(patch) = &trust.patch else { return Ok(None) };
        let (project, objection) = match trust.standing() {
            Standing::NoPatch => return Ok(None),
            Standing::Trusted(project) => (project, None),
            Standing::Untrusted => (Project::read(patch, None)?, Some(UNTRUSTED.to_owned())),
            Standing::Changed(difference) => {
                (Project::read(patch, None)?, Some(format!("It is no longer trusted: {difference}.")))
            }
        };
        let mut under = Composition::load(library.clone(), profile)?;
        under.patch(None, &[])?;
        let summary = project.summary(under, &Wording::load(library)?)?;
        let effect = if summary.is_empty() { "changes nothing." } else { "asks to:" };
        let lines = [format!("{} {effect}", patch.display())].into_iter().chain(summary).collect();
        *self = Self { lines, digests: project.digests().clone(), objection };
        Ok(Some(project))
    }

    fn add_file(&mut self, file: &SettingsFile, wording: &Wording, trusted: &Digests) {
        let (path, key) = (file.path.display(), file.trust_key());
        if let Content::Unreadable(why) = &file.content {
            self.lines.push(format!("{path} is left out, as {why}"));
        }
        let Some(digest) = file.digest() else { return };
        if !is_trusted(file, trusted) {
            self.objection.get_or_insert(match trusted.contains_key(&key) {
                true => format!("It is no longer trusted: {path} has changed."),
                false => UNTRUSTED.to_owned(),
            });
        }
        if self.digests.insert(key, digest).is_none() {
            self.lines.push(format!("{path} asks to {}:", wording.effect(&file.grant.file)));
            self.lines.extend(file.summary());
        }
    }
}
