//! The application's side, which writes an invoice and its render job in one transaction.

use apalis::prelude::{BoxDynError, TaskBuilder};
use apalis_postgres::PostgresStorage;
use apalis_postgres::queries::push_tasks;
use sqlx::{PgPool, PgTransaction};

/// The name of the queue. Each job's payload is an invoice number.
pub(crate) const QUEUE: &str = "render-invoice";

/// No practical limit on deliveries: a job ends only when its invoice has a document or a problem.
const MAX_DELIVERIES: usize = i32::MAX as usize;

/// Creates the tables. A real service would do this in its migrations.
pub(crate) async fn create_tables(pool: &PgPool) -> Result<(), BoxDynError> {
    PostgresStorage::setup(pool).await?;
    let invoices = "CREATE TABLE IF NOT EXISTS invoices (
        number BIGINT PRIMARY KEY,
        customer TEXT NOT NULL,
        cents BIGINT NOT NULL,
        document_id TEXT,
        problem TEXT -- An operator must review this.
    )";
    sqlx::query(invoices).execute(pool).await?;
    Ok(())
}

/// Inserts an invoice and its job, without rendering. No worker sees the job until the caller
/// commits, and a rollback removes both.
pub(crate) async fn issue(
    transaction: &mut PgTransaction<'_>,
    number: i64,
    customer: &str,
    cents: i64,
) -> Result<(), BoxDynError> {
    sqlx::query("INSERT INTO invoices (number, customer, cents) VALUES ($1, $2, $3)")
        .bind(number)
        .bind(customer)
        .bind(cents)
        .execute(&mut **transaction)
        .await?;
    let job = TaskBuilder::new(serde_json::to_vec(&number)?).max_attempts(MAX_DELIVERIES);
    push_tasks(&mut **transaction, QUEUE, vec![job.build()]).await?;
    Ok(())
}
