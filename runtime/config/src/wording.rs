//! Grants in plain words, for a person who must decide on them.

use std::collections::BTreeMap;

use serde::Deserialize;
use url::Url;

use crate::error::Result;
use crate::library::Library;
use crate::row::{FileAccess, Grants, HttpGrant};
use crate::settings::SettingsGrant;

type Phrases = BTreeMap<String, String>;

/// What each known interface means under each kind of grant. A plugin never supplies these words.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Wording {
    import: Phrases,
    provide: Phrases,
    listen: Phrases,
    /// Each is followed by the pattern.
    allow: Phrases,
    rows: Phrases,
    settings: Phrases,
}

impl Wording {
    pub fn load(library: &Library) -> Result<Self> {
        library.builtin("grant-wording.yml")?.map_or(Ok(Self::default()), |document| document.root.read())
    }

    /// What a built-in row is for, to follow "which".
    pub(crate) fn role(&self, id: &str) -> Option<&String> {
        self.rows.get(id)
    }

    /// What a project's file does once it is trusted, to follow "asks to".
    pub fn effect(&self, file: &str) -> &str {
        self.settings.get(file).map_or("give a plugin these settings", String::as_str)
    }

    /// One phrase for each power, to follow "It may". No two powers share a phrase, so one set of
    /// grants goes beyond another exactly where it has a phrase that the other lacks.
    pub fn powers(&self, grants: &Grants) -> Vec<String> {
        // Naming every field makes a new kind of grant a compile error here.
        let Grants {
            import,
            provide,
            listen,
            files,
            settings,
            process,
            http,
            serve,
            console,
            consent,
            store,
            scopes,
            inspect,
            mount,
            allow,
        } = grants;
        let switches = [
            (*consent, "give approvals in your name, which can lift the sandbox"),
            (*process, "run commands in the sandbox"),
            (files.is_some(), "read your files, except hidden ones such as credentials"),
            (
                *files == Some(FileAccess::Write),
                "create and change files, where the launch's permission allows",
            ),
            (*serve, "listen on one network port, and tell anything that it knows to whoever connects"),
            (*console, "read what you type and write to your terminal"),
            (*scopes, "act by itself with all that the launch allows, outside any agent's call"),
            (*mount, "load more plugins, with no more than its own grants"),
            (*inspect, "list the loaded plugins"),
        ];
        let mut powers: Vec<_> =
            switches.iter().filter(|(on, _)| *on).map(|(_, it)| it.to_string()).collect();
        // A grant covers the whole origin, whatever path it is written with.
        let whole =
            |url: &String| Url::parse(url).map_or(url.clone(), |url| url.origin().ascii_serialization());
        powers.extend(http.iter().map(|grant| match grant {
            HttpGrant::Origin(origin) if origin == HttpGrant::PUBLIC => {
                "send anything that it knows to any public address".to_owned()
            }
            HttpGrant::Origin(origin) => format!("send anything that it knows to {}", whole(origin)),
            HttpGrant::WithSecret { origin, secret, header } => {
                let origin = whole(origin);
                format!("send anything that it knows to {origin}, with your {secret} in the header {header}")
            }
        }));
        powers.extend(settings.iter().map(
            |SettingsGrant { file, keys, variables, origins, widen, .. }| {
                let part = if keys.is_empty() { String::new() } else { format!("{keys:?} in ") };
                let variables =
                    if *variables { ", with the environment variables that it names" } else { "" };
                let origins =
                    origins.as_ref().map(|key| format!(", and send anything to each {key:?} in it"));
                let widen = if *widen { ", and give its programs all that they ask for there" } else { "" };
                format!(
                    "read {part}the file {file:?}, hidden or not{variables}{}{widen}",
                    origins.unwrap_or_default()
                )
            },
        ));
        powers.extend(store.iter().map(|name| format!("read and change Tenon's own folder `{name}`")));
        let interfaces = [
            (listen, &self.listen, "listen to"),
            (import, &self.import, "call"),
            (provide, &self.provide, "provide"),
        ];
        for (names, phrases, verb) in interfaces {
            powers.extend(names.iter().map(|name| match phrases.get(name) {
                Some(phrase) => format!("{phrase} ({name})"),
                None => format!("{verb} {name}"),
            }));
        }
        for (grant, patterns) in allow {
            let phrase =
                self.allow.get(grant).cloned().unwrap_or_else(|| format!("use the right {grant:?} on"));
            powers.extend(patterns.iter().map(|pattern| format!("{phrase} {pattern:?}")));
        }
        powers
    }
}
