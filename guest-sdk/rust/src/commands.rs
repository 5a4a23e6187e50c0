//! Slash commands of a plugin's own.

use crate::{Error, Result, command_registry, keep};

/// Offers a command that also runs during a turn, or only between turns if the registry has no such
/// commands. To start on such a registry, list `"tenon:agent/command-registry#register-anytime"` as `optional`.
pub async fn offer_command_anytime(name: &str, summary: &str) -> Result<()> {
    match command_registry::register_anytime(name.into(), summary.into()).await {
        Err(Error::Unavailable(_)) => command_registry::register(name.into(), summary.into()).await,
        registered => registered,
    }
    .map(keep)
}
