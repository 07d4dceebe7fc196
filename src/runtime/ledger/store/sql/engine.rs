//! What the SQL store needs of a database.

use std::time::Duration;

use async_trait::async_trait;

/// How long to wait for another process's lock and, by default, for a connection. It is short enough
/// for a step to fail with its own cause, before `PATIENCE` runs out.
pub(super) const WAIT: Duration = Duration::from_secs(5);

/// Runs SQL that has no parameters, and whose rows are one column of text.
#[async_trait]
pub(super) trait Engine: Send + Sync {
    fn dialect(&self) -> &'static Dialect;

    /// A name for the database that holds no password.
    fn name(&self) -> String;

    /// What to do about `error`, where its own words do not say.
    fn hint(&self, _error: &sqlx::Error) -> Option<&'static str> {
        None
    }

    /// How long it waits for a connection.
    fn connect_wait(&self) -> Duration {
        WAIT
    }

    async fn read(&self, sql: &str) -> sqlx::Result<Vec<String>>;

    /// Runs the statements in one durable transaction, and gives the rows of all of them.
    async fn write(&self, sql: &str) -> sqlx::Result<Vec<String>>;

    /// Finds the ledger, and lists the tables that have to be its own.
    async fn tables(&self) -> sqlx::Result<Vec<String>>;

    /// Brings a ledger of format `from` up to date. Format 0 is none at all.
    async fn migrate(&self, from: i64) -> sqlx::Result<()>;

    /// Runs once the database is known to be a ledger.
    async fn tune(&self) {}

    async fn disconnect(&self);
}

/// The words in which the databases differ.
pub(super) struct Dialect {
    /// The time, in milliseconds since 1970.
    pub(super) now: &'static str,
    /// Text, from the hex digits of its UTF-8. No text can break out of those.
    pub(super) text: fn(hex: &str) -> String,
    /// A table with one row, `value`, for each element of a JSON array in text.
    pub(super) elements: fn(text: &str) -> String,
    /// The function that makes a JSON array of its arguments.
    pub(super) array: &'static str,
    /// The aggregate function that makes a JSON array.
    pub(super) array_of_rows: &'static str,
    /// Ends a query for the rows to change, so that it passes over those that others are changing.
    pub(super) skip_locked: &'static str,
    /// The error codes that say that this session may not change the tables.
    pub(super) not_allowed: &'static [&'static str],
    pub(super) cure_if_not_allowed: &'static str,
}

/// Closes a pool's connections, and leaves the pool open.
pub(super) async fn disconnect<Db: sqlx::Database>(pool: &sqlx::Pool<Db>) {
    for _ in 0..pool.size() {
        if let Ok(connection) = pool.acquire().await {
            _ = connection.close().await;
        }
    }
}
