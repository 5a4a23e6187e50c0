//! SQLite in one file of a store, with no way to any other.

use std::fs::File;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
pub use rusqlite::types::Value;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior, ffi, params_from_iter};

use super::{below, failure, make_folder_for};
use crate::{Error, Result};

const MAX_BYTES: usize = 16 << 20;
const MAX_CALL_TIME: Duration = Duration::from_secs(30);
const STEPS_BETWEEN_CHECKS: i32 = 10_000;

/// The heap limit holds for all databases of the process together.
const SETTINGS: &str =
    "PRAGMA temp_store = MEMORY; PRAGMA secure_delete = ON; PRAGMA hard_heap_limit = 268435456";
const PRAGMAS: [&str; 5] = ["user_version", "data_version", "page_size", "page_count", "freelist_count"];
const NATIVE_CODE_FUNCTIONS: [&str; 2] = ["load_extension", "fts3_tokenizer"];

#[derive(Clone, Debug)]
pub struct Statement {
    pub sql: String,
    pub parameters: Vec<Value>,
}

pub struct Database {
    path: PathBuf,
    connection: Connection,
}

impl Database {
    pub fn open(root: &Path, path: &str) -> Result<Self> {
        let path = below(root, path)?;
        create_private(&path).map_err(|error| failure(&path, error))?;
        let connection = confined(&path).map_err(|error| explain(&path, error))?;
        Ok(Self { path, connection })
    }

    pub fn query(&mut self, statement: &Statement) -> Result<Vec<Vec<Value>>> {
        self.in_time(|connection| {
            let mut prepared = connection.prepare(&statement.sql)?;
            let columns = prepared.column_count();
            let mut rows = prepared.query(params_from_iter(&statement.parameters))?;
            let (mut found, mut bytes) = (Vec::new(), 0);
            while let Some(row) = rows.next()? {
                for column in 0..columns {
                    bytes += size(row.get_ref(column)?);
                }
                if bytes > MAX_BYTES {
                    return Err(rusqlite::Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_TOOBIG), None));
                }
                found.push((0..columns).map(|column| row.get(column)).collect::<rusqlite::Result<_>>()?);
            }
            Ok(found)
        })
    }

    /// Runs all the statements or none.
    pub fn transact(&mut self, statements: &[Statement]) -> Result<()> {
        self.in_time(|connection| {
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            for alike in statements.chunk_by(|a, b| a.sql == b.sql) {
                let mut prepared = transaction.prepare(&alike[0].sql)?;
                for statement in alike {
                    prepared.execute(params_from_iter(&statement.parameters))?;
                }
            }
            transaction.commit()
        })
    }

    fn in_time<T>(&mut self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T> {
        let deadline = Instant::now() + MAX_CALL_TIME;
        let watched =
            self.connection.progress_handler(STEPS_BETWEEN_CHECKS, Some(move || Instant::now() > deadline));
        watched.and_then(|()| work(&mut self.connection)).map_err(|error| explain(&self.path, error))
    }
}

/// A file that exists is not opened here, since closing it would drop SQLite's locks on it.
fn create_private(path: &Path) -> io::Result<()> {
    make_folder_for(path)?;
    match File::options().write(true).create_new(true).mode(0o600).open(path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

fn confined(path: &Path) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(MAX_CALL_TIME)?;
    connection.execute_batch(SETTINGS)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
    connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
    connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_BYTES as i32)?;
    connection.authorizer(Some(authorize))?;
    Ok(connection)
}

fn authorize(context: AuthContext<'_>) -> Authorization {
    let among = |names: &[&str], name: &str| names.iter().any(|known| known.eq_ignore_ascii_case(name));
    let allowed = match context.action {
        AuthAction::Attach { .. } | AuthAction::Detach { .. } | AuthAction::Unknown { .. } => false,
        AuthAction::Pragma { pragma_name, .. } => among(&PRAGMAS, pragma_name),
        AuthAction::Function { function_name } => !among(&NATIVE_CODE_FUNCTIONS, function_name),
        _ => true,
    };
    if allowed { Authorization::Allow } else { Authorization::Deny }
}

fn size(value: ValueRef) -> usize {
    size_of::<Value>() + value.as_bytes().map_or(0, <[u8]>::len)
}

fn explain(path: &Path, error: rusqlite::Error) -> Error {
    let message = format!("{}: {error}", path.display());
    // SQLite reports a denied function as a plain error.
    if error.sqlite_error_code() == Some(ErrorCode::AuthorizationForStatementDenied)
        || message.contains("not authorized")
    {
        return Error::Denied(format!("{message}; a statement may touch only this database"));
    }
    let code = match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => "CORRUPT",
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => "LOCKED",
        Some(ErrorCode::OperationInterrupted) => "TIMEOUT",
        Some(ErrorCode::TooBig | ErrorCode::OutOfMemory) => "TOO_LARGE",
        Some(
            ErrorCode::DiskFull | ErrorCode::SystemIoFailure | ErrorCode::CannotOpen | ErrorCode::ReadOnly,
        ) => "IO",
        _ => "SQL",
    };
    Error::failed(code, message)
}
