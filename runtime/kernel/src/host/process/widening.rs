//! Applies a row's `widen` to a program that a person configured.

use std::path::{Path, PathBuf};

use tenon_config::Widening;
use tenon_os::credentials::Credentials;
use tenon_os::process::Command;
use tenon_os::{Ceiling, Error, Result, files};

use crate::fiber::Fiber;
use crate::scope::Scope;
use crate::shared::Core;

/// Returns the ceiling for the command to run under.
pub(super) fn apply(
    core: &Core,
    fiber: &Fiber,
    scope: &Scope,
    name: &str,
    command: &mut Command,
) -> Result<Ceiling> {
    let row = &fiber.row;
    let widening = row.widen.get(name).or(row.widen.get("*")).cloned().unwrap_or_default();
    command.pass_on(&widening.env, &Credentials::in_home(&core.home))?;
    // Whatever shares its sandbox could read its environment and write to its pipes.
    command.compartment = Some(format!("{}/{name}", row.id));
    let is_narrowed = core.consent.is_narrowed(scope) || core.places.is_read_only(&scope.place);
    // Or an agent could choose which file a relative name runs, by moving to another folder.
    widened(&scope.ceiling.unmoved(), &widening, is_narrowed)
}

/// Whoever narrowed a scope meant it, so there the sandbox stays and the workspace is left as it is.
fn widened(base: &Ceiling, widening: &Widening, is_narrowed: bool) -> Result<Ceiling> {
    let mut ceiling = base.clone();
    ceiling.network |= widening.network || widening.unsandboxed;
    if widening.unsandboxed && !is_narrowed {
        return Ok(Ceiling { unconfined: true, ..ceiling });
    }
    for path in &widening.readable {
        let path = locate(base, path)?;
        ceiling.hidden.retain(|hidden| *hidden != path);
    }
    for path in &widening.writable {
        let path = locate(base, path)?;
        if !is_narrowed || !(path.starts_with(&base.workspace) || base.workspace.starts_with(&path)) {
            ceiling.writable.push(path);
        }
    }
    Ok(ceiling)
}

fn locate(base: &Ceiling, path: &Path) -> Result<PathBuf> {
    let homeless = || Error::Unavailable(format!("`widen` names {}, but HOME is not set", path.display()));
    let named = match path.strip_prefix("~") {
        Ok(rest) => std::env::home_dir().ok_or_else(homeless)?.join(rest),
        Err(_) => base.workspace.join(path),
    };
    let unhidden = Ceiling { hidden: Vec::new(), ..base.clone() };
    let found = PathBuf::from(files::resolve(&unhidden, &named.to_string_lossy())?);
    // The agent could have put a link there, to have the program given some other folder.
    if found != named && named.starts_with(&base.workspace) && !found.starts_with(&base.workspace) {
        return Err(Error::Denied(format!(
            "`widen` names {}, which leads out of the workspace; name {} itself",
            path.display(),
            found.display()
        )));
    }
    Ok(found)
}
