//! `tenon plugin dev`: runs an agent with a project's plugin, and rebuilds that at each save. The
//! swap is the ordinary one, as the process follows every component file that it has mounted.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};
use tenon_config::Library;
use tenon_toolchain::Project;

use super::build;
use crate::arguments::Flags;
use crate::launch::{Blueprint, Launch};
use crate::{DEFAULT_PROFILE, FAILURE, output};

/// An editor takes several steps to save.
const QUIET: Duration = Duration::from_millis(50);

#[derive(clap::Args)]
pub struct Dev {
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// For the profile's app, such as `--model PROVIDER/MODEL`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

impl Dev {
    pub fn run(self, library: &Library, flags: &Flags) -> Result<u8> {
        let (project, home) = (Project::open(&self.folder)?, &library.home);
        let (_watcher, touched) =
            watch(&project.folder).with_context(|| format!("cannot watch {}", self.folder.display()))?;
        let built = project.fingerprint();
        if !build::succeeds(&project, home) {
            return Ok(FAILURE);
        }
        output::note(&format!("Watching {}, which the agent can read but not write.", self.folder.display()));
        thread::spawn({
            let (project, cache) = (project.clone(), build::cache(home));
            move || rebuild_on_change(&project, &cache, built, &touched)
        });

        let profile = flags.profile.as_deref().unwrap_or(DEFAULT_PROFILE);
        let read = || {
            let blueprint = build::mounted(library, profile, &project, flags)?;
            // What is saved there gets built outside the sandbox.
            Ok(Blueprint { protected: vec![project.folder.clone()], ..blueprint })
        };
        Launch { read: &read, flags, library }.run(self.arguments)
    }
}

fn watch(folder: &Path) -> notify::Result<(RecommendedWatcher, Receiver<()>)> {
    let (touch, touched) = mpsc::channel();
    let on_event = move |event: notify::Result<Event>| {
        if event.is_ok_and(|event| !event.kind.is_access()) {
            touch.send(()).ok();
        }
    };
    let mut watcher =
        RecommendedWatcher::new(on_event, notify::Config::default().with_follow_symlinks(false))?;
    watcher.watch(folder, RecursiveMode::Recursive)?;
    Ok((watcher, touched))
}

fn rebuild_on_change(project: &Project, cache: &Path, mut built: u64, touched: &Receiver<()>) {
    while touched.recv().is_ok() {
        while touched.recv_timeout(QUIET).is_ok() {}
        let current = project.fingerprint();
        if std::mem::replace(&mut built, current) == current {
            continue;
        }
        // The screen belongs to the agent, so the toolchain is heard only when it fails.
        let printed = RefCell::new(String::new());
        match project.build(cache, super::build::scripts, &|line| printed.borrow_mut().extend([line, "\n"])) {
            Ok(()) => output::note(&format!("Rebuilt {}", Project::COMPONENT)),
            Err(error) => output::error(&format!(
                "the build failed, and the last good one keeps running:\n{}{error:#}",
                printed.borrow()
            )),
        }
    }
}
