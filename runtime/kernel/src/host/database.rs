//! SQLite in a plugin's store.

use std::sync::Arc;

use tenon_os::store::{Database, Statement, Value};
use tokio::sync::Mutex;
use wasmtime::Result;
use wasmtime::component::{Accessor, Resource};

use super::bindings::tenon::host::database as wit;
use super::{Answer, Calling, Host, answer, blocking, store};
use crate::fiber::Guest;

pub type Connection = Arc<Mutex<Database>>;

impl wit::Host for Guest {}

impl<T> wit::HostWithStore<T> for Host {
    async fn connect(host: &Accessor<T, Self>, path: String) -> Answer<Resource<Connection>> {
        let root = store::root(host);
        let opened = blocking(move || Database::open(&root?, &path)).await;
        host.hand_over(opened.map(|database| Arc::new(Mutex::new(database))))
    }
}

impl wit::HostConnection for Guest {
    fn drop(&mut self, connection: Resource<Connection>) -> Result<()> {
        self.ledger.remove(connection)
    }
}

impl<T> wit::HostConnectionWithStore<T> for Host {
    async fn query(
        host: &Accessor<T, Self>,
        connection: Resource<Connection>,
        statement: wit::Statement,
    ) -> Answer<Vec<Vec<wit::Value>>> {
        let mut database = host.held(&connection)?.lock_owned().await;
        let rows = blocking(move || database.query(&statement_of(statement))).await;
        let convert = |row: Vec<Value>| row.into_iter().map(for_guest).collect();
        answer(rows.map(|rows| rows.into_iter().map(convert).collect()))
    }

    async fn transact(
        host: &Accessor<T, Self>,
        connection: Resource<Connection>,
        statements: Vec<wit::Statement>,
    ) -> Answer<()> {
        let mut database = host.held(&connection)?.lock_owned().await;
        let statements: Vec<_> = statements.into_iter().map(statement_of).collect();
        answer(blocking(move || database.transact(&statements)).await)
    }
}

fn statement_of(wit::Statement { sql, parameters }: wit::Statement) -> Statement {
    let parameters = parameters.into_iter().map(|value| match value {
        wit::Value::Null => Value::Null,
        wit::Value::Integer(number) => Value::Integer(number),
        wit::Value::Real(number) => Value::Real(number),
        wit::Value::Text(text) => Value::Text(text),
        wit::Value::Bytes(bytes) => Value::Blob(bytes),
    });
    Statement { sql, parameters: parameters.collect() }
}

fn for_guest(value: Value) -> wit::Value {
    match value {
        Value::Null => wit::Value::Null,
        Value::Integer(number) => wit::Value::Integer(number),
        Value::Real(number) => wit::Value::Real(number),
        Value::Text(text) => wit::Value::Text(text),
        Value::Blob(bytes) => wit::Value::Bytes(bytes),
    }
}
