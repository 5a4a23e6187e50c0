//! The operating system's sandbox. `docs/sandbox.md` says what it holds to.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(target_os = "macos", test))]
#[cfg_attr(target_os = "linux", allow(dead_code))]
mod seatbelt;
mod session;
pub(crate) mod wire;

#[cfg(target_os = "linux")]
use linux as system;
#[cfg(target_os = "macos")]
use seatbelt as system;
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
compile_error!("Tenon has a sandbox only for Linux and macOS; on Windows, build it in WSL 2");

pub(crate) use system::Sandbox;

/// Call this first in `main`, before any thread starts. A sandbox is this same program started
/// again, and in that process the call never returns.
pub fn serve_if_requested() {
    system::serve_if_requested();
}
