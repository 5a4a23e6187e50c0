//! The configuration files that a row names, as the launcher read them.

use tenon_config::{Content, SettingsFile};

use super::bindings::tenon::host::settings as wit;
use crate::fiber::Guest;

impl wit::Host for Guest {
    fn read(&mut self) -> wasmtime::Result<Vec<wit::File>> {
        let row = &self.fiber.row;
        let granted = row.settings.iter().filter(|file| row.grants.settings.contains(&file.grant));
        Ok(granted.cloned().map(Into::into).collect())
    }
}

impl From<SettingsFile> for wit::File {
    fn from(SettingsFile { grant, path, content, unset }: SettingsFile) -> Self {
        let content = match content {
            Content::Missing => wit::Content::Missing,
            Content::Folder => wit::Content::Folder,
            Content::Untrusted => wit::Content::Untrusted,
            Content::Unreadable(why) => wit::Content::Unreadable(why),
            Content::Text(text) => wit::Content::Text(text),
        };
        let path = path.to_string_lossy().into_owned();
        Self { name: grant.file, path, content, unset: unset.into_iter().collect() }
    }
}
