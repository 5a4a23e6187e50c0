//! What each agent last saw of each file, and changes that are allowed by it.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hasher};

use encoding_rs::Encoding;
use tenon_sdk::{Error, PerAgent, Result, Scope, State};

use crate::file::{self, File, MAX_CHANGED_BYTES};

static SEEN: PerAgent<BTreeMap<String, Sighting>> = PerAgent::new();
static CHANGING: State<BTreeSet<String>> = State::new(BTreeSet::new());

#[derive(Clone, Copy)]
pub struct Sighting {
    /// Of the content, since times change when nothing else does, and the other way round.
    pub fingerprint: u64,
    /// The one that the model named when it read the file.
    pub encoding: Option<&'static Encoding>,
}

impl Sighting {
    pub fn of(content: &[u8], encoding: Option<&'static Encoding>) -> Self {
        let mut hasher = DefaultHasher::new();
        hasher.write(content);
        Self { fingerprint: hasher.finish(), encoding }
    }

    pub fn record(self, scope: &Scope, path: &str) {
        // The agent may have gone during the call, and nothing would then remove the record.
        if !scope.is_cancelled() {
            SEEN.with(scope, |seen| seen.insert(path.to_owned(), self));
        }
    }
}

pub fn forget(scope: &Scope) {
    SEEN.remove(scope);
}

/// A file that holds what the agent last saw, and that no other agent is changing.
pub struct Change {
    claim: Claim,
    pub content: Vec<u8>,
    pub encoding: Option<&'static Encoding>,
}

impl Change {
    pub async fn begin(scope: &Scope, file: &File) -> Result<Self> {
        let (path, change) = (&file.path, Self::unseen(scope, file).await?);
        let Some(Sighting { fingerprint, encoding }) = SEEN.with(scope, |seen| seen.get(path).copied())
        else {
            let message = format!("{path} exists and you have not read it; read it, then try again");
            return Err(Error::failed("FS_NOT_OBSERVED", message));
        };
        if Sighting::of(&change.content, encoding).fingerprint != fingerprint {
            return Err(stale(path));
        }
        Ok(Self { encoding, ..change })
    }

    /// Of the file as it is now, for a change that cannot overwrite what the agent has not seen.
    pub async fn unseen(scope: &Scope, file: &File) -> Result<Self> {
        if !file.is_changeable() {
            return Err(file::too_large(&file.path));
        }
        let claim = Claim::take(&file.path).ok_or_else(|| stale(&file.path))?;
        let content = file.read(scope, 0, MAX_CHANGED_BYTES + 1).await?;
        if content.len() > MAX_CHANGED_BYTES {
            return Err(file::too_large(&file.path));
        }
        Ok(Self { claim, content, encoding: None })
    }

    pub fn path(&self) -> &str {
        &self.claim.0
    }

    /// `encoding` is that of the new content.
    pub async fn commit(
        &self,
        scope: &Scope,
        content: &[u8],
        encoding: Option<&'static Encoding>,
    ) -> Result<()> {
        file::replace(scope, &self.claim.0, &self.content, content).await?;
        Sighting::of(content, encoding).record(scope, &self.claim.0);
        Ok(())
    }
}

fn stale(path: &str) -> Error {
    Error::failed(
        "FS_STALE_VERSION",
        format!("{path} has changed since you read it; read it again, then retry"),
    )
}

/// Calls interleave, so without this two agents could both pass the check and one change be lost.
struct Claim(String);

impl Claim {
    fn take(path: &str) -> Option<Self> {
        CHANGING.with(|paths| paths.insert(path.to_owned())).then(|| Self(path.to_owned()))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        CHANGING.with(|paths| paths.remove(&self.0));
    }
}
