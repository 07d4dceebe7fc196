//! The store in SQLite or PostgreSQL. The statements are the same for both.

mod dialect;
mod schema;

use std::time::Duration;

use async_trait::async_trait;
use sqlx::{AssertSqlSafe, query, query_as};
use tokio::sync::OnceCell;

pub(super) use dialect::Address;
use dialect::{Dialect, Pool, WAIT, on_pool};

use super::failed;
use super::store::{Found, Holder, Row, Store, millis};
use crate::error::Error;

const SELECT: &str = "
    SELECT idempotency_key, input_hash, document_id, pdf_sha256, doubts, holder,
        lease_until > {now}, updated_at, revision
    FROM polipage_ledger WHERE scope = $1";
type Columns =
    (String, String, Option<String>, Option<String>, i64, Option<Holder>, bool, i64, i64);

const INSERT: &str = "
    INSERT INTO polipage_ledger
        (scope, idempotency_key, input_hash, document_id, pdf_sha256, doubts, holder,
        lease_until, updated_at, revision)
    VALUES ($1, $2, $3, $4, $5, $6, $7, COALESCE({now} + $8, 0), {now}, $9)
    ON CONFLICT DO NOTHING";
const UPDATE: &str = "
    UPDATE polipage_ledger
    SET input_hash = $3, document_id = $4, pdf_sha256 = $5, doubts = $6, holder = $7,
        lease_until = COALESCE({now} + $8, 0), updated_at = {now}, revision = $9
    WHERE scope = $1 AND idempotency_key = $2 AND revision = $10";
const DELETE: &str =
    "DELETE FROM polipage_ledger WHERE scope = $1 AND idempotency_key = $2 AND revision = $3";
const RENEW: &str = "
    UPDATE polipage_ledger SET lease_until = {now} + $1 WHERE document_id IS NULL AND holder IN";
// With the revision, so that a row claimed since the inner query saw it is left alone.
const PRUNE: &str = "
    DELETE FROM polipage_ledger WHERE (scope, idempotency_key, revision) IN (
        SELECT scope, idempotency_key, revision FROM polipage_ledger
        WHERE scope = $1 AND updated_at <= {now} - $2
            AND (document_id IS NOT NULL OR (doubts = 0 AND lease_until <= {now}))
        LIMIT 5000)";

pub(super) struct Database {
    pool: Pool,
    dialect: Dialect,
    name: String,
    is_prepared: OnceCell<()>,
}

impl Database {
    pub(super) fn new(address: &Address) -> Self {
        let (pool, dialect, name) = address.connect();
        Self { pool, dialect, name, is_prepared: OnceCell::new() }
    }

    /// Prepares the tables if that is still to do, and puts the database's clock in a statement.
    async fn sql(&self, statement: &str) -> Result<AssertSqlSafe<String>, Error> {
        let prepare = async || {
            let outcome = schema::prepare(&self.pool, &self.dialect)
                .await
                .map_err(|error| self.error(error))?;
            outcome.map_err(|reason| {
                failed(format!("the ledger at {} was left untouched, as {reason}", self.name))
            })
        };
        self.is_prepared.get_or_try_init(prepare).await?;
        Ok(AssertSqlSafe(statement.replace("{now}", self.dialect.now)))
    }

    fn error(&self, error: sqlx::Error) -> Error {
        let cause = match &error {
            sqlx::Error::Database(error) => error.message().to_owned(),
            sqlx::Error::PoolTimedOut => {
                format!("no connection to the database, after {WAIT:?} or more")
            }
            sqlx::Error::PoolClosed => "it was closed".to_owned(),
            other => other.to_string(),
        };
        failed(format!("the ledger at {} failed: {cause}", self.name)).caused_by(error)
    }
}

#[async_trait]
impl Store for Database {
    async fn read(&self, scope: &str, key: &str) -> Result<Option<Found>, Error> {
        let sql = self.sql(&format!("{SELECT} AND idempotency_key = $2")).await?;
        let rows =
            on_pool!(&self.pool, |pool| query_as(sql).bind(scope).bind(key).fetch_all(pool).await);
        Ok(rows.map_err(|error| self.error(error))?.pop().map(|columns| found(columns).1))
    }

    async fn swap(
        &self,
        scope: &str,
        key: &str,
        revision: Option<i64>,
        row: Option<&Row>,
        lease: Duration,
    ) -> Result<bool, Error> {
        let sql = self.sql(row.map_or(DELETE, |_| revision.map_or(INSERT, |_| UPDATE))).await?;
        let changed = on_pool!(&self.pool, |pool| {
            let mut statement = query(sql).bind(scope).bind(key);
            if let Some(Row { input_hash, document_id, pdf_sha256, doubts, holder }) = row {
                statement = statement
                    .bind(input_hash)
                    .bind(document_id)
                    .bind(pdf_sha256)
                    .bind(i64::from(*doubts));
                statement = statement
                    .bind(holder)
                    .bind(holder.map(|_| millis(lease)))
                    .bind(rand::random::<i64>());
            }
            if let Some(revision) = revision {
                statement = statement.bind(revision);
            }
            statement.execute(pool).await.map(|done| done.rows_affected())
        });
        Ok(changed.map_err(|error| self.error(error))? == 1)
    }

    async fn renew(&self, holders: &[Holder], lease: Duration) -> Result<(), Error> {
        // The databases bind lists differently, and integers are safe to write out.
        let holders = holders.iter().map(Holder::to_string).collect::<Vec<_>>().join(", ");
        let sql = self.sql(&format!("{RENEW} ({holders})")).await?;
        let renewed = on_pool!(&self.pool, |pool| {
            query(sql).persistent(false).bind(millis(lease)).execute(pool).await.map(drop)
        });
        renewed.map_err(|error| self.error(error))
    }

    async fn unfinished(&self, scope: &str) -> Result<Vec<(String, Found)>, Error> {
        let sql = self.sql(&format!("{SELECT} AND document_id IS NULL")).await?;
        let rows = on_pool!(&self.pool, |pool| query_as(sql).bind(scope).fetch_all(pool).await);
        let mut rows: Vec<_> =
            rows.map_err(|error| self.error(error))?.into_iter().map(found).collect();
        // Here, since PostgreSQL's order depends on its locale.
        rows.sort_by(|(a, _), (b, _)| a.cmp(b));
        Ok(rows)
    }

    async fn prune(&self, scope: &str, age: Duration) -> Result<u64, Error> {
        let sql = self.sql(PRUNE).await?;
        let removed = on_pool!(&self.pool, |pool| {
            let statement = query(sql).bind(scope).bind(millis(age));
            statement.execute(pool).await.map(|done| done.rows_affected())
        });
        removed.map_err(|error| self.error(error))
    }

    async fn close(&self) {
        on_pool!(&self.pool, |pool| pool.close().await);
    }
}

fn found(columns: Columns) -> (String, Found) {
    let (key, input_hash, document_id, pdf_sha256, doubts, holder, is_leased, updated_at, revision) =
        columns;
    let row = Row {
        input_hash,
        document_id,
        pdf_sha256,
        doubts: u32::try_from(doubts).unwrap_or(u32::MAX),
        holder,
    };
    (key, Found { row, revision, is_leased, updated_at })
}
