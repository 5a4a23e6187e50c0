//! Tenon inside another Rust program.

use std::io::{self, PipeReader, PipeWriter};
use std::path::PathBuf;
use std::thread::{self, JoinHandle};

use anyhow::{Context, Result, anyhow, ensure};
use tenon_kernel::Pipes;
use tokio::sync::mpsc::{self, UnboundedSender};

use crate::arguments::Arguments;
use crate::folders;
use crate::recipe::Recipe;
use crate::trust::Kept;

/// That of a main thread, which is where the kernel runs otherwise.
const STACK_BYTES: usize = 8 << 20;

/// Starts profiles on threads of this process, with the configuration, sandbox and logs of the
/// `tenon` program. It leaves the process's signals, standard input and standard output alone.
#[derive(Clone)]
pub struct Tenon {
    home: Option<PathBuf>,
}

/// A profile that is running. Dropping it ends the profile as `SIGTERM` would, and waits for that.
pub struct Running {
    /// The app's standard input. Drop it to end the input.
    pub input: Option<PipeWriter>,
    /// The app's standard output, which ends when the app does. The app waits while it is full.
    pub output: Option<PipeReader>,
    interrupts: Option<UnboundedSender<()>>,
    thread: Option<JoinHandle<Result<u8>>>,
}

impl Tenon {
    /// Call it first in `main`. The sandbox runs the program again as its helper, and in that
    /// process this does not return.
    pub fn init() -> Self {
        tenon_os::sandbox::serve_if_requested();
        Self { home: None }
    }

    /// Keeps configuration and sessions here, instead of in `TENON_HOME`.
    pub fn home(self, folder: impl Into<PathBuf>) -> Self {
        Self { home: Some(folder.into()) }
    }

    /// Does what `tenon ARGUMENTS` does in `workspace`, for a command that stands for a profile,
    /// such as `run` or `sdk`, or for `--profile NAME`.
    pub fn start(&self, workspace: impl Into<PathBuf>, arguments: &[&str]) -> Result<Running> {
        let workspace = workspace.into();
        let folder =
            workspace.canonicalize().with_context(|| format!("cannot work in {}", workspace.display()))?;
        ensure!(folder.is_dir(), "cannot work in {}, which is not a folder", workspace.display());
        let Arguments { flags, command, mut for_app } =
            Arguments::parse(arguments.iter().map(|&word| word.into()))?;
        ensure!(
            !flags.dump_config && !flags.dump_default_config,
            "only the `tenon` program dumps its configuration"
        );
        for_app.extend(flags.help.then(|| "--help".into()));

        let mut library =
            crate::library(self.home.clone().map_or_else(|| folders::home(None), folders::home_at)?);
        let aliased =
            command.map(|command| library.profile_for(&command, &mut for_app, Vec::new)).transpose()?;
        let profile =
            flags.profile.clone().or(aliased).context("name a command, such as `run`, or a `--profile`")?;
        if self.home.is_none() {
            library.home = folders::home(library.home_variable(&profile)?.as_deref())?;
        }

        let ((from_host, input), (output, to_host)) = (io::pipe()?, io::pipe()?);
        let (interrupts, interrupted) = mpsc::unbounded_channel();
        let thread =
            thread::Builder::new().name("tenon".into()).stack_size(STACK_BYTES).spawn(move || {
                Recipe { library, profile, flags: &flags, folder: Some(&folder), kept: Kept::default() }
                    .launch(Some(Pipes::new(from_host, to_host, interrupted)), for_app)
            })?;
        Ok(Running {
            input: Some(input),
            output: Some(output),
            interrupts: Some(interrupts),
            thread: Some(thread),
        })
    }
}

impl Running {
    /// Acts as Ctrl-C does.
    pub fn interrupt(&self) {
        // If nobody listens, it has ended already.
        let _ = self.interrupts.as_ref().map(|interrupts| interrupts.send(()));
    }

    /// Ends the input, discards any output that was not taken, and returns the app's exit code. An
    /// error is one of usage or configuration.
    pub fn wait(mut self) -> Result<u8> {
        self.input = None;
        if let Some(mut output) = self.output.take() {
            io::copy(&mut output, &mut io::sink())?;
        }
        self.thread.take().context("it has ended")?.join().map_err(|_| anyhow!("Tenon panicked"))?
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        (self.interrupts, self.input, self.output) = (None, None, None);
        drop(self.thread.take().map(JoinHandle::join));
    }
}
