//! Reading grants, with the checks that their types cannot make.

use url::Url;

use crate::error::Result;
use crate::library::{Library, is_name};
use crate::row::{Grants, HttpGrant};
use crate::yaml::Node;

pub(crate) fn read(node: &Node) -> Result<Grants> {
    let grants: Grants = node.read()?;
    for list in ["import", "provide", "listen"].into_iter().filter_map(|key| node.get(key)) {
        read_interfaces(list)?;
    }
    if let Some(http) = node.get("http") {
        let is_named = |grant: &&Node| !matches!(grant.text(), Ok(HttpGrant::PUBLIC));
        for grant in http.items("`[origin]`")?.iter().filter(is_named) {
            check_origin(grant.get("origin").unwrap_or(grant))?;
        }
    }
    match (node.get("store"), &grants.store) {
        (Some(store), Some(name)) if !is_name(name) => {
            Err(store.expected("a folder name", "letters, digits, `-` and `_`"))
        }
        _ => Ok(grants),
    }
}

/// A name of the wrong shape would match nothing, which for `required` would leave a guard off.
pub(crate) fn read_interfaces(node: &Node) -> Result<Vec<String>> {
    let read = |item: &Node| {
        let name = item.text()?;
        let parts = name.split_once(':').and_then(|(space, rest)| Some((space, rest.split_once('/')?)));
        match parts {
            Some((space, (package, interface))) if [space, package, interface].into_iter().all(is_name) => {
                Ok(name.to_owned())
            }
            _ => Err(item.expected("an interface", "`namespace:package/interface`, with no version")),
        }
    };
    node.items("`[namespace:package/interface]`")?.iter().map(read).collect()
}

fn check_origin(node: &Node) -> Result<()> {
    match Url::parse(node.text()?) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(()),
        _ => Err(node.expected("a URL", "`https://host` or `http://host:port`")),
    }
}

impl Library {
    /// What every row has, whatever it says.
    pub fn default_grants(&self) -> Result<Grants> {
        self.builtin("default-grants.yml")?.map_or(Ok(Grants::default()), |document| read(&document.root))
    }
}

impl Grants {
    /// With all the checks that a row's get.
    pub fn from_json(text: &str) -> Result<Self> {
        read(&Node::parse("its grants", text)?)
    }

    /// All that the values of a repeated flag allow. Each is YAML, as after `grants:` in a row.
    pub fn from_flags(flag: &str, values: &[String]) -> Result<Self> {
        let join = |all: Self, value: &String| Ok(all.joined(&read(&Node::parse(flag, value)?)?));
        values.iter().try_fold(Self::default(), join)
    }

    /// All that either allows.
    pub fn joined(self, other: &Self) -> Self {
        let mut allow = self.allow;
        for (grant, patterns) in &other.allow {
            let held = allow.entry(grant.clone()).or_default();
            *held = union(std::mem::take(held), patterns);
        }
        Self {
            import: union(self.import, &other.import),
            provide: union(self.provide, &other.provide),
            listen: union(self.listen, &other.listen),
            files: self.files.max(other.files),
            settings: union(self.settings, &other.settings),
            process: self.process || other.process,
            http: union(self.http, &other.http),
            serve: self.serve || other.serve,
            console: self.console || other.console,
            consent: self.consent || other.consent,
            store: self.store.or_else(|| other.store.clone()),
            scopes: self.scopes || other.scopes,
            inspect: self.inspect || other.inspect,
            mount: self.mount || other.mount,
            allow,
        }
    }
}

fn union<T: Clone + PartialEq>(mut items: Vec<T>, more: &[T]) -> Vec<T> {
    for item in more {
        if !items.contains(item) {
            items.push(item.clone());
        }
    }
    items
}
