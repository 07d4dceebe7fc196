//! The business's side: an invoice and its render job are written together.

use apalis::prelude::{BoxDynError, TaskBuilder};
use apalis_postgres::PostgresStorage;
use apalis_postgres::queries::push_tasks;
use sqlx::{PgPool, PgTransaction};

/// The name of the queue. A job in it is an invoice's number.
pub(crate) const QUEUE: &str = "render-invoice";

/// A job is never given up: it ends when its invoice has a document or a problem.
const MAX_DELIVERIES: usize = i32::MAX as usize;

/// A real service would do this in its migrations.
pub(crate) async fn create_tables(pool: &PgPool) -> Result<(), BoxDynError> {
    PostgresStorage::setup(pool).await?;
    let invoices = "CREATE TABLE IF NOT EXISTS invoices (
        number BIGINT PRIMARY KEY,
        customer TEXT NOT NULL,
        cents BIGINT NOT NULL,
        document_id TEXT,
        problem TEXT -- For a person to look at.
    )";
    sqlx::query(invoices).execute(pool).await?;
    Ok(())
}

/// Nothing is rendered here. No worker sees the job until the caller commits, and a rollback takes
/// it away with the invoice.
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
