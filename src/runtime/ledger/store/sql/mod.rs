//! The store in SQLite or PostgreSQL. It keeps entries as it is given them, and decides nothing about a key.

mod engine;
#[cfg(feature = "postgres")]
mod postgres;
mod schema;
#[cfg(feature = "sqlite")]
mod sqlite;
mod statements;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::time::Duration;

use async_trait::async_trait;
use serde::de::DeserializeOwned;
use tokio::sync::OnceCell;

use crate::error::Error;
use crate::runtime::ledger::{Filter, Key, Row, Store, Swap, failed};
use crate::runtime::lock;
use crate::runtime::policy::{Entry, Hold, Holder, Receipt, Record};
use engine::{Engine, WAIT};
#[cfg(feature = "postgres")]
pub(crate) use postgres::SCHEMA as POSTGRES_SCHEMA;
use schema::Found;
use statements::Statements;

#[derive(Clone)]
pub(crate) enum Address {
    #[cfg(feature = "sqlite")]
    Sqlite(Box<sqlx::sqlite::SqliteConnectOptions>),
    #[cfg(feature = "postgres")]
    Postgres(Box<sqlx::postgres::PgConnectOptions>),
}

impl Address {
    #[cfg(feature = "sqlite")]
    pub(crate) fn sqlite_url(url: &str) -> Result<Self, Error> {
        Ok(Self::Sqlite(Box::new(sqlite::from_url(url)?)))
    }

    #[cfg(feature = "sqlite")]
    pub(crate) fn sqlite_path(path: &std::path::Path) -> Self {
        Self::Sqlite(Box::new(sqlite::from_path(path)))
    }

    #[cfg(feature = "postgres")]
    pub(crate) fn postgres_url(url: &str) -> Result<Self, Error> {
        Ok(Self::Postgres(Box::new(postgres::from_url(url)?)))
    }

    /// It connects when it is first used.
    pub(crate) fn database(&self) -> Database {
        let engine: Box<dyn Engine> = match self {
            #[cfg(feature = "sqlite")]
            Self::Sqlite(options) => Box::new(sqlite::Sqlite::new(options)),
            #[cfg(feature = "postgres")]
            Self::Postgres(options) => Box::new(postgres::Postgres::new(options)),
        };
        Database { engine, statements: OnceCell::new(), histories: Mutex::default() }
    }
}

pub(crate) struct Database {
    engine: Box<dyn Engine>,
    statements: OnceCell<Statements>,
    /// Stands in for the column, in a ledger of format 1 that we may not migrate. A call needs its
    /// key's history to take back an attempt that stored nothing, so only held keys are here.
    histories: Mutex<BTreeMap<Key, Vec<Record>>>,
}

/// Scope, key, revision, input hash, document, its hash, doubts, holder, what is left of its lease,
/// the time of the last change, and history.
type Columns = (
    String,
    String,
    i64,
    String,
    Option<String>,
    Option<String>,
    u64,
    Option<Holder>,
    i64,
    i64,
    Option<String>,
);

impl Database {
    /// Prepares the tables, if that is still to do.
    async fn statements(&self) -> Result<&Statements, Error> {
        let prepare = async || match schema::prepare(&*self.engine).await {
            Ok(Found::Ledger { has_history }) => {
                self.engine.tune().await;
                Ok(Statements { dialect: self.engine.dialect(), has_history })
            }
            Ok(Found::Refused(reason)) => Err(failed(format!(
                "the ledger at {} was left untouched, as {reason}",
                self.engine.name()
            ))),
            Err(error) => Err(self.error(error)),
        };
        self.statements.get_or_try_init(prepare).await
    }

    async fn rows(&self, sql: &str) -> Result<Vec<(Key, Row)>, Error> {
        let rows = self.engine.read(sql).await.map_err(|error| self.error(error))?;
        rows.iter().map(|text| self.row(self.parse(text)?)).collect()
    }

    fn row(&self, columns: Columns) -> Result<(Key, Row), Error> {
        let (scope, text, revision, input_hash, id, pdf_sha256, doubts, holder, lease, at, history) =
            columns;
        let key = Key { scope: scope.into(), text };
        let history = match history {
            Some(json) => self.parse(&json)?,
            None => lock(&self.histories).get(&key).cloned().unwrap_or_default(),
        };
        let entry = Entry {
            input_hash,
            document: id.map(|document_id| Receipt { document_id, pdf_sha256 }),
            doubts: u32::try_from(doubts).unwrap_or(u32::MAX),
            hold: holder.map(|holder| Hold { holder, is_live: lease > 0 }),
            history,
        };
        Ok((key, Row { entry, revision, updated_at: at }))
    }

    async fn write(&self, sql: &str) -> Result<Vec<String>, Error> {
        self.engine.write(sql).await.map_err(|error| self.error(error))
    }

    fn parse<T: DeserializeOwned>(&self, json: &str) -> Result<T, Error> {
        serde_json::from_str(json).map_err(|error| self.error(sqlx::Error::Decode(error.into())))
    }

    fn error(&self, error: sqlx::Error) -> Error {
        let cause = match &error {
            sqlx::Error::Database(error) => error.message().to_owned(),
            sqlx::Error::PoolTimedOut => {
                format!("no connection to the database, after {WAIT:?} or more")
            }
            other => other.to_string(),
        };
        failed(format!("the ledger at {} failed: {cause}", self.engine.name())).caused_by(error)
    }
}

#[async_trait]
impl Store for Database {
    async fn read(&self, keys: &[&Key]) -> Result<BTreeMap<Key, Row>, Error> {
        // No stored key has a NUL, and PostgreSQL would refuse to look for all the others too.
        let keys: Vec<_> = keys.iter().copied().filter(|key| !key.text.contains('\0')).collect();
        let sql = self.statements().await?.read(&keys);
        Ok(self.rows(&sql).await?.into_iter().collect())
    }

    async fn swap(&self, swaps: &[Swap]) -> Result<BTreeSet<Key>, Error> {
        let statements = self.statements().await?;
        let mut made = BTreeSet::new();
        for row in self.write(&statements.swap(swaps)).await? {
            let (scope, text): (String, String) = self.parse(&row)?;
            made.insert(Key { scope: scope.into(), text });
        }
        if !statements.has_history {
            let mut histories = lock(&self.histories);
            for swap in swaps.iter().filter(|swap| made.contains(&swap.key)) {
                match swap.entry.as_ref().filter(|entry| entry.hold.is_some()) {
                    Some(entry) => histories.insert(swap.key.clone(), entry.history.clone()),
                    None => histories.remove(&swap.key),
                };
            }
        }
        Ok(made)
    }

    async fn renew(&self, holders: &[Holder], lease: Duration) -> Result<(), Error> {
        self.write(&self.statements().await?.renew(holders, lease)).await.map(drop)
    }

    async fn list(
        &self,
        filter: &Filter,
        after: Option<&Key>,
        limit: usize,
    ) -> Result<Vec<(Key, Row)>, Error> {
        self.rows(&self.statements().await?.list(filter, after, limit)).await
    }

    async fn prune(&self, scope: &str, age: Duration) -> Result<u64, Error> {
        Ok(self.write(&self.statements().await?.prune(scope, age)).await?.len() as u64)
    }

    async fn check_keeps_history(&self) -> Result<(), Error> {
        if self.statements().await?.has_history {
            return Ok(());
        }
        let name = self.engine.name();
        Err(failed(format!("the ledger at {name} has format 1, which keeps no decisions"))
            .hint("open it once with the right to change its tables"))
    }

    async fn disconnect(&self) {
        self.engine.disconnect().await;
    }
}
