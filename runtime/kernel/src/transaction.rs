//! Changes a running configuration wholly or not at all.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use tenon_config::Row;
use tenon_os::{Error, Result};

use crate::graph::{Entry, Graph, State, Status};
use crate::scope::Place;
use crate::shared::{Core, OpenPresets, Presets, refuse};
use crate::workspace::Layer;

/// The configured rows of each place.
type Layout = Vec<(Arc<Place>, Vec<Entry>)>;

/// Loads the new rows, then drains and disposes of the old, and restores those if a new one fails.
pub async fn commit(
    core: &Arc<Core>,
    rows: Vec<Row>,
    presets: Presets,
    layers: HashMap<PathBuf, Layer>,
) -> Result<()> {
    // Presets are opened under the same lock, so none is missed.
    let mut opened = core.presets.lock().await;
    let mut new = load(core, &core.root, rows, &opened, &presets).await?;
    let old_masks = core.graph().masks.clone();
    let mut masks = old_masks.clone();
    for (folder, layer) in &layers {
        let Some(workspace) = opened.workspaces.get(folder) else { continue };
        core.graph().admit_masks(&core.root, &layer.masks, &layer.rows)?;
        masks.insert(workspace.place.id(), (workspace.place.clone(), layer.masks.clone()));
        new.extend(
            load(core, &workspace.place, layer.rows.clone(), &workspace.presets, &layer.presets).await?,
        );
    }
    core.settled().await;

    let (old, before) = core.change(|graph| {
        let entries: Vec<_> = new.iter().flat_map(|(_, entries)| entries.iter().cloned()).collect();
        refuse(&graph.objections(&entries, true))?;
        let old: Layout = new.iter().map(|(place, _)| (place.clone(), graph.entries(place))).collect();
        let before = failures(graph);
        graph.is_changing = true;
        graph.masks = masks;
        configure(graph, new);
        Result::Ok((old, before))
    })?;
    core.settled().await;

    let mut failed = failures(&core.graph());
    failed.retain(|status| !before.iter().any(|known| known.id == status.id));
    if failed.is_empty() {
        opened.source = presets;
        for (folder, layer) in layers {
            opened.workspaces.entry(folder).and_modify(|workspace| workspace.presets.source = layer.presets);
        }
    } else {
        core.change(|graph| {
            graph.masks = old_masks;
            configure(graph, old);
        });
        core.settled().await;
    }
    core.change(|graph| graph.is_changing = false);
    crate::census::trace(core);
    refuse(&failed)
}

/// The rows of `place`, and those of each preset that is open inside it.
async fn load(
    core: &Arc<Core>,
    place: &Arc<Place>,
    rows: Vec<Row>,
    opened: &OpenPresets,
    presets: &Presets,
) -> Result<Layout> {
    let mut layout = vec![(place.clone(), core.load(place, rows).await)];
    for (name, place) in &opened.places {
        let (_, rows) = presets(Some(name)).map_err(|why| Error::failed("INVALID_PRESET", why))?;
        layout.push((place.clone(), core.load(place, rows).await));
    }
    Ok(layout)
}

fn configure(graph: &mut Graph, layout: Layout) {
    for (place, entries) in layout {
        graph.configure(&place, entries);
    }
}

fn failures(graph: &Graph) -> Vec<Status> {
    graph.statuses(None).into_iter().filter(|status| status.state == State::Failed).collect()
}
