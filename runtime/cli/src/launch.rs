//! Boots a composition, runs its app and shuts it down.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use tenon_config::{Composition, Row, Source};
use tenon_kernel::{Kernel, Options, State, Status};

use crate::arguments::Flags;
use crate::folders::Folders;
use crate::{FAILURE, ceiling, embedded, output};

pub struct Launch<'a> {
    pub composition: Composition,
    pub flags: &'a Flags,
    pub home: &'a Path,
    /// The rows from `--plugin`. The user asked for these by name, so the run does not go on without them.
    pub demanded: Vec<String>,
}

impl Launch<'_> {
    /// The app's exit code. An error is one of usage or configuration.
    pub fn run(self, arguments: Vec<String>) -> Result<u8> {
        let Self { composition, flags, home, demanded } = self;
        let rows = composition.rows(&variable)?;
        let preset_rows = match composition.default_preset() {
            Some(name) => composition.preset(Some(name), &variable)?.1,
            None => Vec::new(),
        };
        let mut loaded = flags.patch.clone();
        loaded.extend(rows.iter().chain(&preset_rows).filter_map(|row| match &row.source {
            Source::File(path) => Some(path.clone()),
            Source::Builtin(_) => None,
        }));

        let folders = Folders::create(composition.workspace(), home)?;
        let sandbox = composition.sandbox(&variable)?;
        let options = Options {
            home: folders.home.clone(),
            ceiling: ceiling::for_launch(flags.permission, &sandbox, &folders, home, &loaded)?,
            builtins: embedded::PLUGINS,
            presets: Arc::new(move |name| composition.preset(name, &variable).map_err(|e| e.to_string())),
        };

        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let outcome = runtime.block_on(async {
            let kernel = Kernel::new(options)?;
            let outcome = serve(&kernel, rows, &demanded, arguments).await;
            kernel.shutdown().await;
            outcome
        });
        // A read of standard input cannot be interrupted, so nothing may wait for its thread.
        runtime.shutdown_background();
        outcome
    }
}

async fn serve(kernel: &Kernel, rows: Vec<Row>, demanded: &[String], arguments: Vec<String>) -> Result<u8> {
    kernel.boot(rows).await;
    let is_missing = |id, state| demanded.contains(id) && !matches!(state, &State::Active);
    let statuses = kernel.statuses();
    if let Some(status) = statuses.iter().find(|status| is_missing(&status.id, &status.state)) {
        let cause = status.detail.as_deref().unwrap_or("it is not active");
        bail!("the plugin `{}` did not start: {cause}\n  fix it, or leave out its --plugin", status.id);
    }
    let active =
        |statuses: &[Status]| statuses.iter().filter(|row| matches!(row.state, State::Active)).count();
    match kernel.run_app(arguments).await {
        Ok(code) => Ok(code),
        // An app that died is unavailable too, but that is a failure and not a mistake in the rows.
        Err(tenon_os::Error::Unavailable(cause)) if active(&kernel.statuses()) >= active(&statuses) => {
            bail!("{cause}\n  --dump-config shows this profile's rows, one of which must be an app")
        }
        Err(error) => {
            output::error(&error);
            Ok(FAILURE)
        }
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var_os(name).map(|value| value.to_string_lossy().into_owned())
}
