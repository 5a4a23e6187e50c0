//! Which of the files that rows are granted by name take effect. Those in the project are trusted one
//! by one, so a change to one lifts neither another nor the patch.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tenon_config::{Composition, Content, Digests, SettingsFile};

use crate::folders::resolve_links;
use crate::launch::variable;

/// The trusted text that each of the project's files has had in this process. It stays in effect for
/// as long as it is trusted, so that editing a file can neither run a command nor lift a guard.
#[derive(Default)]
pub struct Kept(RefCell<BTreeMap<PathBuf, SettingsFile>>);

/// The files that a composition's rows name, as they are now.
#[derive(Default)]
pub struct Named {
    pub users: Vec<SettingsFile>,
    pub projects: Vec<SettingsFile>,
}

impl Named {
    pub fn read(composition: &Composition, folder: &Path, home: &Path) -> Self {
        let mut named = Self::default();
        for grant in composition.settings_grants(&variable) {
            let Some(path) = grant.locate(folder, home) else { continue };
            let file = SettingsFile::read(grant, path);
            // One of the user's own may lie in this folder too, where the model could have written it.
            let is_exposed = |path: &Path| path.starts_with(folder) && !path.starts_with(home);
            let needs_trust = file.grant.is_projects()
                || (matches!(file.content, Content::Text(_))
                    && (is_exposed(&file.path) || is_exposed(&resolve_links(&file.path))));
            if needs_trust { &mut named.projects } else { &mut named.users }.push(file);
        }
        named
    }
}

impl Kept {
    /// The file as its plugin may have it.
    pub fn vet(&self, file: SettingsFile, trusted: &Digests) -> SettingsFile {
        let (key, mut kept) = (file.trust_key(), self.0.borrow_mut());
        if is_trusted(&file, trusted) {
            kept.insert(key, file.clone());
            return file;
        }
        let content = match (kept.get(&key).filter(|earlier| is_trusted(earlier, trusted)), file.content) {
            (Some(earlier), _) => earlier.content.clone(),
            // Its guards were in effect, and must not lapse for a stray comma.
            (None, broken @ Content::Unreadable(_)) if file.grant.strict && trusted.contains_key(&key) => {
                broken
            }
            (None, Content::Text(_) | Content::Unreadable(_)) => Content::Untrusted,
            (None, content) => content,
        };
        SettingsFile { content, ..file }
    }
}

pub fn is_trusted(file: &SettingsFile, trusted: &Digests) -> bool {
    file.digest().is_some_and(|digest| trusted.get(&file.trust_key()) == Some(&digest))
}
