//! A ledger in one SQLite file.

use std::fs::File;
use std::path::Path;
use std::sync::Mutex;

use async_trait::async_trait;
use sqlx::sqlite::{SqliteConnectOptions, SqlitePoolOptions, SqliteRow, SqliteSynchronous};
use sqlx::{AssertSqlSafe, ConnectOptions, Row, SqlitePool, raw_sql};

use super::engine::{self, Dialect, Engine, SQL_TIMEOUT};
use super::{schema, upgrade};
use crate::error::Error;
use crate::runtime::lock;

static DIALECT: Dialect = Dialect {
    now: "CAST(unixepoch('subsec') * 1000 AS INTEGER)",
    // The `+` removes the cast's affinity, which would stop a row value from using the index.
    text: |hex| format!("+CAST(x'{hex}' AS TEXT)"),
    elements: |text| format!("json_each({text})"),
    array: "json_array",
    array_of_rows: "json_group_array",
    // A write locks the entire file, so there are no row locks to skip.
    skip_locked: "",
    // These are SQLITE_READONLY and SQLITE_READONLY_DIRECTORY, where no journal can be created.
    not_allowed: &["8", "1544"],
    hint_if_not_allowed: "make the file and its folder writable, or use a copy",
};

pub(super) fn from_url(url: &str) -> Result<SqliteConnectOptions, Error> {
    let options: SqliteConnectOptions = url
        .parse()
        .map_err(|error| Error::invalid(format!("the ledger's URL is not valid: {error}")))?;
    // What follows a second scheme may be a password, and errors quote the file's name.
    if options.get_filename().to_string_lossy().contains("://") {
        return Err(Error::invalid("the ledger's URL has two schemes: write only one"));
    }
    if options.get_filename().as_os_str().is_empty()
        || url.contains(":memory:")
        || url.contains("mode=memory")
    {
        return Err(Error::invalid("the ledger's URL names no file: write sqlite://PATH"));
    }
    Ok(options)
}

pub(super) fn from_path(path: &Path) -> SqliteConnectOptions {
    // The `./` prefix stops SQLite from treating an empty name, `:memory:` or `file:…` specially.
    SqliteConnectOptions::new().filename(Path::new(".").join(path))
}

pub(super) struct Sqlite(SqlitePool);

impl Sqlite {
    pub(super) fn new(options: &SqliteConnectOptions) -> Self {
        let options = options
            .clone()
            .create_if_missing(true)
            // A power cut must not lose the record that a render was sent. `Extra` also syncs the
            // journal's removal, which is the commit. On macOS, only `fullfsync` reaches the disk.
            .synchronous(SqliteSynchronous::Extra)
            .pragma("fullfsync", "ON")
            // A container may have no writable temporary directory.
            .pragma("temp_store", "MEMORY")
            .busy_timeout(SQL_TIMEOUT)
            .disable_statement_logging();
        // SQLite has one writer at a time, and a queue here is fairer than its own polling.
        let pool = SqlitePoolOptions::new().max_connections(1).test_before_acquire(false);
        Self(pool.connect_lazy_with(options))
    }
}

/// Creates the file as the umask allows, since SQLite would let only its owner write. Errors are
/// ignored: either the file already exists, or SQLite will report why it cannot be created.
fn create_with_umask(path: &Path) {
    // Closing a file drops the process's locks on it, so no connection may open it until then.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = lock(&ONE_AT_A_TIME);
    drop(File::create_new(path));
}

fn texts(rows: &[SqliteRow]) -> sqlx::Result<Vec<String>> {
    // A damaged row may contain invalid UTF-8.
    let text =
        |row: &SqliteRow| Ok(String::from_utf8_lossy(row.try_get_unchecked(0)?).into_owned());
    rows.iter().map(text).collect()
}

#[async_trait]
impl Engine for Sqlite {
    fn dialect(&self) -> &'static Dialect {
        &DIALECT
    }

    fn name(&self) -> String {
        self.0.connect_options().get_filename().display().to_string()
    }

    async fn read(&self, sql: &str) -> sqlx::Result<Vec<String>> {
        texts(&raw_sql(AssertSqlSafe(sql)).fetch_all(&self.0).await?)
    }

    async fn write(&self, sql: &str) -> sqlx::Result<Vec<String>> {
        let mut transaction = self.0.begin_with("BEGIN IMMEDIATE").await?;
        let rows = raw_sql(AssertSqlSafe(sql)).fetch_all(&mut *transaction).await?;
        transaction.commit().await?;
        texts(&rows)
    }

    /// Lists every table, since the ledger does not share its file.
    async fn tables(&self) -> sqlx::Result<Vec<String>> {
        create_with_umask(self.0.connect_options().get_filename());
        self.read("SELECT name FROM sqlite_master WHERE type = 'table'").await
    }

    async fn migrate(&self, from: i64) -> sqlx::Result<()> {
        self.write(&(upgrade::for_sqlite(from) + &schema::tables())).await.map(drop)
    }

    /// Turns off WAL mode, which keeps recent entries only in a second file and does not work on a
    /// network share. SQLite refuses the change while another process has the file open.
    async fn tune(&self) {
        _ = self.read("PRAGMA journal_mode = DELETE").await;
    }

    async fn disconnect(&self) {
        engine::disconnect(&self.0).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::ledger::store::sql::statements::Statements;
    use crate::runtime::ledger::{Filter, Key, Only, Swap};
    use crate::runtime::policy::Entry;

    /// Without a seek, each call or page of a long list would scan all the rows before its own.
    #[tokio::test]
    async fn statements_seek_to_their_keys() {
        let folder = tempfile::tempdir().unwrap();
        let sqlite = Sqlite::new(&from_path(&folder.path().join("ledger.sqlite")));
        sqlite.migrate(0).await.unwrap();

        let statements = Statements { dialect: &DIALECT };
        let key = Key { scope: "scope".into(), text: "key".to_owned() };
        let swap = |entry| Swap { key: key.clone(), revision: Some(1), entry, lease: None };
        let mut all = vec![
            statements.read(&[&key]),
            statements.swap(&[swap(Some(Entry::default()))], 2),
            statements.swap(&[swap(None)], 2),
            statements.renew(&[1], SQL_TIMEOUT),
            statements.similar_keys(&key.scope, [&key.text].into_iter()),
        ];
        for scope in [None, Some(key.scope.clone())] {
            for only in [
                Only::Any,
                Only::Doubts,
                Only::OlderThan(SQL_TIMEOUT),
                Only::Mentioning("d".into()),
            ] {
                let filter = Filter { scope: scope.clone(), only };
                all.push(statements.list(&filter, Some(&key), 1));
            }
        }

        for sql in all {
            let explain = raw_sql(AssertSqlSafe(format!("EXPLAIN QUERY PLAN {sql}")));
            let plan = explain.fetch_all(&sqlite.0).await.unwrap();
            let steps = plan.iter().map(|step| step.get::<String, _>("detail"));
            let steps: Vec<_> = steps.filter(|step| step.contains("ledger")).collect();
            let seeks = |step: &String| {
                ["idempotency_key", "holder=", "<expr>="].iter().any(|it| step.contains(it))
            };
            assert!(!steps.is_empty() && steps.iter().all(seeks), "{sql}\n{steps:#?}");
        }
    }
}
