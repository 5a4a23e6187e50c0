//! `tenon doctor`: what works on this machine, and the fix for what does not.

mod sandbox;
mod setup;
mod toolchains;

use std::fmt::Display;
use std::path::Path;

use anyhow::Result;
use clap::Parser;

use crate::launch::Blueprint;
use crate::{FAILURE, SUCCESS, output};

/// Show what works on this machine, and the fix for what does not
#[derive(Parser)]
#[command(name = "doctor", bin_name = "tenon doctor")]
pub struct Command {}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Ok,
    /// Tenon runs, with less than it could have.
    Warning,
    Failed,
}

/// One line of the report. Further lines of its text, such as a fix, go under the first.
struct Check {
    verdict: Verdict,
    text: String,
}

impl Verdict {
    fn because(self, text: impl Display) -> Check {
        Check { verdict: self, text: format!("{text:#}") }
    }

    fn label(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Warning => "warn",
            Self::Failed => "FAIL",
        }
    }
}

impl Command {
    /// The exit code, which says whether any check failed.
    pub fn run(self, home: &Path, blueprint: Result<Blueprint>) -> Result<u8> {
        let settings = blueprint.as_ref().map(|blueprint| blueprint.sandbox.clone()).unwrap_or_default();
        let sections = [
            ("Setup", vec![setup::home(home), setup::configuration(&blueprint)]),
            ("Keys", blueprint.as_ref().map(|blueprint| setup::keys(blueprint, home)).unwrap_or_default()),
            ("Sandbox", sandbox::checks(&settings, home)),
            ("Toolchains, for writing plugins", toolchains::checks()),
        ];

        let mut lines = Vec::new();
        for (title, checks) in sections.iter().filter(|(_, checks)| !checks.is_empty()) {
            lines.push(title.to_string());
            for Check { verdict, text } in checks {
                let labels = [verdict.label()].into_iter().chain(std::iter::repeat(""));
                lines.extend(labels.zip(text.lines()).map(|(label, line)| format!("  {label:4}  {line}")));
            }
        }
        output::print(&output::lines(&lines))?;
        let mut checks = sections.iter().flat_map(|(_, checks)| checks);
        Ok(if checks.any(|check| check.verdict == Verdict::Failed) { FAILURE } else { SUCCESS })
    }
}
