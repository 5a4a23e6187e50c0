//! A regular file, reached through `fs`.

use tenon_log::change::{self, FileChange};
use tenon_sdk::types::{FileKind, Item};
use tenon_sdk::{Blob, Error, Escalation, Result, Scope, fs, fs_writer, serde_json, session_writer};

/// A larger file can be read, in parts, but not changed.
pub const MAX_CHANGED_BYTES: usize = 16 << 20;

pub struct File {
    /// Absolute with links resolved, so the same however the model spelt it.
    pub path: String,
    pub size: u64,
}

impl File {
    pub async fn find(scope: &Scope, path: &str) -> Result<Self> {
        if path.is_empty() {
            return Err(Error::failed("INVALID_ARGS", "file_path is empty; name a file"));
        }
        let info = fs::stat(scope, path.to_owned()).await.map_err(code_denial)?;
        let problem = match info.kind {
            FileKind::File => return Ok(Self { path: info.path, size: info.size }),
            FileKind::Directory => "a folder; name a file, or list the folder with `glob`",
            FileKind::Other => "a device, pipe or socket, not a regular file",
        };
        Err(Error::failed("FS_NOT_REGULAR_FILE", format!("{} is {problem}", info.path)))
    }

    pub fn is_changeable(&self) -> bool {
        self.size <= MAX_CHANGED_BYTES as u64
    }

    /// Shorter than `length` at the end of the file.
    pub async fn read(&self, scope: &Scope, offset: u64, length: usize) -> Result<Vec<u8>> {
        Ok(fs::read(scope, self.path.clone(), offset, length as u64).await.map_err(code_denial)?.to_vec())
    }
}

/// Logs how to undo the change, then makes it. `path` is as a [`File`]'s.
pub async fn replace(scope: &Scope, path: &str, before: &[u8], content: &[u8]) -> Result<()> {
    log(scope, FileChange::new(path, Some(before), content)).await?;
    store(scope, path, content).await
}

/// Logged afterwards, as only a file that exists has a resolved path.
pub async fn create(scope: &Scope, path: &str, content: &[u8]) -> Result<File> {
    store(scope, path, content).await?;
    let file = File::find(scope, path).await?;
    log(scope, FileChange::new(&file.path, None, content)).await?;
    Ok(file)
}

async fn log(scope: &Scope, change: FileChange) -> Result<()> {
    session_writer::append(scope, vec![Item::event(change::TYPE, serde_json::json!(change))], true).await
}

async fn store(scope: &Scope, path: &str, content: &[u8]) -> Result<()> {
    let written = fs_writer::write(scope, path.to_owned(), &Blob::from_bytes(content)?).await;
    written.map_err(|error| match error {
        Error::Denied(reason) if scope.ceiling().sandboxed => {
            code_denial(Error::Denied(format!("{reason}. {}.", Escalation::hint_for(scope))))
        }
        other => code_denial(other),
    })
}

pub fn too_large(path: &str) -> Error {
    let limit = MAX_CHANGED_BYTES >> 20;
    Error::failed(
        "FS_TOO_LARGE",
        format!("{path}: this tool changes files of up to {limit} MiB; use a command"),
    )
}

fn code_denial(error: Error) -> Error {
    match error {
        Error::Denied(reason) => Error::failed("FS_SANDBOX_DENIED", reason),
        other => other,
    }
}
