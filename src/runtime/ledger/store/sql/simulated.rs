//! The real SQLite store, for tests on a paused clock.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};

use async_trait::async_trait;
use tokio::time::Instant;

use super::Database;
use super::engine::{Dialect, Engine};
use super::sqlite::{Sqlite, from_path};
use crate::background::Background;

/// A SQLite engine whose statements block the test's thread, so that the paused clock does not
/// advance meanwhile. The SQL uses that clock's time.
pub(crate) struct Simulated {
    sqlite: Arc<Sqlite>,
    thread: Background,
    origin: Instant,
    /// Whether the next write returns an error after it has been committed.
    pub(crate) loses_next_reply: AtomicBool,
}

impl Simulated {
    pub(crate) fn open(path: &Path) -> Arc<Self> {
        let thread = Background::start("sqlite").unwrap();
        let sqlite = {
            let _entered = thread.handle.enter();
            Arc::new(Sqlite::new(&from_path(path)))
        };
        let this = Self { sqlite, thread, origin: Instant::now(), loses_next_reply: false.into() };
        this.run("PRAGMA synchronous = OFF", false).unwrap();
        Arc::new(this)
    }

    /// Returns a new store on this database, as a separate process would have.
    pub(crate) fn store(self: &Arc<Self>) -> Database {
        Database::on(Box::new(Arc::clone(self)))
    }

    fn run(&self, sql: &str, is_write: bool) -> sqlx::Result<Vec<String>> {
        let now = self.origin.elapsed().as_millis().to_string();
        let sql = sql.replace(self.sqlite.dialect().now, &now);
        self.block(
            async move |sqlite| {
                if is_write { sqlite.write(&sql).await } else { sqlite.read(&sql).await }
            },
        )
    }

    fn block<T: Send + 'static, F>(&self, step: impl FnOnce(Arc<Sqlite>) -> F) -> T
    where
        F: Future<Output = T> + Send + 'static,
    {
        let ((sender, result), step) = (mpsc::channel(), step(Arc::clone(&self.sqlite)));
        self.thread.handle.spawn(async move { sender.send(step.await).is_ok() });
        result.recv().unwrap()
    }
}

#[async_trait]
impl Engine for Arc<Simulated> {
    fn dialect(&self) -> &'static Dialect {
        self.sqlite.dialect()
    }

    fn name(&self) -> String {
        self.sqlite.name()
    }

    async fn read(&self, sql: &str) -> sqlx::Result<Vec<String>> {
        self.run(sql, false)
    }

    async fn write(&self, sql: &str) -> sqlx::Result<Vec<String>> {
        let rows = self.run(sql, true)?;
        if self.loses_next_reply.swap(false, Ordering::Relaxed) {
            Err(sqlx::Error::WorkerCrashed)
        } else {
            Ok(rows)
        }
    }

    async fn tables(&self) -> sqlx::Result<Vec<String>> {
        self.block(async |sqlite| sqlite.tables().await)
    }

    async fn migrate(&self, from: i64) -> sqlx::Result<()> {
        self.block(async move |sqlite| sqlite.migrate(from).await)
    }

    async fn disconnect(&self) {}
}
