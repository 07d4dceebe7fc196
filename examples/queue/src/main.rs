//! A billing service on a job queue in PostgreSQL. It pays for each invoice at most once.
//!
//! `DATABASE_URL` names the database that stores the invoices, the jobs and the ledger. Workers
//! need `POLI_PAGE_API_KEY`, and `polipage fake` prints a key that costs nothing. With a live key,
//! first run `polipage ledger create "$DATABASE_URL"`.
//!
//! ```sh
//! cd examples/queue
//! cargo run -- issue 42 "Example Café" 9200
//! cargo run -- work
//! ```

mod invoices;
mod worker;

use std::env;

use apalis::prelude::BoxDynError;
use polipage::ledger::Ledger;
use polipage::{ClientBuilder, Pacing};
use sqlx::PgPool;

#[tokio::main]
async fn main() -> Result<(), BoxDynError> {
    let url = env::var("DATABASE_URL").map_err(|_| "set DATABASE_URL to postgres://…")?;
    let pool = PgPool::connect(&url).await?;
    invoices::create_tables(&pool).await?;

    let arguments: Vec<String> = env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["issue", number, customer, cents] => {
            let mut transaction = pool.begin().await?;
            invoices::issue(&mut transaction, number.parse()?, customer, cents.parse()?).await?;
            Ok(transaction.commit().await?)
        }
        ["work"] => {
            let client = ClientBuilder::from_env()
                .ledger(Ledger::open(&url)?)
                .pacing(Pacing::learn())
                .build()?;
            worker::run(pool, client).await
        }
        _ => Err("usage: `issue NUMBER CUSTOMER CENTS` or `work`".into()),
    }
}
