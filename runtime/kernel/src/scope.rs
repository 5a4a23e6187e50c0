//! Places, where plugins are mounted, and scopes, which calls carry.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use tenon_os::process::Sandboxes;
use tenon_os::{Ceiling, Error, Result};
use tokio_util::sync::CancellationToken;

/// One node of the tree that has the process at its root.
pub struct Place {
    /// Its own id, then those of the places that enclose it.
    pub lineage: Vec<u64>,
    pub sandboxes: Sandboxes,
}

impl Place {
    pub fn new(parent: Option<&Self>) -> Arc<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let mut lineage = vec![NEXT_ID.fetch_add(1, Ordering::Relaxed)];
        lineage.extend(parent.iter().flat_map(|parent| &parent.lineage));
        Arc::new(Self { lineage, sandboxes: Sandboxes::default() })
    }

    /// A new place inside this one, whose lineage ends in that of `preset` instead.
    pub fn nest_in(&self, preset: &Self) -> Arc<Self> {
        let inner = &self.lineage[..self.lineage.len().saturating_sub(preset.lineage.len())];
        Self::new(Some(&Self { lineage: [inner, &preset.lineage].concat(), sandboxes: Sandboxes::default() }))
    }

    pub fn id(&self) -> u64 {
        self.lineage[0]
    }

    /// How many levels above this place `outer` is, if it encloses or is this place.
    pub fn distance_to(&self, outer: &Self) -> Option<usize> {
        self.lineage.iter().position(|id| *id == outer.id())
    }

    pub fn is_within(&self, outer: &Self) -> bool {
        self.distance_to(outer).is_some()
    }
}

#[derive(Clone)]
pub struct Scope {
    pub place: Arc<Place>,
    pub ceiling: Arc<Ceiling>,
    pub signal: CancellationToken,
}

impl Scope {
    /// Runs `work`, unless or until the scope is cancelled.
    pub async fn run<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            biased;
            () = self.signal.cancelled() => Err(Error::Cancelled),
            result = work => result,
        }
    }
}

pub struct Canceller {
    pub signal: CancellationToken,
    /// The place that ends with the signal, if the scope made one.
    pub place: Option<Arc<Place>>,
}

impl Canceller {
    pub fn cancel(&self) {
        self.signal.cancel();
        if let Some(place) = &self.place {
            place.sandboxes.close();
        }
    }
}

impl Drop for Canceller {
    fn drop(&mut self) {
        self.cancel();
    }
}
