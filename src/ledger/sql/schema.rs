//! Creating the tables, and bringing those of an older version up to date.

use std::time::Duration;

use sqlx::{query, query_scalar, raw_sql};
use tokio::time::sleep;

use super::dialect::{Dialect, Pool, on_pool};

/// A ledger of version n has had the first n applied.
const MIGRATIONS: [&str; 1] = [include_str!("migrations/1.sql")];
const VERSION: usize = MIGRATIONS.len();

/// The outer error is the database's. The inner one is the reason to refuse it, with nothing written.
pub(super) async fn prepare(pool: &Pool, dialect: &Dialect) -> sqlx::Result<Result<(), String>> {
    on_pool!(pool, |pool| {
        // First without the lock, which a ledger that is up to date doesn't need.
        for is_exclusive in [false, true] {
            let mut transaction = pool
                .begin_with(if is_exclusive { dialect.begin_exclusive } else { "BEGIN" })
                .await?;
            let tables: Vec<String> =
                query_scalar(dialect.tables).fetch_all(&mut *transaction).await?;
            let mut stated = None;
            if tables.iter().any(|table| table == "polipage_ledger_version") {
                stated = query_scalar("SELECT version FROM polipage_ledger_version")
                    .fetch_optional(&mut *transaction)
                    .await?;
            }
            let missing = match missing_migrations(&tables, stated) {
                Ok(missing) => missing,
                Err(reason) => return Ok(Err(reason)),
            };
            if is_exclusive {
                for migration in missing {
                    raw_sql(*migration).execute(&mut *transaction).await?;
                }
                query("UPDATE polipage_ledger_version SET version = $1")
                    .bind(VERSION as i64)
                    .execute(&mut *transaction)
                    .await?;
            }
            transaction.commit().await?;
            if missing.is_empty() {
                break;
            }
        }
        // Only for speed, and SQLite refuses it without waiting while another process has the file.
        for tune in dialect.tune.into_iter().cycle().take(10) {
            if raw_sql(tune).execute(pool).await.is_ok() {
                break;
            }
            sleep(Duration::from_millis(rand::random_range(5..50))).await;
        }
    });
    Ok(Ok(()))
}

fn missing_migrations(
    tables: &[String],
    stated: Option<i64>,
) -> Result<&'static [&'static str], String> {
    match (stated.and_then(|version| usize::try_from(version).ok()), tables.first()) {
        (_, None) => Ok(&MIGRATIONS),
        (Some(version @ 1..=VERSION), _) => Ok(&MIGRATIONS[version..]),
        (Some(version @ 1..), _) => Err(format!(
            "it has format {version}, and this polipage knows only up to {VERSION}: upgrade polipage"
        )),
        (_, Some(table)) => {
            Err(format!("it is not a polipage ledger: its table `{table}` is another program's"))
        }
    }
}
