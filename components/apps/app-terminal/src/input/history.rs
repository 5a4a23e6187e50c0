//! What was typed in this folder before, in this process and in earlier ones.

use tenon_sdk::Result;
use tenon_sdk::database::{self, Connection, Statement, Value};

use crate::dialogs::menu::{self, Item, Menu};
use crate::{show, ui};

const FILE: &str = "history.sqlite";
const SCHEMA: &str = "CREATE TABLE IF NOT EXISTS history (folder TEXT, text TEXT, UNIQUE (folder, text))";
/// For each folder.
const MAX_ENTRIES: i64 = 500;
/// A longer text can be recalled only until the process ends.
const MAX_STORED_BYTES: usize = 16 << 10;

#[derive(Default)]
pub struct History {
    /// The latest first.
    entries: Vec<String>,
    /// How far back the editor's text is from. Zero for the draft.
    depth: usize,
    draft: String,
}

impl History {
    pub fn add(&mut self, text: &str) {
        self.entries.retain(|entry| entry != text);
        self.entries.insert(0, text.into());
        self.depth = 0;
        // As in a shell, a leading space keeps a line off the disk.
        if text.len() <= MAX_STORED_BYTES && !text.starts_with(' ') {
            ui::spawn(store(text.into()));
        }
    }

    /// The text that lies `steps` further back, if there is one.
    pub fn step(&mut self, steps: isize, current: &str) -> Option<String> {
        let depth = self.depth.checked_add_signed(steps).filter(|&depth| depth <= self.entries.len())?;
        if std::mem::replace(&mut self.depth, depth) == 0 {
            self.draft = current.into();
        }
        Some(depth.checked_sub(1).map_or(&self.draft, |index| &self.entries[index]).clone())
    }
}

pub async fn load() -> Result<()> {
    let latest = statement("SELECT text FROM history WHERE folder = ?1 ORDER BY rowid DESC", []);
    let rows = connect().await?.query(latest).await?;
    ui::peek(|ui| {
        let entries = &mut ui.composer.history.entries;
        for value in rows.into_iter().flatten() {
            if let Value::Text(text) = value
                && !entries.contains(&text)
            {
                entries.push(text);
            }
        }
    });
    Ok(())
}

pub async fn search() -> Result<()> {
    let entries = ui::peek(|ui| ui.composer.history.entries.clone());
    let items = entries.iter().map(|entry| Item::new(&entry.replace('\n', " "), ""));
    let index = menu::choose(Menu::new("Search what you typed before", items).searchable()).await?;
    ui::with(|ui| ui.composer.editor.set(&entries[index]));
    Ok(())
}

async fn store(text: String) -> Result<()> {
    let insert = statement("INSERT OR REPLACE INTO history VALUES (?1, ?2)", [Value::Text(text)]);
    let trim = "DELETE FROM history WHERE rowid IN \
                (SELECT rowid FROM history WHERE folder = ?1 ORDER BY rowid DESC LIMIT -1 OFFSET ?2)";
    connect().await?.transact(vec![insert, statement(trim, [Value::Integer(MAX_ENTRIES)])]).await
}

async fn connect() -> Result<Connection> {
    let connection = database::connect(FILE.into()).await?;
    connection.transact(vec![Statement { sql: SCHEMA.into(), parameters: Vec::new() }]).await?;
    Ok(connection)
}

/// Its first parameter is the folder.
fn statement(sql: &str, rest: impl IntoIterator<Item = Value>) -> Statement {
    let parameters = [Value::Text(show::workspace())].into_iter().chain(rest).collect();
    Statement { sql: sql.into(), parameters }
}
