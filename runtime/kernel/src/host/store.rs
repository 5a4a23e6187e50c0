//! A plugin's own data.

use std::path::PathBuf;
use std::sync::Arc;

use tenon_os::store;
use tokio::sync::Mutex;
use wasmtime::Result;
use wasmtime::component::{Accessor, Resource};

use super::bindings::tenon::host::store as wit;
use super::{Answer, Calling, Host, answer, blocking};
use crate::fiber::Guest;

/// The lock is fair, so appends reach the file in the order in which they were made.
pub type Journal = Arc<Mutex<store::Journal>>;

pub(super) fn root<T>(host: &Accessor<T, Host>) -> tenon_os::Result<PathBuf> {
    let (home, fiber) = (&host.core().home, host.fiber());
    match &fiber.row.grants.store {
        // In any case, as some file systems ignore it.
        Some(shared) if shared.eq_ignore_ascii_case(tenon_os::credentials::FOLDER) => {
            Err(tenon_os::Error::Denied(
                "only the host reads the stored credentials; choose another store".into(),
            ))
        }
        Some(shared) => Ok(home.join(shared)),
        // What it wrote would outlive it, and be there for the next child of its name.
        None if fiber.row.is_child() => Err(fiber.denial("use a store", "store: NAME")),
        None => Ok(home.join("plugins").join(&fiber.row.id)),
    }
}

impl wit::Host for Guest {}

impl<T> wit::HostWithStore<T> for Host {
    async fn open_journal(
        host: &Accessor<T, Self>,
        path: String,
        access: wit::Access,
    ) -> Answer<Resource<Journal>> {
        let access = match access {
            wit::Access::Read => store::Access::Read,
            wit::Access::Append => store::Access::Append,
            wit::Access::Create => store::Access::Create,
            wit::Access::Replace => store::Access::Replace,
        };
        let root = root(host);
        let opened = blocking(move || store::Journal::open(&root?, &path, access)).await;
        host.hand_over(opened.map(|journal| Arc::new(Mutex::new(journal))))
    }

    async fn entries(host: &Accessor<T, Self>, path: String) -> Answer<Vec<wit::Entry>> {
        let root = root(host);
        let entry =
            |store::Entry { name, is_directory, modified_ms }| wit::Entry { name, is_directory, modified_ms };
        answer(
            blocking(move || store::entries(&root?, &path))
                .await
                .map(|all| all.into_iter().map(entry).collect()),
        )
    }

    async fn survey(
        host: &Accessor<T, Self>,
        path: String,
        file: String,
    ) -> Answer<Vec<(String, Option<wit::Stamp>)>> {
        let root = root(host);
        let stamp = |store::Stamp { size, modified_ms }| wit::Stamp { size, modified_ms };
        let found = blocking(move || store::survey(&root?, &path, &file)).await;
        answer(found.map(|all| all.into_iter().map(|(name, found)| (name, found.map(stamp))).collect()))
    }

    async fn remove(host: &Accessor<T, Self>, path: String) -> Answer<()> {
        let root = root(host);
        answer(blocking(move || store::remove(&root?, &path)).await)
    }
}

impl wit::HostJournal for Guest {
    fn drop(&mut self, journal: Resource<Journal>) -> Result<()> {
        self.ledger.remove(journal)
    }
}

impl<T> wit::HostJournalWithStore<T> for Host {
    async fn read(host: &Accessor<T, Self>, journal: Resource<Journal>) -> Answer<Option<String>> {
        let mut journal = host.held(&journal)?.lock_owned().await;
        answer(blocking(move || journal.read()).await)
    }

    async fn append(host: &Accessor<T, Self>, journal: Resource<Journal>, text: String) -> Answer<()> {
        let mut journal = host.held(&journal)?.lock_owned().await;
        answer(blocking(move || journal.append(&text)).await)
    }

    async fn mark(host: &Accessor<T, Self>, journal: Resource<Journal>) -> Answer<String> {
        answer(host.held(&journal)?.lock_owned().await.mark())
    }

    async fn skip_to(host: &Accessor<T, Self>, journal: Resource<Journal>, mark: String) -> Answer<bool> {
        answer(Ok(host.held(&journal)?.lock_owned().await.skip_to(&mark)))
    }

    async fn unread(host: &Accessor<T, Self>, journal: Resource<Journal>) -> Answer<u64> {
        answer(host.held(&journal)?.lock_owned().await.unread())
    }
}
