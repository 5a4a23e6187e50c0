//! The host's end of a sandbox.

use std::ffi::OsString;
use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::net::{Shutdown, shutdown};
use tokio::io::{BufReader, Interest};
use tokio::net::UnixStream;

use super::{Confinement, During, Plan, Ready, SetupError, WARDEN_NAME, landlock, passing};
use crate::sandbox::wire::{self, Ends};
use crate::{Ceiling, Error, Result};

/// Only a process stuck in the kernel outlasts this.
const CLOSE_PATIENCE: Timespec = Timespec { tv_sec: 2, tv_nsec: 0 };

type Environment = [(OsString, OsString)];

pub(crate) struct Sandbox {
    control: UnixStream,
    confinement: Confinement,
    warden: u32,
}

impl Sandbox {
    pub(crate) async fn start(ceiling: &Ceiling, environment: Vec<(OsString, OsString)>) -> Result<Self> {
        let confinement = if ceiling.unconfined { Confinement::None } else { Confinement::Namespaces };
        let mut started = Self::start_with(confinement, ceiling, &environment).await;
        if ceiling.landlock_only && matches!(started, Err(SetupError::Blocked(_))) {
            tracing::info!("namespaces are blocked, so commands run under Landlock alone");
            started = Self::start_with(Confinement::LandlockOnly, ceiling, &environment).await;
        }
        started.map_err(|error| match error {
            SetupError::Blocked(cause) => refusal(&cause),
            SetupError::Failed(cause) => Error::Unavailable(format!("the sandbox did not start: {cause}")),
        })
    }

    async fn start_with(
        confinement: Confinement,
        ceiling: &Ceiling,
        environment: &Environment,
    ) -> std::result::Result<Self, SetupError> {
        ceiling.create_temp().during(format_args!("making {}", ceiling.temp.display()))?;
        let can_use_temp = confinement != Confinement::Namespaces || ceiling.can_write(&ceiling.temp);
        let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
        // This path still leads to the running program after an upgrade replaces its file.
        // Tokio reaps the warden when it ends.
        let warden = tokio::process::Command::new("/proc/self/exe")
            .arg0(WARDEN_NAME)
            .env_clear()
            .envs(environment.iter().cloned())
            .env("TMPDIR", if can_use_temp { &ceiling.temp } else { Path::new("/tmp") })
            .current_dir("/")
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .during("starting its first process")?;
        ours.set_nonblocking(true)?;
        let mut control = UnixStream::from_std(ours)?;
        wire::send(&mut control, &Plan { ceiling: ceiling.clone(), confinement }).await?;
        wire::receive::<Ready>(&mut BufReader::new(&mut control)).await??;
        Ok(Self { control, confinement, warden: warden.id().unwrap_or_default() })
    }

    /// Asks for a keeper that will serve these ends.
    pub(crate) async fn submit(&self, ends: Ends<BorrowedFd<'_>>) -> io::Result<()> {
        self.control.async_io(Interest::WRITABLE, || passing::send(&self.control, &ends)).await
    }

    /// Where terminals come from. Commands can open by name only those of their own `/dev/pts`.
    pub(crate) fn terminal_source(&self) -> PathBuf {
        match self.confinement {
            Confinement::Namespaces => format!("/proc/{}/root/dev/pts/ptmx", self.warden).into(),
            Confinement::LandlockOnly | Confinement::None => "/dev/ptmx".into(),
        }
    }

    pub(crate) fn mechanism(&self) -> String {
        match (self.confinement, landlock::version()) {
            (Confinement::None, _) => "none".to_owned(),
            (Confinement::Namespaces, ..landlock::ALLOWS_RENAMES) => "namespaces and seccomp".to_owned(),
            (Confinement::Namespaces, abi) => format!("namespaces, Landlock (ABI {abi}) and seccomp"),
            (Confinement::LandlockOnly, abi) => {
                format!("Landlock (ABI {abi}) and seccomp, without namespaces")
            }
        }
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.ends_within(&Timespec::default())
    }

    /// Returns once everything in the sandbox is dead.
    pub(crate) fn close(&self) {
        if shutdown(&self.control, Shutdown::Write).is_ok() && !self.ends_within(&CLOSE_PATIENCE) {
            tracing::warn!("a sandboxed process was killed but has not ended yet");
        }
    }

    /// A ready warden says nothing more, so its socket becomes readable only by closing.
    fn ends_within(&self, patience: &Timespec) -> bool {
        let wait = || poll(&mut [PollFd::new(&self.control, PollFlags::IN)], Some(patience));
        rustix::io::retry_on_intr(wait).is_ok_and(|ready| ready > 0)
    }
}

fn refusal(cause: &str) -> Error {
    Error::Denied(format!(
        "the command was not run: this machine blocks the namespaces that the sandbox needs ({cause}).\n\
         The user can allow unprivileged user namespaces, or accept a weaker sandbox with this patch:\n\
         \x20 - id: sandbox\n\
         \x20   config: {{ landlock-only: true }}\n\
         Writes then still stay in the writable folders and the network stays closed. It gives up: \
         protected and hidden paths inside those folders (such as .git/hooks and .git/config), \
         a loopback for local servers, a private /tmp and /dev/shm, and hiding other processes."
    ))
}
