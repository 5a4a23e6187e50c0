//! What a ceiling allows, as far as a plugin can see. The host also knows what is protected or hidden.

use std::path::Path;

use tenon_sdk::scopes::Ceiling;

pub fn can_write(ceiling: &Ceiling, path: &str) -> bool {
    !ceiling.sandboxed || ceiling.writable.iter().any(|root| Path::new(path).starts_with(root))
}

pub fn can_edit_workspace(ceiling: &Ceiling) -> bool {
    can_write(ceiling, &ceiling.workspace)
}

/// Whether `held` allows all that `other` does.
pub fn covers(held: &Ceiling, other: &Ceiling) -> bool {
    let is_held = |path: &String| can_write(held, path);
    !held.sandboxed
        || (other.sandboxed && other.network <= held.network && other.writable.iter().all(is_held))
}
