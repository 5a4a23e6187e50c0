//! Landlock: a second wall behind the mounts, or the only one where namespaces are blocked.

use std::path::{Path, PathBuf};
use std::{fs, io, ptr};

use landlock::{
    ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
};

use super::mounts::{DEVICES, SCRATCH, SYSTEM, writable_roots};
use super::{Confinement, Plan};

/// The newest version whose rights these rules were written for. Older kernels enforce a part.
const RIGHTS: ABI = ABI::V9;
/// Before this version, any file could be truncated.
const STANDS_ALONE: i64 = 3;
/// The first version forbids every rename between folders, which breaks ordinary builds.
pub(super) const ALLOWS_RENAMES: i64 = 2;
const GUARDS_UNIX_SOCKETS: i64 = 9;

/// Whether Landlock can tell the sandbox's own Unix sockets from the host's.
pub(super) fn guards_unix_sockets() -> bool {
    version() >= GUARDS_UNIX_SOCKETS
}

pub(super) fn restrict(plan: &Plan) -> io::Result<()> {
    let mut writable: Vec<&Path> = writable_roots(&plan.ceiling).collect();
    let mut readable = Vec::new();
    if plan.confinement == Confinement::Namespaces {
        if version() < ALLOWS_RENAMES {
            return Ok(());
        }
        writable.extend(SCRATCH.iter().chain(&DEVICES).chain(&["/dev/pts"]).map(Path::new));
        readable.push(PathBuf::from("/"));
    } else {
        if version() < STANDS_ALONE {
            return Err(io::Error::other("it needs Linux 6.2 or later, with Landlock enabled"));
        }
        writable.extend(DEVICES.map(Path::new));
        // The user's terminal is in /dev.
        let unreadable: Vec<_> =
            plan.ceiling.hidden.iter().map(PathBuf::as_path).chain([Path::new("/dev")]).collect();
        let roots = match &plan.ceiling.visible {
            Some(visible) => {
                // Keepers find a command's descendants in /proc.
                let system = SYSTEM.iter().chain(&["/proc"]).filter_map(|path| fs::canonicalize(path).ok());
                system.chain(visible.iter().cloned()).collect()
            }
            None => {
                writable.push(Path::new("/dev/shm"));
                vec![PathBuf::from("/")]
            }
        };
        roots.iter().for_each(|root| collect_around(root, &unreadable, &mut readable));
    }
    enforce(&readable, &writable).map_err(io::Error::other)
}

fn enforce(readable: &[PathBuf], writable: &[&Path]) -> Result<(), RulesetError> {
    let all = AccessFs::from_all(RIGHTS);
    Ruleset::default()
        .handle_access(all)?
        .scope(Scope::from_all(RIGHTS))?
        .create()?
        .add_rules(path_beneath_rules(["/"], AccessFs::ReadDir))?
        .add_rules(path_beneath_rules(readable, AccessFs::from_read(RIGHTS)))?
        // Sockets that are made inside the sandbox need no right, and the host's get none.
        .add_rules(path_beneath_rules(writable, all & !AccessFs::ResolveUnix))?
        .restrict_self()
        .map(drop)
}

/// Landlock can only allow, so leaving a path out means allowing all that lies beside it.
fn collect_around(path: &Path, excluded: &[&Path], allowed: &mut Vec<PathBuf>) {
    if excluded.iter().any(|excluded| path.starts_with(excluded)) || path.is_symlink() {
        return;
    }
    if !excluded.iter().any(|excluded| excluded.starts_with(path)) {
        return allowed.push(path.to_owned());
    }
    for entry in fs::read_dir(path).into_iter().flatten().flatten() {
        collect_around(&entry.path(), excluded, allowed);
    }
}

/// Negative where Landlock is missing or switched off.
pub(super) fn version() -> i64 {
    const ASK_VERSION: libc::c_uint = 1;
    // SAFETY: with this flag the call reads no memory and creates nothing.
    unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, ptr::null::<u8>(), 0_usize, ASK_VERSION) }
}
