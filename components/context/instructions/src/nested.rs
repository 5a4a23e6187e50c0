//! The folders that an agent's tools have gone into, whose own instruction files then apply.

use std::collections::BTreeSet;
use std::mem::take;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use tenon_common::paths::as_spelt;
use tenon_sdk::types::ToolCall;
use tenon_sdk::{PerAgent, Scope, places, project, serde_json};

const MAX_FOLDERS_IN_A_STEP: usize = 64;

#[derive(Default)]
struct Visits {
    /// Since the last step.
    touched: BTreeSet<PathBuf>,
    /// Found in this turn to have no instructions, so that staying there costs no file work.
    bare: BTreeSet<PathBuf>,
    /// The workspace and its parents within the project, once they were needed in this turn.
    standing: Vec<String>,
}

static VISITS: PerAgent<Visits> = PerAgent::new();

#[derive(Deserialize)]
struct Places {
    file_path: Option<String>,
    path: Option<String>,
    workdir: Option<String>,
    cd: Option<String>,
}

pub fn note(scope: &Scope, call: &ToolCall) {
    let Ok(Places { file_path, path, workdir, cd }) = serde_json::from_str(&call.arguments) else { return };
    let (directory, workspace) = (places::directory(scope), scope.ceiling().workspace);
    let named = [file_path.map(|file| file + "/.."), path, workdir, cd];
    let named = named.into_iter().flatten().map(|folder| as_spelt(&directory, &folder));
    let touched = named.chain([directory.clone()]).filter(|folder| *folder != workspace).map(PathBuf::from);
    if !scope.is_cancelled() {
        VISITS.with(scope, |visits| visits.touched.extend(touched));
    }
}

/// The project's root, and the folders under it that lead to what was touched, each before those in it.
pub async fn take_entered(scope: &Scope) -> Option<(String, Vec<String>)> {
    let (touched, mut standing) =
        VISITS.with(scope, |visits| (take(&mut visits.touched), visits.standing.clone()));
    if touched.is_empty() {
        return None;
    }
    if standing.is_empty() {
        standing = project::folders(scope).await;
    }
    let root = standing.last()?.clone();
    let entered = VISITS.with(scope, |visits| {
        let is_new = |folder: &&Path| {
            !visits.bare.contains(*folder) && !standing.iter().any(|it| Path::new(it) == *folder)
        };
        let folders =
            touched.iter().flat_map(|folder| folder.ancestors()).filter(|folder| folder.starts_with(&root));
        let folders: BTreeSet<_> = folders.filter(is_new).collect();
        visits.standing = standing;
        folders.into_iter().filter_map(Path::to_str).take(MAX_FOLDERS_IN_A_STEP).map(String::from).collect()
    });
    Some((root, entered))
}

pub fn mark_bare(scope: &Scope, folder: &str) {
    VISITS.with(scope, |visits| visits.bare.insert(folder.into()));
}

/// Files may have changed since the last turn.
pub fn begin_turn(scope: &Scope) {
    VISITS.with(scope, |visits| *visits = Visits { touched: take(&mut visits.touched), ..Visits::default() });
}

pub fn forget(scope: &Scope) {
    VISITS.remove(scope);
}
