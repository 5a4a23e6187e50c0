//! Lets a front end have a key stored, and never read one.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tenon_config::HttpGrant;
use tenon_os::credentials::Credentials;
use tenon_os::tty::Tty;
use tenon_os::{Error, Result, http};

use super::wit;
use crate::fiber::Fiber;
use crate::host::{blocking, secret_names};
use crate::shared::Core;

pub fn list(core: &Core) -> Vec<wit::Secret> {
    let mut origins = BTreeMap::<String, BTreeSet<String>>::new();
    for entry in core.graph().entries(&core.root) {
        for grant in &entry.row.grants.http {
            if let HttpGrant::WithSecret { origin, secret, .. } = grant {
                origins.entry(secret.clone()).or_default().extend(http::origin_of(origin));
            }
        }
    }
    let credentials = Credentials::in_home(&core.home);
    let describe = |(name, origins): (String, BTreeSet<String>)| {
        let source = if Credentials::is_overridden(&name) {
            wit::SecretSource::Environment
        } else if credentials.lacks(&name) {
            wit::SecretSource::Missing
        } else {
            wit::SecretSource::Stored
        };
        wit::Secret { name, origins: origins.into_iter().collect(), source }
    };
    origins.into_iter().map(describe).collect()
}

pub fn admit(core: &Core, fiber: &Fiber, name: &str) -> Result<()> {
    fiber.require(fiber.row.grants.consent, "ask for a key", "consent: true")?;
    Credentials::check_name(name)?;
    if !list(core).iter().any(|secret| secret.name == name) {
        return Err(Error::failed("UNKNOWN_SECRET", format!("no row uses a key named {name}")));
    }
    Ok(())
}

pub async fn ask(core: &Arc<Core>, fiber: &Fiber, tty: &Tty, name: &str) -> Result<bool> {
    admit(core, fiber, name)?;
    let Some(secret) = tty.read_secret(&format!("{name} (not shown): ")).await? else { return Ok(false) };
    put(core, name, Some(secret)).await.map(|()| true)
}

/// Stores or removes it, and restarts the rows that use it.
pub async fn put(core: &Arc<Core>, name: &str, secret: Option<String>) -> Result<()> {
    let (credentials, stored_as) = (Credentials::in_home(&core.home), name.to_owned());
    blocking(move || match secret {
        Some(secret) => credentials.set(&stored_as, &secret),
        None => credentials.remove(&stored_as),
    })
    .await?;
    core.change(|graph| graph.restart(|entry| secret_names(&entry.row).any(|used| used == name)));
    core.settled().await;
    Ok(())
}
