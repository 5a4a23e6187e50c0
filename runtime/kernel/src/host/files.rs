//! Files and search.

use std::path::Path;

use tenon_config::FileAccess;
use tenon_os::{Ceiling, files, search};
use tokio_util::sync::CancellationToken;
use wasmtime::component::{Accessor, Resource};

use super::bindings::tenon::host::{file_types as types, files as wit};
use super::{Answer, Blob, Calling, Host, answer, blocking};
use crate::fiber::{Fiber, Guest};
use crate::scope::Scope;

/// Whether the row and the manifest allow it.
pub fn admit(fiber: &Fiber, access: FileAccess) -> tenon_os::Result<()> {
    let verb = if access == FileAccess::Write { "write" } else { "read" };
    if fiber.row.grants.files < Some(access) {
        return Err(fiber.denial(&format!("{verb} files"), &format!("files: {verb}")));
    }
    if fiber.plugin.manifest.asks.files.is_some_and(|asked| asked < access) {
        let why = format!("plugin `{}` may not {verb} files, as its manifest does not ask to", fiber.row.id);
        return Err(tenon_os::Error::Denied(why));
    }
    Ok(())
}

/// Runs `work` if the row, the manifest and the scope all allow it.
async fn with_access<T, R: Send + 'static>(
    store: &Accessor<T, Host>,
    scope: Resource<Scope>,
    access: FileAccess,
    work: impl FnOnce(&Ceiling, &CancellationToken) -> tenon_os::Result<R> + Send + 'static,
) -> wasmtime::Result<tenon_os::Result<R>> {
    let (fiber, scope) = (store.fiber(), store.held(&scope)?);
    if let Err(denial) = admit(&fiber, access) {
        return Ok(Err(denial));
    }
    if scope.signal.is_cancelled() {
        return Ok(Err(tenon_os::Error::Cancelled));
    }
    // Not raced against the signal: a write that has begun is reported as what it did.
    Ok(blocking(move || work(&scope.ceiling, &scope.signal)).await)
}

impl types::Host for Guest {}

impl wit::Host for Guest {
    fn homes(&mut self) -> Answer<types::HomeFolders> {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        answer(admit(&self.fiber, FileAccess::Read).map(|()| types::HomeFolders {
            user: std::env::home_dir().as_deref().map(text),
            tenon: text(&self.core.home),
        }))
    }
}

impl From<files::FileKind> for types::FileKind {
    fn from(kind: files::FileKind) -> Self {
        match kind {
            files::FileKind::File => Self::File,
            files::FileKind::Directory => Self::Directory,
            files::FileKind::Other => Self::Other,
        }
    }
}

impl From<files::FileInfo> for types::FileInfo {
    fn from(files::FileInfo { path, kind, size }: files::FileInfo) -> Self {
        Self { path, kind: kind.into(), size }
    }
}

impl<T> wit::HostWithStore<T> for Host {
    async fn stat(
        store: &Accessor<T, Self>,
        scope: Resource<Scope>,
        path: String,
    ) -> Answer<types::FileInfo> {
        let info = with_access(store, scope, FileAccess::Read, move |ceiling, _| files::stat(ceiling, &path))
            .await?;
        answer(info.map(Into::into))
    }

    async fn entries(
        store: &Accessor<T, Self>,
        scope: Resource<Scope>,
        path: String,
        only: Vec<String>,
    ) -> Answer<Vec<types::FolderEntry>> {
        let list = move |ceiling: &Ceiling, _: &CancellationToken| files::entries(ceiling, &path, &only);
        let entry = |(name, kind): (_, files::FileKind)| types::FolderEntry { name, kind: kind.into() };
        let entries = with_access(store, scope, FileAccess::Read, list).await?;
        answer(entries.map(|entries| entries.into_iter().map(entry).collect()))
    }

    async fn read_each(
        store: &Accessor<T, Self>,
        scope: Resource<Scope>,
        paths: Vec<String>,
        length: u64,
    ) -> Answer<(Resource<Blob>, Vec<Result<types::FileInfo, wit::Error>>)> {
        let fiber = store.fiber();
        let read = move |ceiling: &Ceiling, _: &CancellationToken| {
            let room = fiber.memory_limit().saturating_sub(fiber.blobs.used());
            let ((joined, files), blob) = (files::read_each(ceiling, &paths, length, room)?, Blob::default());
            blob.append(&fiber, joined)?;
            Ok((blob, files.into_iter().map(|file| file.map(Into::into).map_err(Into::into)).collect()))
        };
        match with_access(store, scope, FileAccess::Read, read).await? {
            Ok((blob, files)) => Ok(store.hand_over(Ok(blob))?.map(|blob| (blob, files))),
            Err(error) => answer(Err(error)),
        }
    }

    async fn read(
        store: &Accessor<T, Self>,
        scope: Resource<Scope>,
        path: String,
        offset: u64,
        length: u64,
    ) -> Answer<Resource<Blob>> {
        let fiber = store.fiber();
        let read = move |ceiling: &Ceiling, _: &CancellationToken| {
            // One byte more than there is room for makes the append refuse, without reading it all.
            let room = fiber.memory_limit().saturating_sub(fiber.blobs.used()) as u64;
            let blob = Blob::default();
            blob.append(&fiber, files::read(ceiling, &path, offset, length.min(room + 1))?)?;
            Ok(blob)
        };
        store.hand_over(with_access(store, scope, FileAccess::Read, read).await?)
    }

    async fn write(
        store: &Accessor<T, Self>,
        scope: Resource<Scope>,
        path: String,
        content: Resource<Blob>,
    ) -> Answer<()> {
        let chunks = store.held(&content)?.chunks();
        let write =
            move |ceiling: &Ceiling, _: &CancellationToken| files::write(ceiling, &path, &chunks.concat());
        answer(with_access(store, scope, FileAccess::Write, write).await?)
    }

    async fn remove(store: &Accessor<T, Self>, scope: Resource<Scope>, path: String) -> Answer<()> {
        let remove = move |ceiling: &Ceiling, _: &CancellationToken| files::remove(ceiling, &path);
        answer(with_access(store, scope, FileAccess::Write, remove).await?)
    }

    async fn project_files(
        store: &Accessor<T, Self>,
        scope: Resource<Scope>,
        limit: u32,
    ) -> Answer<Vec<String>> {
        let list = move |ceiling: &Ceiling, signal: &CancellationToken| {
            search::project_files(ceiling, limit, signal)
        };
        answer(with_access(store, scope, FileAccess::Read, list).await?)
    }

    async fn glob(
        store: &Accessor<T, Self>,
        scope: Resource<Scope>,
        pattern: String,
        path: String,
        limit: u32,
    ) -> Answer<types::FoundFiles> {
        let glob = move |ceiling: &Ceiling, signal: &CancellationToken| {
            search::glob(ceiling, &pattern, &path, limit, signal)
        };
        let found = with_access(store, scope, FileAccess::Read, glob).await?;
        answer(found.map(|search::FoundFiles { paths, total }| types::FoundFiles { paths, total }))
    }

    async fn grep(
        store: &Accessor<T, Self>,
        scope: Resource<Scope>,
        query: types::TextQuery,
    ) -> Answer<types::FoundLines> {
        let types::TextQuery { pattern, path, include, max_matches, max_line_bytes } = query;
        let query = search::TextQuery { pattern, path, include, max_matches, max_line_bytes };
        let grep = move |ceiling: &Ceiling, signal: &CancellationToken| search::grep(ceiling, &query, signal);
        let line = |search::LineMatch { path, line, text, cut }| types::LineMatch { path, line, text, cut };
        answer(with_access(store, scope, FileAccess::Read, grep).await?.map(|found| types::FoundLines {
            matches: found.matches.into_iter().map(line).collect(),
            more: found.more,
        }))
    }
}
