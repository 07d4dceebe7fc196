//! All that differs between SQLite and PostgreSQL.

use std::time::Duration;

use sqlx::ConnectOptions;
#[cfg(feature = "postgres")]
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
#[cfg(feature = "sqlite")]
use sqlx::sqlite::{SqliteConnectOptions, SqlitePoolOptions, SqliteSynchronous};

use crate::error::Error;

/// How long to wait for a connection, or for another process's lock.
pub(super) const WAIT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub(in crate::ledger) enum Address {
    #[cfg(feature = "sqlite")]
    Sqlite(Box<SqliteConnectOptions>),
    #[cfg(feature = "postgres")]
    Postgres(Box<PgConnectOptions>),
}

pub(super) enum Pool {
    #[cfg(feature = "sqlite")]
    Sqlite(sqlx::SqlitePool),
    #[cfg(feature = "postgres")]
    Postgres(sqlx::PgPool),
}

/// Compiles the same code once for each database.
macro_rules! on_pool {
    ($either:expr, |$pool:ident| $code:expr) => {
        match $either {
            #[cfg(feature = "sqlite")]
            Pool::Sqlite($pool) => $code,
            #[cfg(feature = "postgres")]
            Pool::Postgres($pool) => $code,
        }
    };
}
pub(super) use on_pool;

pub(super) struct Dialect {
    /// The time, in milliseconds since 1970.
    pub(super) now: &'static str,
    /// The tables that have to be ours. A SQLite file is all ours; a PostgreSQL database may be shared.
    pub(super) tables: &'static str,
    /// Starts a transaction that no other migration can run beside.
    pub(super) begin_exclusive: &'static str,
    /// To run once the database is known to be a ledger.
    pub(super) tune: Option<&'static str>,
}

impl Address {
    #[cfg(feature = "sqlite")]
    pub(in crate::ledger) fn sqlite_url(url: &str) -> Result<Self, Error> {
        let options: SqliteConnectOptions = url
            .parse()
            .map_err(|error| Error::invalid(format!("the ledger's URL is not valid: {error}")))?;
        if options.get_filename().as_os_str().is_empty()
            || url.contains(":memory:")
            || url.contains("mode=memory")
        {
            return Err(Error::invalid("the ledger's URL names no file: write sqlite://PATH"));
        }
        Ok(Self::sqlite(options))
    }

    #[cfg(feature = "sqlite")]
    pub(in crate::ledger) fn sqlite_path(path: &std::path::Path) -> Self {
        // SQLite gives a meaning of its own to an empty name, `:memory:` and `file:…`.
        Self::sqlite(SqliteConnectOptions::new().filename(std::path::Path::new(".").join(path)))
    }

    #[cfg(feature = "sqlite")]
    fn sqlite(options: SqliteConnectOptions) -> Self {
        // `Full`, so that a power cut cannot forget that a render was sent.
        Self::Sqlite(Box::new(
            options
                .create_if_missing(true)
                .synchronous(SqliteSynchronous::Full)
                .busy_timeout(WAIT)
                .disable_statement_logging(),
        ))
    }

    #[cfg(feature = "postgres")]
    pub(in crate::ledger) fn postgres_url(url: &str) -> Result<Self, Error> {
        const FORM: &str = "the ledger's URL is not valid: write \
            postgres://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded";
        let url = url::Url::parse(url).map_err(|_| Error::invalid(FORM))?;
        // A bare `/`, `?` or `#` moves the rest of a password to where errors quote it.
        let mut is_astray = url.path().contains('@') || url.fragment().is_some();
        for (name, value) in url.query_pairs() {
            // Sqlx logs the parameters that it doesn't know.
            if name == "sslpassword" {
                return Err(Error::invalid(
                    "the ledger's URL has `sslpassword`, which is not supported",
                ));
            }
            let may_have_one = ["user", "password", "host"].contains(&&*name);
            is_astray |= name.contains('@') || (value.contains('@') && !may_have_one);
        }
        match PgConnectOptions::from_url(&url) {
            Ok(options) if !is_astray => {
                Ok(Self::Postgres(Box::new(options.disable_statement_logging())))
            }
            _ => Err(Error::invalid(FORM)),
        }
    }

    /// A pool that connects when first used, its dialect, and a name for it that holds no password.
    pub(super) fn connect(&self) -> (Pool, Dialect, String) {
        match self {
            #[cfg(feature = "sqlite")]
            Self::Sqlite(options) => (
                // SQLite has one writer at a time, and a queue here is fairer than its own polling.
                Pool::Sqlite(
                    SqlitePoolOptions::new()
                        .max_connections(1)
                        .test_before_acquire(false)
                        .connect_lazy_with(*options.clone()),
                ),
                Dialect {
                    now: "CAST(unixepoch('subsec') * 1000 AS INTEGER)",
                    tables: "SELECT name FROM sqlite_master WHERE type = 'table'",
                    begin_exclusive: "BEGIN IMMEDIATE",
                    tune: Some("PRAGMA journal_mode = WAL"),
                },
                options.get_filename().display().to_string(),
            ),
            #[cfg(feature = "postgres")]
            Self::Postgres(options) => (
                Pool::Postgres(
                    PgPoolOptions::new()
                        .max_connections(5)
                        .acquire_timeout(WAIT)
                        .connect_lazy_with(*options.clone()),
                ),
                Dialect {
                    now: "CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)",
                    tables: "SELECT CAST(tablename AS TEXT) FROM pg_tables WHERE schemaname = current_schema() AND tablename IN ('polipage_ledger', 'polipage_ledger_version')",
                    // The number is "polipage" in ASCII.
                    begin_exclusive: "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(8101813454775609189)",
                    tune: None,
                },
                format!(
                    "{}:{}/{}",
                    options.get_host(),
                    options.get_port(),
                    options.get_database().unwrap_or_default()
                ),
            ),
        }
    }
}
