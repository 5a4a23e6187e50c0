//! `wasi:filesystem` under a scope's ceiling.
//!
//! A preopened folder is all or nothing, while a ceiling hides and protects paths inside it. So each
//! path is judged first, and Wasmtime then acts on its last part alone, without following links.

use std::path::Path;

use tenon_config::FileAccess;
use tenon_os::Error;
use tenon_os::files::Purpose::{self, Arrange, Look, Read, Write};
use tenon_os::files::{self, Anchor};
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::{Descriptor, Dir, WasiFilesystemView};
use wasmtime_wasi::p2::bindings::filesystem::types::{
    self, Advice, DescriptorFlags, DescriptorStat, DescriptorType, DirectoryEntry, DirectoryEntryStream,
    ErrorCode, HostDescriptor, HostDirectoryEntryStream, MetadataHashValue, NewTimestamp, OpenFlags,
    PathFlags,
};
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream, FsError, FsResult};
use wasmtime_wasi::{FsPerms, OpenMode};

use super::wasi::Wasi;
use crate::host::{self, blocking};

type Fd = Resource<Descriptor>;

impl Wasi {
    fn admit(&mut self, purpose: Purpose) -> FsResult<()> {
        let access = if purpose.changes() { FileAccess::Write } else { FileAccess::Read };
        host::admit_files(&self.authority.fiber, access).map_err(|denial| self.refuse(&denial))
    }

    fn refuse(&mut self, denial: &Error) -> FsError {
        self.authority.note(denial);
        ErrorCode::Access.into()
    }

    async fn anchor(
        &mut self,
        base: &Fd,
        path: String,
        flags: PathFlags,
        purpose: Purpose,
    ) -> FsResult<Anchor> {
        self.admit(purpose)?;
        let Descriptor::Dir(_) = self.table.get(base)? else { return Err(ErrorCode::NotDirectory.into()) };
        let ceiling = self.authority.ceiling.clone();
        let full = self.folders.get(&base.rep()).unwrap_or(&ceiling.workspace).join(&path);
        let follow = flags.contains(PathFlags::SYMLINK_FOLLOW);
        match blocking(move || files::anchor(&ceiling, &full, follow, purpose)).await {
            Ok(anchor) => Ok(anchor),
            Err(Error::Failed { code, .. }) if code == "FS_NOT_FOUND" => Err(self.not_found(&path)),
            Err(Error::Failed { code, .. }) if code == "FS_IO" => Err(ErrorCode::Io.into()),
            Err(error) => Err(self.refuse(&error)),
        }
    }

    /// A guest's C library passes `/etc/hosts` on as `etc/hosts`, so the host cannot tell them apart.
    fn not_found(&mut self, path: &str) -> FsError {
        let first = path.split('/').next().unwrap_or(path);
        if Path::new("/").join(first).exists() && !self.authority.ceiling.workspace.join(first).exists() {
            let id = &self.authority.fiber.row.id;
            let why = format!("plugin `{id}` sees only the workspace, and {path:?} is not in it");
            self.authority.note(&Error::Denied(why));
        }
        ErrorCode::NoEntry.into()
    }

    /// Lends `work` the anchor's folder as a descriptor, and the name in it.
    async fn at<T>(
        &mut self,
        Anchor { folder, name, .. }: Anchor,
        purpose: Purpose,
        work: impl AsyncFnOnce(&mut Self, Fd, String) -> FsResult<T>,
    ) -> FsResult<T> {
        let perms = if purpose.changes() { FsPerms::ReadWrite } else { FsPerms::ReadOnly };
        let lent = self.table.push(Descriptor::Dir(Dir::new(folder, perms, OpenMode::READ, false)))?;
        let outcome = work(self, Resource::new_borrow(lent.rep()), name).await;
        self.table.delete(lent)?;
        outcome
    }

    fn refuse_links(&mut self) -> FsResult<()> {
        let why =
            format!("plugin `{}` may not make links, which no grant allows", self.authority.fiber.row.id);
        Err(self.refuse(&Error::Denied(why)))
    }
}

/// Methods of a descriptor that is open, and so was judged already.
macro_rules! delegate {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        async fn $name(&mut self, fd: Fd, $($argument: $type),*) -> $result {
            self.filesystem().$name(fd, $($argument),*).await
        }
    )*};
}

/// Methods that act on one path, and never follow a link at its end.
macro_rules! anchored {
    ($($name:ident($purpose:ident) -> $result:ty;)*) => {$(
        async fn $name(&mut self, fd: Fd, path: String) -> FsResult<$result> {
            let anchor = self.anchor(&fd, path, PathFlags::empty(), $purpose).await?;
            self.at(anchor, $purpose, async |wasi, fd, name| wasi.filesystem().$name(fd, name).await).await
        }
    )*};
}

impl HostDescriptor for Wasi {
    delegate! {
        advise(offset: u64, length: u64, advice: Advice) -> FsResult<()>;
        sync_data() -> FsResult<()>;
        sync() -> FsResult<()>;
        get_flags() -> FsResult<DescriptorFlags>;
        get_type() -> FsResult<DescriptorType>;
        set_size(size: u64) -> FsResult<()>;
        set_times(accessed: NewTimestamp, modified: NewTimestamp) -> FsResult<()>;
        read(length: u64, offset: u64) -> FsResult<(Vec<u8>, bool)>;
        write(bytes: Vec<u8>, offset: u64) -> FsResult<u64>;
        stat() -> FsResult<DescriptorStat>;
        metadata_hash() -> FsResult<MetadataHashValue>;
        is_same_object(other: Fd) -> wasmtime::Result<bool>;
    }

    anchored! {
        create_directory_at(Arrange) -> ();
        remove_directory_at(Arrange) -> ();
        unlink_file_at(Arrange) -> ();
        readlink_at(Look) -> String;
    }

    async fn open_at(
        &mut self,
        fd: Fd,
        follow: PathFlags,
        path: String,
        how: OpenFlags,
        flags: DescriptorFlags,
    ) -> FsResult<Fd> {
        let writes = how.contains(OpenFlags::CREATE)
            || how.contains(OpenFlags::TRUNCATE)
            || flags.contains(DescriptorFlags::WRITE);
        let purpose = if writes { Write } else { Read };
        let anchor = self.anchor(&fd, path, follow, purpose).await?;
        let path = anchor.path.clone();
        let open = async |wasi: &mut Self, fd, name| {
            wasi.filesystem().open_at(fd, PathFlags::empty(), name, how, flags).await
        };
        let opened = self.at(anchor, purpose, open).await?;
        self.folders.insert(opened.rep(), path);
        Ok(opened)
    }

    async fn stat_at(&mut self, fd: Fd, follow: PathFlags, path: String) -> FsResult<DescriptorStat> {
        let anchor = self.anchor(&fd, path, follow, Look).await?;
        self.at(anchor, Look, async |wasi, fd, name| {
            wasi.filesystem().stat_at(fd, PathFlags::empty(), name).await
        })
        .await
    }

    async fn metadata_hash_at(
        &mut self,
        fd: Fd,
        follow: PathFlags,
        path: String,
    ) -> FsResult<MetadataHashValue> {
        // Listing a folder asks this of every entry, and one that is hidden must not fail the rest.
        self.admit(Look)?;
        if !follow.contains(PathFlags::SYMLINK_FOLLOW) && !path.contains('/') {
            return self.filesystem().metadata_hash_at(fd, PathFlags::empty(), path).await;
        }
        let anchor = self.anchor(&fd, path, follow, Look).await?;
        let hash = async |wasi: &mut Self, fd, name| {
            wasi.filesystem().metadata_hash_at(fd, PathFlags::empty(), name).await
        };
        self.at(anchor, Look, hash).await
    }

    async fn set_times_at(
        &mut self,
        fd: Fd,
        follow: PathFlags,
        path: String,
        accessed: NewTimestamp,
        modified: NewTimestamp,
    ) -> FsResult<()> {
        let anchor = self.anchor(&fd, path, follow, Write).await?;
        let set = async |wasi: &mut Self, fd, name| {
            wasi.filesystem().set_times_at(fd, PathFlags::empty(), name, accessed, modified).await
        };
        self.at(anchor, Write, set).await
    }

    async fn rename_at(&mut self, fd: Fd, path: String, to_fd: Fd, to_path: String) -> FsResult<()> {
        let from = self.anchor(&fd, path, PathFlags::empty(), Arrange).await?;
        let to = self.anchor(&to_fd, to_path, PathFlags::empty(), Arrange).await?;
        Ok(blocking(move || from.rename(&to)).await?)
    }

    async fn link_at(&mut self, _: Fd, _: PathFlags, _: String, _: Fd, _: String) -> FsResult<()> {
        self.refuse_links()
    }

    async fn symlink_at(&mut self, _: Fd, _: String, _: String) -> FsResult<()> {
        self.refuse_links()
    }

    async fn read_directory(&mut self, fd: Fd) -> FsResult<Resource<DirectoryEntryStream>> {
        // The workspace is preopened whether or not it is granted, or hidden.
        self.anchor(&fd, ".".to_owned(), PathFlags::SYMLINK_FOLLOW, Read).await?;
        self.filesystem().read_directory(fd).await
    }

    fn read_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynInputStream>> {
        self.filesystem().read_via_stream(fd, offset)
    }

    fn write_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynOutputStream>> {
        self.filesystem().write_via_stream(fd, offset)
    }

    fn append_via_stream(&mut self, fd: Fd) -> FsResult<Resource<DynOutputStream>> {
        self.filesystem().append_via_stream(fd)
    }

    fn drop(&mut self, fd: Fd) -> wasmtime::Result<()> {
        self.folders.remove(&fd.rep());
        HostDescriptor::drop(&mut self.filesystem(), fd)
    }
}

impl HostDirectoryEntryStream for Wasi {
    async fn read_directory_entry(
        &mut self,
        stream: Resource<DirectoryEntryStream>,
    ) -> FsResult<Option<DirectoryEntry>> {
        self.filesystem().read_directory_entry(stream).await
    }

    fn drop(&mut self, stream: Resource<DirectoryEntryStream>) -> wasmtime::Result<()> {
        HostDirectoryEntryStream::drop(&mut self.filesystem(), stream)
    }
}

impl types::Host for Wasi {
    fn convert_error_code(&mut self, error: FsError) -> wasmtime::Result<ErrorCode> {
        self.filesystem().convert_error_code(error)
    }

    fn filesystem_error_code(
        &mut self,
        error: Resource<wasmtime::Error>,
    ) -> wasmtime::Result<Option<ErrorCode>> {
        self.filesystem().filesystem_error_code(error)
    }
}
