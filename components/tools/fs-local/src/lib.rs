//! Provides `fs`, `fs-survey` and `fs-writer` from the machine's own files. The host holds each call to the
//! ceiling of its scope.

use tenon_sdk::types::{FileInfo, FolderEntry, FoundFiles, FoundLines, HomeFolders, TextQuery};
use tenon_sdk::{Blob, NoConfig, Plugin, Result, Scope, exports, files};

struct LocalFiles;

impl Plugin for LocalFiles {
    type Config = NoConfig;
}

impl exports::fs::Guest for LocalFiles {
    async fn stat(scope: &Scope, path: String) -> Result<FileInfo> {
        files::stat(scope, path).await
    }

    async fn read(scope: &Scope, path: String, offset: u64, length: u64) -> Result<Blob> {
        files::read(scope, path, offset, length).await
    }

    async fn glob(scope: &Scope, pattern: String, path: String, limit: u32) -> Result<FoundFiles> {
        files::glob(scope, pattern, path, limit).await
    }

    async fn grep(scope: &Scope, query: TextQuery) -> Result<FoundLines> {
        files::grep(scope, query).await
    }
}

impl exports::fs_survey::Guest for LocalFiles {
    async fn entries(scope: &Scope, path: String, only: Vec<String>) -> Result<Vec<FolderEntry>> {
        files::entries(scope, path, only).await
    }

    async fn read_each(
        scope: &Scope,
        paths: Vec<String>,
        length: u64,
    ) -> Result<(Blob, Vec<Result<FileInfo>>)> {
        files::read_each(scope, paths, length).await
    }

    async fn homes() -> Result<HomeFolders> {
        files::homes()
    }
}

impl exports::fs_writer::Guest for LocalFiles {
    async fn write(scope: &Scope, path: String, content: &Blob) -> Result<()> {
        files::write(scope, path, content).await
    }
}

tenon_sdk::plugin!(LocalFiles, exports: [fs, fs_survey, fs_writer], optional: [fs_survey]);
