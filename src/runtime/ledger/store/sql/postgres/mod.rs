//! A ledger in PostgreSQL.
//!
//! Each operation is one simple-protocol message, and so one transaction. It sets everything that
//! it relies on for that transaction only, so it works with any server defaults and any pooler.

mod parameters;
mod tls;
mod url;
pub(crate) mod url_parts;

use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use sqlx::postgres::PgPoolOptions;
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, PgPool, Row, raw_sql};
use tokio::time::timeout;

pub(crate) use self::url::Settings;
pub(super) use self::url::from_url;
use super::engine::{self, Dialect, Engine, SQL_TIMEOUT};
use super::{schema, upgrade};
use crate::runtime::lock;

pub(crate) static SCHEMA: LazyLock<String> = LazyLock::new(|| {
    format!(
        "-- This makes a polipage ledger, or upgrades an older one. Run it in one transaction, with the
-- ledger's schema first on the search_path. For a new ledger, then run:
--   GRANT SELECT ON polipage_ledger_version TO <role>;
--   GRANT SELECT, INSERT, UPDATE, DELETE ON polipage_ledger TO <role>;\n\n{}\n{}",
        upgrade::for_postgres(),
        schema::tables()
    )
});

/// The pool size: one connection each for the writer, lease renewal, and lists and pruning.
const CONNECTIONS: u32 = 3;
/// The idle time after which a connection is pinged before use, and the timeout of that ping.
const STALE_AFTER: Duration = Duration::from_secs(1);

/// The advisory lock that serializes migrations. The number is "polipage" in ASCII.
const LOCK_FOR_MIGRATION: &str =
    "SELECT CAST('' AS TEXT) FROM pg_advisory_xact_lock(8101813454775609189);";

/// SQL that makes the commit wait for the disk, keeping any stronger setting. It returns no rows.
const ENSURE_DURABLE: &str =
    "SELECT CAST('' AS TEXT) WHERE CASE current_setting('synchronous_commit')
    WHEN 'off' THEN set_config('synchronous_commit', 'on', true) IS NULL ELSE false END;";

/// A query for the first schema on the search path with a ledger, or else the one for new tables.
const FIND_SCHEMA: &str = "
    SELECT quote_ident(name) FROM unnest(current_schemas(false)) WITH ORDINALITY AS path(name, place)
    ORDER BY NOT EXISTS (
        SELECT FROM pg_tables WHERE schemaname = name AND tablename = 'polipage_ledger'
    ), place LIMIT 1";

const LIST_TABLES: &str = "
    SELECT CAST(tablename AS TEXT) FROM pg_tables WHERE schemaname = current_schema()
    AND starts_with(tablename, 'polipage_ledger')";

const READ_ONLY: &str = "25006";
const NO_PRIVILEGE: &str = "42501";

static DIALECT: Dialect = Dialect {
    now: "CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)",
    // Without `COLLATE`, the text would compare as "C", unlike the columns, and would use no index.
    text: |hex| format!(r#"(convert_from(decode('{hex}', 'hex'), 'UTF8') COLLATE "default")"#),
    elements: |text| format!("jsonb_array_elements(CAST({text} AS JSONB))"),
    array: "json_build_array",
    array_of_rows: "json_agg",
    skip_locked: "FOR UPDATE OF ledger SKIP LOCKED",
    not_allowed: &[NO_PRIVILEGE, READ_ONLY],
    hint_if_not_allowed: "have an administrator run the SQL that `polipage ledger schema` prints, \
        and that `Ledger::postgres_schema` returns",
};

pub(super) struct Postgres {
    pool: PgPool,
    /// The quoted schema where the ledger was found, kept so that search path changes have no effect.
    schema: Mutex<Option<String>>,
}

impl Postgres {
    pub(super) fn new(settings: &Settings) -> Self {
        // PgBouncer refuses a connection that sets `extra_float_digits`.
        let options = settings.options.clone().extra_float_digits(None).disable_statement_logging();
        let pool = PgPoolOptions::new()
            .max_connections(CONNECTIONS)
            .acquire_timeout(settings.connect_timeout)
            // Sqlx's own ping has no timeout, and a firewall may silently drop an idle connection.
            .test_before_acquire(false)
            .before_acquire(|connection, known| {
                Box::pin(async move {
                    if known.idle_for >= STALE_AFTER {
                        let ping = timeout(STALE_AFTER, connection.ping()).await;
                        ping.map_err(|_| sqlx::Error::PoolTimedOut)??;
                    }
                    Ok(true)
                })
            });
        Self { pool: pool.connect_lazy_with(options), schema: Mutex::default() }
    }

    /// Runs `sql`, retrying on another connection if one is broken. The store's writes are
    /// idempotent.
    async fn run(&self, sql: &str) -> sqlx::Result<Vec<String>> {
        let schema = lock(&self.schema).clone();
        let path = schema.map(|schema| format!("SET LOCAL search_path = {schema};"));
        // At a stricter isolation level, two writers of one row would fail rather than take turns.
        let message = format!(
            "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = {}; {} {sql}",
            SQL_TIMEOUT.as_millis(),
            path.unwrap_or_default()
        );
        let mut tries_left = CONNECTIONS;
        loop {
            let mut connection = self.pool.acquire().await?;
            match raw_sql(AssertSqlSafe(message.as_str())).fetch_all(&mut *connection).await {
                Ok(rows) => return rows.iter().map(|row| row.try_get(0)).collect(),
                Err(error) if is_connection_error(&error) => {
                    drop(connection.detach());
                    tries_left = tries_left.checked_sub(1).ok_or(error)?;
                }
                Err(error) => return Err(error),
            }
        }
    }
}

/// Returns whether the connection broke, or leads to a server that a failover has made a standby.
fn is_connection_error(error: &sqlx::Error) -> bool {
    const CONNECTION_EXCEPTION: &str = "08";
    const SESSION_ENDED: &str = "57P";
    match error {
        sqlx::Error::Io(_) | sqlx::Error::Tls(_) | sqlx::Error::Protocol(_) => true,
        sqlx::Error::Database(error) => error.code().is_some_and(|code| {
            [CONNECTION_EXCEPTION, SESSION_ENDED, READ_ONLY].iter().any(|it| code.starts_with(it))
        }),
        _ => false,
    }
}

#[async_trait]
impl Engine for Postgres {
    fn dialect(&self) -> &'static Dialect {
        &DIALECT
    }

    fn name(&self) -> String {
        let options = self.pool.connect_options();
        let database = options.get_database().unwrap_or_default();
        let host = tls::socket_folder(&options).unwrap_or_else(|| options.get_host().to_owned());
        format!("{host}:{}/{database}", options.get_port())
    }

    fn hint(&self, error: &sqlx::Error) -> Option<&'static str> {
        tls::hint(error)
    }

    fn connect_timeout(&self) -> Duration {
        self.pool.options().get_acquire_timeout()
    }

    async fn read(&self, sql: &str) -> sqlx::Result<Vec<String>> {
        self.run(sql).await
    }

    async fn write(&self, sql: &str) -> sqlx::Result<Vec<String>> {
        self.run(&format!("{ENSURE_DURABLE} {sql}")).await
    }

    /// Lists only the tables with the ledger's prefix, since the database may be shared.
    async fn tables(&self) -> sqlx::Result<Vec<String>> {
        *lock(&self.schema) = None;
        let schema = self.read(FIND_SCHEMA).await?.pop();
        *lock(&self.schema) = schema;
        self.read(LIST_TABLES).await
    }

    async fn migrate(&self, _: i64) -> sqlx::Result<()> {
        self.write(&format!("{LOCK_FOR_MIGRATION} {}", *SCHEMA)).await.map(drop)
    }

    async fn disconnect(&self) {
        engine::disconnect(&self.pool).await;
    }
}
