//! Commands, each run in the sandbox of its ceiling.

mod child;
mod environment;
mod plumbing;

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::OnceCell;

pub use child::Child;
pub use rustix::process::Signal;

use crate::sandbox::Sandbox;
use crate::sandbox::wire::Launch;
use crate::{Ceiling, Error, Result};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Command {
    pub program: String,
    pub arguments: Vec<String>,
    /// Relative to the ceiling's directory, which is the default.
    pub directory: Option<String>,
    /// Added to what the command inherits.
    pub environment: Vec<(String, String)>,
    pub input: Input,
    /// Commands share a sandbox, and so see each other's processes, only within one compartment.
    pub compartment: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Input {
    #[default]
    Closed,
    Pipe,
    /// A new pseudo-terminal, which takes the output and the errors too.
    Terminal {
        columns: u16,
        rows: u16,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Code(i32),
    Signal(i32),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Output {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
    /// The command itself has ended and its output so far was delivered.
    Ended(Ending),
}

type Slot = Arc<OnceCell<Sandbox>>;

/// One lasting sandbox for each ceiling that a command has run under, started on first use.
/// The program's `main` must call [`crate::sandbox::serve_if_requested`].
#[derive(Default)]
pub struct Sandboxes {
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    slots: HashMap<(Ceiling, Option<String>), Slot>,
    closed: bool,
}

impl Sandboxes {
    /// The command inherits this process's environment, less `secret_names` and whatever else
    /// looks like a credential. Under a sealed ceiling it inherits nothing.
    pub async fn spawn(&self, ceiling: &Ceiling, command: Command, secret_names: &[String]) -> Result<Child> {
        let launch = Launch {
            program: command.program,
            arguments: command.arguments,
            directory: match command.directory {
                Some(directory) => ceiling.directory().join(directory),
                None => ceiling.directory().to_owned(),
            },
            environment: command.environment,
            withheld: secret_names.to_vec(),
            in_terminal: matches!(command.input, Input::Terminal { .. }),
        };
        let slot = self.slot(ceiling, command.compartment)?;
        Child::start(self.started(&slot, ceiling, secret_names).await?, &launch, command.input).await
    }

    /// Names what confines commands under `ceiling` on this machine, or says why none can run.
    pub async fn mechanism(&self, ceiling: &Ceiling, secret_names: &[String]) -> Result<String> {
        Ok(self.started(&self.slot(ceiling, None)?, ceiling, secret_names).await?.mechanism())
    }

    async fn started<'a>(
        &self,
        slot: &'a Slot,
        ceiling: &Ceiling,
        secret_names: &[String],
    ) -> Result<&'a Sandbox> {
        let start = || match ceiling.visible {
            Some(_) => Sandbox::start(ceiling, Vec::new()),
            None => Sandbox::start(ceiling, environment::inheritable(secret_names)),
        };
        let sandbox = slot.get_or_try_init(start).await?;
        // `clear` cannot see a sandbox that is still starting.
        if !self.state.lock().slots.values().any(|kept| Arc::ptr_eq(kept, slot)) {
            return Err(closed());
        }
        Ok(sandbox)
    }

    /// Kills everything in the sandboxes and refuses further commands.
    pub fn close(&self) {
        self.state.lock().closed = true;
        self.clear();
    }

    /// Kills everything in the sandboxes. Further commands get new ones.
    pub fn clear(&self) {
        let slots = std::mem::take(&mut self.state.lock().slots);
        slots.values().filter_map(|slot| slot.get()).for_each(Sandbox::close);
    }

    fn slot(&self, ceiling: &Ceiling, compartment: Option<String>) -> Result<Slot> {
        let mut state = self.state.lock();
        if state.closed {
            return Err(closed());
        }
        let slot = state.slots.entry((ceiling.unmoved(), compartment)).or_default();
        if slot.get().is_some_and(Sandbox::has_ended) {
            *slot = Slot::default();
        }
        Ok(slot.clone())
    }
}

impl Drop for Sandboxes {
    fn drop(&mut self) {
        self.close();
    }
}

fn closed() -> Error {
    Error::Unavailable("the sandbox has been closed".to_owned())
}
