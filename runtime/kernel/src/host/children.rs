//! Plugins that another plugin mounts, from memory.

use std::sync::Arc;

use tenon_config::{Grants, Row};
use tenon_os::{Error, Result};
use tokio_util::sync::CancellationToken;

use super::{Blob, blocking};
use crate::fiber::Fiber;
use crate::grants;
use crate::graph::{Entry, Key, State};
use crate::scope::Place;
use crate::shared::{Core, refuse};

const MAX_ROWS: usize = 1024;

/// Dropping it unmounts the child.
pub struct Child {
    core: Arc<Core>,
    key: Key,
    removed: CancellationToken,
}

/// The row of a child of `parent`, which can pass on only what it holds.
pub fn row(parent: &Fiber, id: &str, config: &str, grants: &str) -> Result<Row> {
    parent.require(parent.row.grants.mount, "mount plugins", "mount: true")?;
    let invalid =
        |what: &str, error: serde_json::Error| Error::failed("INVALID_ROW", format!("{what}: {error}"));
    let grants: Grants = serde_json::from_str(grants).map_err(|error| invalid("grants", error))?;
    if grants.consent {
        return Err(Error::Denied("the `consent` grant cannot be passed on to a child plugin".into()));
    }
    if let Some(grant) = grants::excess(&grants, &parent.row.grants) {
        return Err(
            parent.denial(&format!("pass on a `{grant}` grant that it lacks"), &format!("{grant}: …"))
        );
    }
    if !(1..=64).contains(&id.len())
        || !id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    {
        return Err(Error::failed("INVALID_ROW", "an id is 1 to 64 letters, digits, `-` or `_`"));
    }
    Ok(Row {
        id: format!("{}/{id}", parent.row.id),
        config: serde_json::from_str(config).map_err(|error| invalid("config", error))?,
        grants,
        budget: parent.row.budget,
        ..Row::default()
    })
}

impl Child {
    pub async fn mount(core: Arc<Core>, row: Row, place: Arc<Place>, wasm: Blob) -> Result<Self> {
        let loading = core.clone();
        let plugin = blocking(move || loading.loader.load_chunks(&wasm.chunks())).await;
        let entry = Entry::new(row, place, plugin);
        let row = entry.row.clone();
        let (key, removed) = core.change(|graph| {
            if graph.row_count() >= MAX_ROWS {
                return Err(Error::Denied(format!("{MAX_ROWS} plugins are mounted, which is the limit")));
            }
            refuse(&graph.objections(std::slice::from_ref(&entry), false))?;
            Ok(graph.add_child(entry))
        })?;
        let child = Self { core, key, removed };
        child.core.until(|graph| graph.is_settled(|entry| Arc::ptr_eq(&entry.row, &row))).await;
        let unstarted = child.core.graph().status(key).filter(|status| status.state != State::Active);
        refuse(unstarted.as_slice())?;
        Ok(child)
    }

    pub fn unmount(&self) -> CancellationToken {
        self.core.change(|graph| graph.retire(|key, _| key == self.key));
        self.gone()
    }

    /// Fires once the child has unloaded.
    pub fn gone(&self) -> CancellationToken {
        self.removed.clone()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // With no runtime left, the child's task has already been dropped.
        if tokio::runtime::Handle::try_current().is_ok() {
            self.unmount();
        }
    }
}
