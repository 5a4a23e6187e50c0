//! A lasting sandbox, so that a command costs only a fork and an exec.
//!
//! ```text
//! host → warden → supervisor → keeper → command
//! ```
//!
//! The warden builds the sandbox and stays outside it. The supervisor is the first process inside,
//! confined as every command will be. Each command has a keeper, which adopts its orphans. Warden
//! and supervisor end everything below them when their socket closes, which the kernel sees to
//! however the host dies.

mod connector;
mod guards;
mod handle;
mod keeper;
mod landlock;
mod mounts;
mod namespaces;
mod passing;
mod relay;
mod seccomp;
mod supervisor;
mod tree;
mod warden;
mod watch;

use std::fmt::Display;
use std::io;

use serde::{Deserialize, Serialize};

pub(crate) use handle::Sandbox;

use crate::Ceiling;

/// The name under which this program becomes a warden.
const WARDEN_NAME: &str = "tenon-sandbox";

pub(super) fn serve_if_requested() {
    if std::env::args_os().next().is_some_and(|name| name == WARDEN_NAME) {
        tree::exit(warden::run());
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Confinement {
    Namespaces,
    LandlockOnly,
    None,
}

/// What a keeper tells the warden, as one byte, when its command ends. The answer is the notices.
#[derive(Clone, Copy)]
#[repr(u8)]
enum Remains {
    Nothing,
    Background,
}

/// The host's first message, answered with a [`Ready`].
#[derive(Serialize, Deserialize)]
struct Plan {
    ceiling: Ceiling,
    confinement: Confinement,
}

type Ready = Result<(), SetupError>;

#[derive(Serialize, Deserialize)]
enum SetupError {
    /// This machine does not let us use namespaces.
    Blocked(String),
    Failed(String),
}

impl SetupError {
    fn blocked(error: io::Error) -> Self {
        Self::Blocked(error.to_string())
    }
}

impl From<io::Error> for SetupError {
    fn from(error: io::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

/// Adds the step that failed to an error.
trait During<T> {
    fn during(self, step: impl Display) -> io::Result<T>;
}

impl<T, E: Display> During<T> for Result<T, E> {
    fn during(self, step: impl Display) -> io::Result<T> {
        self.map_err(|error| io::Error::other(format!("{step}: {error}")))
    }
}

/// The outcome of a libc call that sets `errno`.
fn checked<T: Copy + Into<i64>>(returned: T) -> io::Result<T> {
    if returned.into() < 0 { Err(io::Error::last_os_error()) } else { Ok(returned) }
}
