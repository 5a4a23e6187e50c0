//! Stores each session log as a journal of zstd frames.

mod layout;
mod names;

use tenon_sdk::exports::persistence::{Guest, GuestLog, Log};
use tenon_sdk::store::{self, Access, Journal};
use tenon_sdk::{Error, Plugin, Result, State, serde_json};

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Config {
    /// New sessions are not stored.
    #[serde(default)]
    discard_new: bool,
}

static DISCARDS_NEW: State<bool> = State::new(false);

struct Persistence;

tenon_sdk::plugin!(Persistence, exports: [persistence]);

impl Plugin for Persistence {
    type Config = Config;

    async fn activate(config: Config) -> Result<()> {
        DISCARDS_NEW.set(config.discard_new);
        Ok(())
    }
}

impl Guest for Persistence {
    type Log = Stored;

    async fn create(id: String, cwd: String, header_line: String) -> Result<Log> {
        if DISCARDS_NEW.get() {
            return Ok(Log::new(Stored::Nowhere));
        }
        let folder = layout::new_folder(&id, &cwd)?;
        let journal = store::open_journal(layout::log_in(&folder), Access::Create).await?;
        journal.append(format!("{}\n", header_line.trim_end())).await?;
        Ok(Log::new(Stored::Locked(journal, folder)))
    }

    async fn open(id: String) -> Result<Log> {
        let folder = layout::find(&id).await?;
        match store::open_journal(layout::log_in(&folder), Access::Append).await {
            Err(error) if error.code() == "LOCKED" => {
                let message = format!("session `{id}` is in use by another run; let that end, or fork it");
                Err(Error::failed("LOCKED", message))
            }
            opened => Ok(Log::new(Stored::Locked(opened?, folder))),
        }
    }

    async fn peek(id: String) -> Result<Log> {
        let path = layout::log_in(&layout::find(&id).await?);
        Ok(Log::new(Stored::Peeked(store::open_journal(path, Access::Read).await?)))
    }

    async fn latest(cwd: String) -> Result<Option<String>> {
        let logs = layout::logs(Some(&cwd)).await?.into_iter();
        Ok(logs.map(|log| (log.stamp.modified_ms, log.id)).max().map(|(_, id)| id))
    }

    async fn catalog(cwd: Option<String>) -> Result<String> {
        let logs = layout::logs(cwd.as_deref()).await?;
        let rows: Vec<_> = logs.iter().map(|log| (&log.id, log.stamp.modified_ms, log.stamp.size)).collect();
        let catalog = serde_json::to_string(&rows).map_err(|error| Error::failed("IO", error.to_string()));
        layout::remember(logs);
        catalog
    }
}

enum Stored {
    /// With its folder.
    Locked(Journal, String),
    Peeked(Journal),
    Nowhere,
}

impl Stored {
    fn journal(&self) -> Result<&Journal> {
        match self {
            Self::Locked(journal, _) | Self::Peeked(journal) => Ok(journal),
            Self::Nowhere => Err(Error::failed("NOT_FOUND", "this log is not stored: `discard-new` is set")),
        }
    }

    fn folder(&self) -> Result<&str> {
        match self {
            Self::Locked(_, folder) => Ok(folder),
            _ => Err(Error::Denied("this log is not open for writing".into())),
        }
    }
}

impl GuestLog for Stored {
    async fn read(&self) -> Result<Option<String>> {
        self.journal()?.read().await
    }

    async fn append(&self, lines: String) -> Result<()> {
        match self {
            _ if !lines.ends_with('\n') => {
                Err(Error::failed("INVALID_LINES", "each line of a log must end with a line feed"))
            }
            Self::Nowhere => Ok(()),
            _ => self.journal()?.append(lines).await,
        }
    }

    async fn mark(&self) -> Result<String> {
        self.journal()?.mark().await
    }

    async fn skip_to(&self, mark: String) -> Result<bool> {
        self.journal()?.skip_to(mark).await
    }

    async fn torn_bytes(&self) -> Result<u64> {
        self.journal()?.unread().await
    }

    async fn save_checkpoint(&self, text: String) -> Result<()> {
        store::open_journal(layout::checkpoint_in(self.folder()?), Access::Replace).await?.append(text).await
    }

    async fn checkpoint(&self) -> Result<Option<String>> {
        match store::open_journal(layout::checkpoint_in(self.folder()?), Access::Read).await {
            Err(error) if error.code() == "NOT_FOUND" => Ok(None),
            opened => opened?.read().await,
        }
    }

    async fn delete(&self) -> Result<()> {
        store::remove(self.folder()?.into()).await
    }

    async fn dispose(_: Log) {}
}
