//! The operating system's sandbox. `docs/sandbox.md` says what it holds to.

#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "unsupported.rs")]
mod system;
pub(crate) mod wire;

pub(crate) use system::Sandbox;

/// Call this first in `main`, before any thread starts. A sandbox is this same program started
/// again, and in that process the call never returns.
pub fn serve_if_requested() {
    system::serve_if_requested();
}
