//! The SQLite and PostgreSQL store. It saves entries as given, and makes no decisions about keys.

mod engine;
#[cfg(feature = "postgres")]
mod postgres;
mod row;
mod schema;
#[cfg(all(test, feature = "sqlite"))]
pub(crate) mod simulated;
#[cfg(feature = "sqlite")]
mod sqlite;
mod statements;
mod upgrade;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use async_trait::async_trait;
use serde::de::DeserializeOwned;
use tokio::sync::OnceCell;

use crate::error::{Error, Refusal};
use crate::runtime::Random;
use crate::runtime::ledger::{Filter, Key, Row, STORE_TIMEOUT, Store, Swap, failed};
use crate::runtime::policy::Holder;
use engine::{Engine, SQL_TIMEOUT};
#[cfg(feature = "postgres")]
pub(crate) use postgres::SCHEMA as POSTGRES_SCHEMA;
#[cfg(feature = "postgres")]
pub use postgres::url_parts::UrlParts;
use row::Columns;
use statements::Statements;

/// SQLite's code for a file that is not a database. PostgreSQL's five-character codes cannot match.
const NOT_A_DATABASE: &str = "26";

#[derive(Clone)]
pub(crate) enum Address {
    #[cfg(feature = "sqlite")]
    Sqlite(Box<sqlx::sqlite::SqliteConnectOptions>),
    #[cfg(feature = "postgres")]
    Postgres(Box<postgres::Settings>),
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

    /// Returns a store that connects on first use.
    pub(crate) fn database(&self) -> Database {
        let engine: Box<dyn Engine> = match self {
            #[cfg(feature = "sqlite")]
            Self::Sqlite(options) => Box::new(sqlite::Sqlite::new(options)),
            #[cfg(feature = "postgres")]
            Self::Postgres(settings) => Box::new(postgres::Postgres::new(settings)),
        };
        Database::on(engine)
    }
}

pub(crate) struct Database {
    engine: Box<dyn Engine>,
    statements: OnceCell<Statements>,
    /// The source of revisions. A counter would repeat after a backup is restored.
    random: Random,
}

impl Database {
    fn on(engine: Box<dyn Engine>) -> Self {
        Self { engine, statements: OnceCell::new(), random: Random::from_os() }
    }

    /// Returns the statement builder, creating or migrating the tables on first use.
    async fn statements(&self) -> Result<&Statements, Error> {
        let prepare = async || match schema::prepare(&*self.engine).await {
            Ok(None) => {
                self.engine.tune().await;
                Ok(Statements { dialect: self.engine.dialect() })
            }
            Ok(Some(reason)) => Err(failed(format!(
                "the ledger at {} was left untouched, as {reason}",
                self.engine.name()
            ))
            .with(|details| details.refusal = Some(Refusal::Unusable))),
            Err(error) => Err(self.error(error)),
        };
        self.statements.get_or_try_init(prepare).await
    }

    async fn rows(&self, sql: &str) -> Result<Vec<(Key, Row)>, Error> {
        let rows = self.engine.read(sql).await.map_err(|error| self.error(error))?;
        rows.iter().map(|text| Ok(self.parse::<Columns>(text)?.read())).collect()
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
                let wait = self.engine.connect_timeout();
                format!("no connection to the database, after {wait:?} or more")
            }
            other => other.to_string(),
        };
        let code = error.as_database_error().and_then(|error| error.code());
        let refusal = (code.as_deref() == Some(NOT_A_DATABASE)).then_some(Refusal::Unusable);
        failed(format!("the ledger at {} failed: {cause}", self.engine.name()))
            .with(|details| details.refusal = refusal)
            .with(|details| details.hint = self.engine.hint(&error).map(str::to_owned))
            .caused_by(error)
    }
}

#[async_trait]
impl Store for Database {
    fn timeout(&self) -> Duration {
        STORE_TIMEOUT + self.engine.connect_timeout().saturating_sub(SQL_TIMEOUT)
    }

    async fn read(&self, keys: &[&Key]) -> Result<BTreeMap<Key, Row>, Error> {
        // No stored key contains a NUL, and one would make PostgreSQL reject the entire query.
        let keys: Vec<_> = keys.iter().copied().filter(|key| !key.text.contains('\0')).collect();
        let sql = self.statements().await?.read(&keys);
        Ok(self.rows(&sql).await?.into_iter().collect())
    }

    async fn swap(&self, swaps: &[Swap]) -> Result<BTreeSet<Key>, Error> {
        let sql = self.statements().await?.swap(swaps, self.random.id());
        let mut made = BTreeSet::new();
        for row in self.write(&sql).await? {
            let (scope, text): (String, String) = self.parse(&row)?;
            made.insert(Key { scope: scope.into(), text });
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

    async fn similar_keys(&self, scope: &str, texts: &[String]) -> Result<BTreeSet<String>, Error> {
        // A NUL would make PostgreSQL reject the entire query.
        let texts = texts.iter().filter(|text| !text.contains('\0'));
        let sql = self.statements().await?.similar_keys(scope, texts);
        let mut found = BTreeSet::new();
        for row in self.engine.read(&sql).await.map_err(|error| self.error(error))? {
            found.extend(self.parse::<Vec<String>>(&row)?);
        }
        Ok(found)
    }

    async fn disconnect(&self) {
        self.engine.disconnect().await;
    }
}
