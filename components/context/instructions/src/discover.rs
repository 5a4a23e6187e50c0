//! Finds and reads the instruction files that apply to a workspace.

use std::path::Path;

use tenon_sdk::futures::future::join_all;
use tenon_sdk::{Error, Result, Scope, fs};

const NAMES: [&str; 4] = ["AGENTS.md", "CLAUDE.md", "AGENTS.local.md", "CLAUDE.local.md"];

pub struct File {
    pub path: String,
    pub text: String,
    /// The file goes on beyond `text`.
    pub cut: bool,
}

/// The files from the project's root down to the workspace, each read up to `max_bytes`.
pub async fn files(scope: &Scope, max_bytes: usize) -> Result<Vec<File>> {
    let workspace = scope.ceiling().workspace;
    let folders = project_folders(scope, Path::new(&workspace)).await;
    let mut files = Vec::new();
    for folder in folders.into_iter().rev() {
        let first_of_folder = files.len();
        for found in join_all(NAMES.map(|name| read(scope, folder, name, max_bytes))).await {
            let Some(file) = found? else { continue };
            // CLAUDE.md is often a copy of AGENTS.md, or a link to it.
            if !files[first_of_folder..].iter().any(|other: &File| other.text == file.text) {
                files.push(file);
            }
        }
    }
    Ok(files)
}

/// The workspace and its parents up to the nearest with a `.git`. Outside a repository, itself alone.
async fn project_folders<'a>(scope: &Scope, workspace: &'a Path) -> Vec<&'a Path> {
    let mut folders = Vec::new();
    for folder in workspace.ancestors() {
        folders.push(folder);
        if fs::stat(scope, join(folder, ".git")).await.is_ok() {
            return folders;
        }
    }
    vec![workspace]
}

/// A file that cannot be read is no reason to stop the turn, but the user should know.
async fn read(scope: &Scope, folder: &Path, name: &str, max_bytes: usize) -> Result<Option<File>> {
    let path = join(folder, name);
    let bytes = match fs::read(scope, path.clone(), 0, max_bytes as u64 + 1).await {
        Ok(blob) => blob.to_vec(),
        Err(Error::Cancelled) => return Err(Error::Cancelled),
        Err(error) => {
            if error.code() != "FS_NOT_FOUND" {
                tenon_sdk::warn!("the instructions in {path} were left out: {error}");
            }
            return Ok(None);
        }
    };
    let text = decode(&bytes).replace("\r\n", "\n").trim().to_owned();
    Ok((!text.is_empty()).then_some(File { path, text, cut: bytes.len() > max_bytes }))
}

fn decode(bytes: &[u8]) -> String {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => String::from_utf8_lossy(rest).into_owned(),
    }
}

fn join(folder: &Path, name: &str) -> String {
    folder.join(name).to_string_lossy().into_owned()
}
