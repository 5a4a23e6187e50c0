//! A kernel with a hub and any number of puppets, from `tests/fixtures/lab-*`.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::json;
use tempfile::TempDir;
use tenon_config::{Grants, Row, Source};
use tenon_kernel::{Kernel, Options, Presets, State, Val};
use tenon_os::{Ceiling, Error};

use crate::support::fixture;

pub const EVENTS: [&str; 5] = ["rang", "gathered", "asked", "bailed", "shaped"];

pub fn names(interfaces: &[&str]) -> Vec<String> {
    interfaces.iter().map(|name| format!("acme:lab/{name}")).collect()
}

/// Kept between runs, so that each variant is compiled once.
fn home() -> PathBuf {
    let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join("lab");
    fs::create_dir_all(&home).unwrap();
    home
}

/// A fixture with some names in it swapped for others of the same length.
pub fn variant(name: &str, swaps: &[(&str, &str)]) -> PathBuf {
    let mut wasm = fs::read(fixture(name)).unwrap();
    for (from, to) in swaps {
        let found: Vec<_> = (0..wasm.len()).filter(|at| wasm[*at..].starts_with(from.as_bytes())).collect();
        assert!(!found.is_empty(), "{from} is not in {name}");
        found.into_iter().for_each(|at| wasm[at..at + from.len()].copy_from_slice(to.as_bytes()));
    }
    let label = format!("{swaps:?}").replace(|c: char| !c.is_alphanumeric(), "");
    let (path, draft) =
        (home().join(format!("{name}-{label}.wasm")), tempfile::NamedTempFile::new_in(home()).unwrap());
    fs::write(&draft, wasm).unwrap();
    draft.persist(&path).unwrap();
    path
}

pub fn hub() -> Row {
    let mut provide = names(&["hub"]);
    provide.push("tenon:kernel/app".into());
    let grants = Grants { import: names(&["puppet"]), provide, scopes: true, ..Grants::default() };
    Row { id: "hub".into(), source: Source::File(fixture("lab-hub")), grants, ..Row::default() }
}

/// The puppet `id`, which provides the slot of that letter and needs the slots in `needs`.
pub fn puppet(id: &str, needs: &str) -> Row {
    let slot = format!("slot-{id}");
    let mut import = names(&["hub"]);
    import.extend(needs.chars().map(|slot| format!("acme:lab/slot-{slot}")));
    Row {
        id: id.into(),
        source: Source::File(variant("lab-puppet", &[("slot-x", &slot)])),
        config: json!({ "name": id }),
        grants: Grants {
            import,
            provide: names(&["puppet", &slot]),
            listen: names(&EVENTS),
            ..Grants::default()
        },
        ..Row::default()
    }
}

pub trait Tweak: Sized {
    fn with(self, change: impl FnOnce(&mut Row)) -> Row;

    fn set(self, key: &str, value: impl Into<serde_json::Value>) -> Row {
        self.with(|row| row.config[key] = value.into())
    }
}

impl Tweak for Row {
    fn with(mut self, change: impl FnOnce(&mut Row)) -> Row {
        change(&mut self);
        self
    }
}

/// The puppet `d`, which may emit every event and ends the waterfall.
pub fn emitter() -> Row {
    puppet("d", "").set("answer", "end").with(|row| {
        row.grants.import.extend(names(&EVENTS));
        row.grants.provide.extend(names(&["shaped"]));
        row.priority = Some(100);
    })
}

pub struct Lab {
    pub kernel: Kernel,
    pub workspace: PathBuf,
    presets: Presets,
    _folder: TempDir,
}

impl Lab {
    /// Boots the hub and `rows`.
    pub async fn boot(rows: impl IntoIterator<Item = Row>) -> Self {
        Self::with_presets([hub()].into_iter().chain(rows).collect(), Vec::new()).await
    }

    pub async fn with_presets(rows: Vec<Row>, presets: Vec<(&'static str, Vec<Row>)>) -> Self {
        let folder = TempDir::new().unwrap();
        let workspace = folder.path().canonicalize().unwrap().join("workspace");
        fs::create_dir_all(workspace.join("inner")).unwrap();
        let ceiling = Ceiling {
            workspace: workspace.clone(),
            temp: folder.path().join("temp"),
            writable: vec![workspace.clone()],
            ..Ceiling::default()
        };
        let presets: Presets = Arc::new(move |name: Option<&str>| {
            let found = presets.iter().find(|(known, _)| Some(*known) == name);
            found.map(|(name, rows)| (name.to_string(), rows.clone())).ok_or("no such preset".to_owned())
        });
        let kernel =
            Kernel::new(Options { home: home(), ceiling, builtins: &[], presets: presets.clone() }).unwrap();
        kernel.boot(rows).await;
        Self { kernel, workspace, presets, _folder: folder }
    }

    /// Makes the hub and `rows` the configuration.
    pub async fn apply(&self, rows: impl IntoIterator<Item = Row>) -> Result<(), Error> {
        self.kernel.recompose([hub()].into_iter().chain(rows).collect(), self.presets.clone()).await
    }

    pub async fn poke(&self, id: &str, command: &str) -> Result<String, Error> {
        self.poke_in(None, id, command).await
    }

    pub async fn poke_in(&self, preset: Option<&str>, id: &str, command: &str) -> Result<String, Error> {
        let preset = Val::Option(preset.map(|name| Box::new(Val::String(name.into()))));
        let arguments = vec![Val::String(id.into()), preset, Val::String(command.into())];
        self.kernel.call("acme:lab/hub", "poke", arguments).await.map(|answer| text(answer.unwrap()))
    }

    /// The text of the error that the command ends in.
    pub async fn refusal(&self, id: &str, command: &str) -> String {
        self.poke(id, command).await.unwrap_err().to_string()
    }

    pub async fn open_gate(&self) {
        self.kernel.call("acme:lab/hub", "open-gate", Vec::new()).await.unwrap();
    }

    pub async fn journal(&self) -> Vec<String> {
        match self.kernel.call("acme:lab/hub", "journal", Vec::new()).await.unwrap() {
            Some(Val::List(lines)) => lines.into_iter().map(text).collect(),
            other => panic!("{other:?} is no journal"),
        }
    }

    /// What the journal gains while `action` runs.
    pub async fn during<T>(&self, action: impl Future<Output = T>) -> (T, Vec<String>) {
        let before = self.journal().await.len();
        let outcome = action.await;
        self.kernel.settled().await;
        (outcome, self.journal().await.split_off(before))
    }

    pub async fn journal_shows(&self, line: &str) {
        let deadline = Instant::now() + Duration::from_secs(120);
        while !self.journal().await.iter().any(|entry| entry == line) {
            assert!(Instant::now() < deadline, "{line:?} never came: {:?}", self.journal().await);
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    }

    pub fn state(&self, id: &str) -> State {
        self.kernel
            .statuses()
            .iter()
            .find(|status| status.id == id)
            .map_or(State::Disposed, |status| status.state)
    }

    /// Why the row is not running.
    pub fn detail(&self, id: &str) -> String {
        self.kernel
            .statuses()
            .into_iter()
            .find(|status| status.id == id)
            .and_then(|status| status.detail)
            .unwrap()
    }

    /// The hub still has the journal that it began with, so it was never restarted.
    pub async fn assert_hub_survived(&self) {
        assert_eq!(self.state("hub"), State::Active);
        let journal = self.journal().await;
        assert!(journal.iter().any(|line| line == ": born"), "the hub was restarted: {journal:?}");
    }

    pub async fn marked(self) -> Self {
        self.kernel.call("acme:lab/hub", "note", vec![Val::String("born".into())]).await.unwrap();
        self
    }
}

fn text(value: Val) -> String {
    match value {
        Val::String(text) => text,
        other => panic!("{other:?} is not text"),
    }
}
