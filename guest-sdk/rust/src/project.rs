//! The project that a workspace is part of. The row needs `import: [tenon:agent/fs]`.

use std::path::Path;

use crate::{Scope, fs};

/// The workspace, then its parents up to the nearest with a `.git`. Outside a repository, itself alone.
pub async fn folders(scope: &Scope) -> Vec<String> {
    let (workspace, mut folders) = (scope.ceiling().workspace, Vec::new());
    for folder in Path::new(&workspace).ancestors().filter_map(Path::to_str) {
        folders.push(folder.to_owned());
        if fs::stat(scope, join(folder, ".git")).await.is_ok() {
            return folders;
        }
    }
    vec![workspace]
}

/// `path` as seen from `folder`. An absolute one stays as it is.
pub fn join(folder: &str, path: &str) -> String {
    Path::new(folder).join(path).to_string_lossy().into_owned()
}
