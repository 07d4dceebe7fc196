//! The interface between the SQL store and a database.

use std::time::Duration;

use async_trait::async_trait;

/// How long to wait for another process's lock and, by default, for a connection. It is short
/// enough for an operation to fail with a specific error before `STORE_TIMEOUT` expires.
pub(super) const SQL_TIMEOUT: Duration = Duration::from_secs(5);

/// A database driver that runs SQL without parameters. Each result row is a single text column.
#[async_trait]
pub(super) trait Engine: Send + Sync {
    fn dialect(&self) -> &'static Dialect;

    /// Returns a name for the database that contains no password.
    fn name(&self) -> String;

    /// Returns a hint for fixing `error`, if its message does not give one.
    fn hint(&self, _error: &sqlx::Error) -> Option<&'static str> {
        None
    }

    /// Returns the timeout for getting a connection.
    fn connect_timeout(&self) -> Duration {
        SQL_TIMEOUT
    }

    async fn read(&self, sql: &str) -> sqlx::Result<Vec<String>>;

    /// Runs the statements in one durable transaction, and returns the rows of all of them.
    async fn write(&self, sql: &str) -> sqlx::Result<Vec<String>>;

    /// Locates the ledger, and lists the tables that must belong to it.
    async fn tables(&self) -> sqlx::Result<Vec<String>>;

    /// Migrates a ledger from format `from` to the current one. Format 0 means that none exists yet.
    async fn migrate(&self, from: i64) -> sqlx::Result<()>;

    /// Adjusts the database's settings, once it is known to be a ledger.
    async fn tune(&self) {}

    async fn disconnect(&self);
}

/// The SQL syntax and error codes that differ between the databases.
pub(super) struct Dialect {
    /// An expression for the current time, in milliseconds since the Unix epoch.
    pub(super) now: &'static str,
    /// Builds a text expression from hex-encoded UTF-8, which rules out SQL injection.
    pub(super) text: fn(hex: &str) -> String,
    /// Builds a table with one row for each element of a JSON array, in the column `value`.
    pub(super) elements: fn(text: &str) -> String,
    /// The function that makes a JSON array of its arguments.
    pub(super) array: &'static str,
    /// The aggregate function that makes a JSON array.
    pub(super) array_of_rows: &'static str,
    /// The clause that makes a query skip the rows that other writers have locked.
    pub(super) skip_locked: &'static str,
    /// The error codes that mean that this session may not change the tables.
    pub(super) not_allowed: &'static [&'static str],
    pub(super) hint_if_not_allowed: &'static str,
}

/// Closes a pool's connections, and leaves the pool open.
pub(super) async fn disconnect<Db: sqlx::Database>(pool: &sqlx::Pool<Db>) {
    for _ in 0..pool.size() {
        if let Ok(connection) = pool.acquire().await {
            _ = connection.close().await;
        }
    }
}
