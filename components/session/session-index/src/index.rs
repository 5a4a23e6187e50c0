//! The database file.

use tenon_sdk::database::{self, Connection, Statement, Value};
use tenon_sdk::{Error, Result, store};

const FILE: &str = "index.sqlite";
/// Its statements are a blank line apart, and the last sets this version.
const SCHEMA: &str = include_str!("schema.sql");
const VERSION: u64 = 2;

pub struct Index(Connection);

pub struct Row(Vec<Value>);

impl Index {
    pub async fn open() -> Result<Self> {
        let index = Self(database::connect(FILE.into()).await?);
        match index.number("PRAGMA user_version").await? {
            0 => index.transact(SCHEMA.split("\n\n").map(|sql| statement(sql, Vec::new())).collect()).await?,
            VERSION => {}
            _ => return Err(Error::failed("CORRUPT", "the index was made by another version of Tenon")),
        }
        Ok(index)
    }

    pub async fn query(&self, sql: &str, parameters: Vec<Value>) -> Result<Vec<Row>> {
        Ok(self.0.query(statement(sql, parameters)).await?.into_iter().map(Row).collect())
    }

    /// Zero if there is none.
    pub async fn number(&self, sql: &str) -> Result<u64> {
        Ok(self.query(sql, Vec::new()).await?.first().map_or(0, |row| row.number(0)))
    }

    pub async fn transact(&self, statements: Vec<Statement>) -> Result<()> {
        self.0.transact(statements).await
    }

    pub async fn bytes_used(&self) -> Result<u64> {
        let pages = self.number("PRAGMA page_count").await?;
        let free = self.number("PRAGMA freelist_count").await?;
        Ok(pages.saturating_sub(free) * self.number("PRAGMA page_size").await?)
    }
}

pub async fn discard() -> Result<()> {
    store::remove(format!("{FILE}-journal")).await?;
    store::remove(FILE.into()).await
}

impl Row {
    pub fn text(&mut self, column: usize) -> String {
        match self.0.get_mut(column) {
            Some(Value::Text(text)) => std::mem::take(text),
            _ => String::new(),
        }
    }

    pub fn number(&self, column: usize) -> u64 {
        match self.0.get(column) {
            Some(&Value::Integer(number)) => number as u64,
            _ => 0,
        }
    }
}

pub fn statement(sql: &str, parameters: Vec<Value>) -> Statement {
    Statement { sql: sql.into(), parameters }
}

pub fn text(text: &str) -> Value {
    Value::Text(text.into())
}

pub fn optional(value: Option<&str>) -> Value {
    value.map_or(Value::Null, text)
}

pub fn integer(number: u64) -> Value {
    Value::Integer(number as i64)
}
