//! Stores each session log as a journal of zstd frames.

mod layout;
mod names;

use tenon_sdk::exports::persistence::{Guest, GuestLog, Log};
use tenon_sdk::store::{self, Access, Journal};
use tenon_sdk::{Error, NoConfig, Plugin, Result, serde_json};

struct Persistence;

tenon_sdk::plugin!(Persistence, exports: [persistence]);

impl Plugin for Persistence {
    type Config = NoConfig;
}

impl Guest for Persistence {
    type Log = Stored;

    async fn create(id: String, cwd: String, header_line: String) -> Result<Log> {
        let folder = layout::new_folder(&id, &cwd)?;
        let journal = store::open_journal(layout::log_in(&folder), Access::Create).await?;
        journal.append(format!("{}\n", header_line.trim_end())).await?;
        Ok(Log::new(Stored { journal, folder, is_writer: true }))
    }

    async fn open(id: String) -> Result<Log> {
        let folder = layout::find(&id).await?;
        Ok(Log::new(Stored { journal: lock(&id, &folder).await?, folder, is_writer: true }))
    }

    async fn peek(id: String) -> Result<Log> {
        let folder = layout::find(&id).await?;
        let journal = store::open_journal(layout::log_in(&folder), Access::Read).await?;
        Ok(Log::new(Stored { journal, folder, is_writer: false }))
    }

    async fn delete(id: String) -> Result<()> {
        let folder = layout::find(&id).await?;
        let _held = lock(&id, &folder).await?;
        store::remove(folder).await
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

async fn lock(id: &str, folder: &str) -> Result<Journal> {
    store::open_journal(layout::log_in(folder), Access::Append).await.map_err(|error| match error.code() {
        "LOCKED" => Error::failed(
            "LOCKED",
            format!("session `{id}` is in use by another run; let that end, or `tenon session fork` it"),
        ),
        _ => error,
    })
}

struct Stored {
    journal: Journal,
    folder: String,
    is_writer: bool,
}

impl GuestLog for Stored {
    async fn read(&self) -> Result<Option<String>> {
        self.journal.read().await
    }

    async fn append(&self, lines: String) -> Result<()> {
        if !lines.ends_with('\n') {
            return Err(Error::failed("INVALID_LINES", "each line of a log must end with a line feed"));
        }
        self.journal.append(lines).await
    }

    async fn mark(&self) -> Result<String> {
        self.journal.mark().await
    }

    async fn skip_to(&self, mark: String) -> Result<bool> {
        self.journal.skip_to(mark).await
    }

    async fn torn_bytes(&self) -> Result<u64> {
        self.journal.unread().await
    }

    async fn save_checkpoint(&self, text: String) -> Result<()> {
        if !self.is_writer {
            return Err(Error::Denied("this log is open for reading; `open` it to save a checkpoint".into()));
        }
        store::open_journal(layout::checkpoint_in(&self.folder), Access::Replace).await?.append(text).await
    }

    async fn checkpoint(&self) -> Result<Option<String>> {
        match store::open_journal(layout::checkpoint_in(&self.folder), Access::Read).await {
            Err(error) if error.code() == "NOT_FOUND" => Ok(None),
            opened => opened?.read().await,
        }
    }

    async fn dispose(_: Log) {}
}
