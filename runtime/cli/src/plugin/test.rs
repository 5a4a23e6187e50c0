//! `tenon plugin test`: builds a project, and hands its tests to the app of a profile.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use tenon_config::Library;
use tenon_toolchain::Project;

use super::build;
use crate::FAILURE;
use crate::arguments::Flags;
use crate::launch::Launch;

const PROFILE: &str = "plugin-test";

#[derive(clap::Args)]
pub struct Test {
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
}

impl Test {
    pub fn run(self, library: &Library, flags: &Flags) -> Result<u8> {
        let project = Project::open(&self.folder)?;
        let file = self.folder.join(Project::TESTS);
        let example = "- { name: greets, steps: [{ call: greet, arguments: { name: Ada }, contains: Ada }] }";
        ensure!(file.exists(), "there is no {}; write one, such as:\n  {example}", file.display());
        let tests = tenon_config::read_yaml(&file)?;
        if !build::succeeds(&project, &library.home) {
            return Ok(FAILURE);
        }

        // The user's own patches and plugins would make the result differ between machines.
        let no_home = tempfile::tempdir().context("cannot create a temporary folder; set TMPDIR")?;
        let built_in = Library { home: no_home.path().to_owned(), ..library.clone() };
        let read = || build::mounted(&built_in, PROFILE, &project, flags);
        Launch { read: &read, flags, library }.run(vec![file.display().to_string(), tests.to_string()])
    }
}
