//! Each plugin's state, wiring, authority, memory and denials.

use std::sync::Arc;
use std::time::UNIX_EPOCH;

use tenon_config::{Grants, Library, Source, Wording};
use tenon_os::Error;
use wasmtime::component::Accessor;

use super::bindings::tenon::host::inspection as wit;
use super::plugins::{require_inspect, wiring};
use super::{Answer, Calling, Host, answer};
use crate::fiber::{Denial, Guest};
use crate::graph::Surveyed;
use crate::plugin::{Interface, Kind};

/// Puts grants into words, leaving out what every row has.
#[derive(Default)]
struct Powers {
    wording: Wording,
    common: Vec<String>,
}

impl Powers {
    fn load(library: &Library) -> tenon_config::Result<Self> {
        let wording = Wording::load(library)?;
        Ok(Self { common: wording.powers(&library.default_grants()?), wording })
    }

    fn of(&self, grants: &Grants) -> Vec<String> {
        self.wording.powers(grants).into_iter().filter(|power| !self.common.contains(power)).collect()
    }
}

fn describe(surveyed: Surveyed, presets: &[(String, u64)], powers: &Powers) -> wit::Fiber {
    let Surveyed { key, status, entry, fiber, needs } = surveyed;
    let (row, lineage) = (entry.row.clone(), entry.place.lineage.clone());
    let imports = entry.plugin.iter().flat_map(|plugin| plugin.imports.values());
    let sent: Vec<_> = imports.filter(|it| it.kind != Kind::Service).map(|it| it.name.to_string()).collect();
    let wiring = wiring((status, entry));
    let dependency = |(service, provider): (Arc<Interface>, _)| wit::Dependency {
        service: service.name.to_string(),
        provider,
        optional: service.optional,
    };
    wit::Fiber {
        key,
        status: wiring.status,
        source: match &row.source {
            Source::Builtin(name) => name.clone(),
            Source::File(path) | Source::Pinned { path, .. } => path.display().to_string(),
        },
        preset: presets.iter().find(|(_, place)| lineage.contains(place)).map(|(name, _)| name.clone()),
        lineage,
        provides: wiring.provides,
        listens: wiring.listens,
        emits: wiring.imports.into_iter().filter(|name| sent.contains(name)).collect(),
        needs: needs.into_iter().map(dependency).collect(),
        grants: wiring.grants,
        powers: powers.of(&row.grants),
        memory_bytes: fiber.as_ref().map_or(0, |fiber| fiber.memory_in_use() as u64),
        memory_limit_bytes: u64::from(row.budget.memory_mb) << 20,
        denials: fiber.iter().flat_map(|fiber| fiber.denials.recent()).map(Into::into).collect(),
    }
}

impl From<Denial> for wit::Denial {
    fn from(Denial { tried, remedy, count, last }: Denial) -> Self {
        let time_ms = last.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64;
        Self { tried, remedy, count, time_ms }
    }
}

impl wit::Host for Guest {}

impl<T> wit::HostWithStore<T> for Host {
    async fn fibers(store: &Accessor<T, Self>) -> Answer<Vec<wit::Fiber>> {
        let (core, fiber) = (store.core(), store.fiber());
        answer(require_inspect(&fiber).and_then(|()| {
            let powers = core.library.get().map(Powers::load).transpose();
            let powers = powers.map_err(|error| Error::Unavailable(error.to_string()))?.unwrap_or_default();
            let (surveyed, presets) = (core.graph().survey(), core.preset_places.lock().clone());
            Ok(surveyed.into_iter().map(|it| describe(it, &presets, &powers)).collect())
        }))
    }
}
