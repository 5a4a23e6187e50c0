//! Changes a running configuration wholly or not at all.

use std::sync::Arc;

use tenon_config::Row;
use tenon_os::{Error, Result};

use crate::graph::{Entry, Graph, State, Status};
use crate::kernel::{Core, Presets, refuse};
use crate::scope::Place;

/// The configured rows of each place.
type Layout = Vec<(Arc<Place>, Vec<Entry>)>;

/// Loads the new rows, then drains and disposes of the old, and restores those if a new one fails.
pub async fn commit(core: &Arc<Core>, rows: Vec<Row>, presets: Presets) -> Result<()> {
    // Presets are opened under the same lock, so none is missed.
    let mut opened = core.presets.lock().await;
    let mut new: Layout = vec![(core.root.clone(), core.load(&core.root, rows).await)];
    for (name, place) in &opened.places {
        let (_, rows) = presets(Some(name)).map_err(|why| Error::failed("INVALID_PRESET", why))?;
        new.push((place.clone(), core.load(place, rows).await));
    }
    core.settled().await;

    let (old, before) = core.change(|graph| {
        let entries: Vec<_> = new.iter().flat_map(|(_, entries)| entries.iter().cloned()).collect();
        refuse(&graph.objections(&entries, true))?;
        let old: Layout = new.iter().map(|(place, _)| (place.clone(), graph.entries(place))).collect();
        let before = failures(graph);
        graph.is_changing = true;
        configure(graph, new);
        Result::Ok((old, before))
    })?;
    core.settled().await;

    let mut failed = failures(&core.graph());
    failed.retain(|status| !before.iter().any(|known| known.id == status.id));
    if failed.is_empty() {
        opened.source = presets;
    } else {
        core.change(|graph| configure(graph, old));
        core.settled().await;
    }
    core.change(|graph| graph.is_changing = false);
    refuse(&failed)
}

fn configure(graph: &mut Graph, layout: Layout) {
    for (place, entries) in layout {
        graph.configure(&place, entries);
    }
}

fn failures(graph: &Graph) -> Vec<Status> {
    graph.statuses(None).into_iter().filter(|status| status.state == State::Failed).collect()
}
