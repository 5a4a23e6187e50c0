//! Rows, grants and the layers that compose them.
//!
//! A [`Composition`] is loaded from a [`Library`], patched, and then asked for its [`Row`]s. Its
//! `Display` form is what `--dump-config` prints.

mod composition;
mod disk;
mod document;
mod draft;
mod dump;
mod error;
mod grants;
mod installed;
mod library;
mod new_preset;
mod presets;
mod project;
mod row;
mod settings;
mod shared_home;
mod switching;
mod typed;
mod variables;
mod widening;
mod wording;
mod yaml;

pub use composition::{Composition, Sandbox, Workspace};
pub use disk::replace_file;
pub use document::read_yaml;
pub use error::{Error, Result};
pub use installed::{Installed, Terms, digest_of, is_digest};
pub use library::{Alias, Library};
pub use new_preset::NewPreset;
pub use project::{Digests, Project};
pub use row::{Budget, FileAccess, Grants, HttpGrant, MAX_COMPONENT_MB, Row, Source};
pub use settings::{Content, SettingsFile, SettingsGrant};
pub use switching::ListedRow;
pub use variables::Environment;
pub use widening::{Widening, Widenings};
pub use wording::Wording;
