//! The parallel walk under both searches. It follows no links and enters nothing hidden.

use std::path::Path;

use ignore::{DirEntry, WalkBuilder, WalkState};
use tokio_util::sync::CancellationToken;

use crate::{Ceiling, Error, Result};

/// Views of the kernel, which are endless and hold nobody's files.
const VIRTUAL_FOLDERS: [&str; 2] = ["/proc", "/sys"];

/// Gives each thread a visitor from `visitor`. One that answers `false` for a folder skips it.
/// What cannot be read is passed over, as ripgrep does.
pub(super) fn walk<V>(
    builder: &WalkBuilder,
    ceiling: &Ceiling,
    cancel: &CancellationToken,
    visitor: impl Fn() -> V,
) -> Result<()>
where
    V: FnMut(&DirEntry) -> bool + Send,
{
    builder.build_parallel().run(|| {
        let mut visit = visitor();
        Box::new(move |entry| match entry {
            _ if cancel.is_cancelled() => WalkState::Quit,
            Ok(entry) if is_open(ceiling, &entry) && visit(&entry) => WalkState::Continue,
            _ => WalkState::Skip,
        })
    });
    if cancel.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
}

fn is_open(ceiling: &Ceiling, entry: &DirEntry) -> bool {
    let path = entry.path();
    ceiling.can_read(path) && !VIRTUAL_FOLDERS.iter().any(|folder| path.as_os_str() == *folder)
}

pub(super) fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}

/// Relative to the working directory when inside it.
pub(super) fn display(ceiling: &Ceiling, path: &Path) -> String {
    path.strip_prefix(ceiling.directory()).unwrap_or(path).to_string_lossy().into_owned()
}
