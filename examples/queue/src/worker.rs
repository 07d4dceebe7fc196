//! A worker that renders queued invoices. You can run any number of them, and kill them at any time.

use std::time::Duration;

use apalis::prelude::{BoxDynError, Data, WorkerBuilder, WorkerBuilderExt};
use apalis_postgres::{Config, PostgresStorage};
use polipage::types::RenderRequest;
use polipage::{Client, ErrorKind};
use serde_json::json;
use sqlx::PgPool;
use uuid::Uuid;

use crate::invoices::QUEUE;

/// The number of concurrent jobs, and so the most invoices that a killed worker can leave in doubt.
const JOBS_AT_ONCE: usize = 8;
/// The heartbeat interval. If a worker misses ten heartbeats, the queue redelivers its jobs.
const HEARTBEAT: Duration = Duration::from_secs(1);
/// The delay before a job reports failure, since the queue redelivers a failed job immediately.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(5);

/// Runs until Ctrl-C, and then finishes the jobs that it has begun.
pub(crate) async fn run(pool: PgPool, client: Client) -> Result<(), BoxDynError> {
    let config = Config::default().queue(QUEUE).batch_size(JOBS_AT_ONCE);
    let config = config.heartbeat_interval(HEARTBEAT).missed_heartbeats(10);
    // The name is unique, since reusing a dead worker's name would block redelivery of its jobs.
    WorkerBuilder::new(Uuid::new_v4().to_string())
        .backend(PostgresStorage::new(&pool).with_config(config))
        .concurrency(JOBS_AT_ONCE)
        .data(pool)
        .data(client.clone())
        .build(take_job)
        .run_until(tokio::signal::ctrl_c())
        .await?;
    for key in client.shutdown(Duration::from_secs(25)).await?.keys {
        eprintln!("not recorded: {key}");
    }
    Ok(())
}

async fn take_job(
    number: i64,
    pool: Data<PgPool>,
    client: Data<Client>,
) -> Result<(), BoxDynError> {
    let outcome = render(number, &pool, &client).await;
    if let Err(error) = &outcome {
        eprintln!("invoice {number} goes back to the queue: {error}");
        tokio::time::sleep(PAUSE_AFTER_FAILURE).await;
    }
    outcome
}

/// Renders an invoice and records the result. This is safe to run twice, even concurrently.
async fn render(number: i64, pool: &PgPool, client: &Client) -> Result<(), BoxDynError> {
    let invoice = sqlx::query_as("SELECT customer, cents FROM invoices WHERE number = $1");
    let (customer, cents): (String, i64) = invoice.bind(number).fetch_one(pool).await?;
    let data = json!({ "number": number, "name": customer, "cents": cents });
    // Every account starts with this project and template. Put your own here.
    let request = RenderRequest::new("getting-started", "welcome", polipage::Data::new(&data)?);

    // The key identifies the invoice, not the delivery, so a redelivery gets the first document.
    let key = format!("invoice-{number}");
    let error = match client.render(&request).idempotency_key(&key).await {
        Ok(document) => return record_document(pool, number, &document.document_id).await,
        Err(error) => error,
    };
    if let Some(document_id) = error.document_id() {
        record_document(pool, number, document_id).await
    } else if error.may_have_stored() {
        // A response was lost, or a worker died with this render in flight. An operator must decide.
        record_problem(pool, number, &format!("the key {key} is in doubt: {error}")).await
    } else if error.is_validation_error() || error.kind() == ErrorKind::Conflict {
        record_problem(pool, number, &format!("the key {key} was refused: {error}")).await
    } else {
        // Nothing was stored, and the API, the ledger or the quota may recover, so the job is retried.
        Err(error.into())
    }
}

async fn record_document(pool: &PgPool, number: i64, id: &str) -> Result<(), BoxDynError> {
    let update = "UPDATE invoices SET document_id = $2, problem = NULL WHERE number = $1";
    sqlx::query(update).bind(number).bind(id).execute(pool).await?;
    Ok(())
}

async fn record_problem(pool: &PgPool, number: i64, problem: &str) -> Result<(), BoxDynError> {
    let update = "UPDATE invoices SET problem = $2 WHERE number = $1 AND document_id IS NULL";
    sqlx::query(update).bind(number).bind(problem).execute(pool).await?;
    Ok(())
}
