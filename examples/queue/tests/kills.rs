//! Tests the example against a real PostgreSQL server, killing its workers at random.

#[path = "../src/invoices.rs"]
mod invoices;

use std::collections::BTreeSet;
use std::env;
use std::time::Duration;

use polipage::ledger::Ledger;
use polipage::testing::{FakeApi, Fault};
use polipage::types::ErrorCode;
use sqlx::{AssertSqlSafe, PgPool};
use tokio::process::{Child, Command};
use tokio::time::{sleep, timeout};

const KILLS: usize = 12;
const INVOICES_PER_KILL: usize = 30;
const TIMEOUT: Duration = Duration::from_mins(5);

async fn create_database() -> String {
    let server = env::var("POLIPAGE_TEST_POSTGRES")
        .expect("set POLIPAGE_TEST_POSTGRES to postgres://USER@127.0.0.1:PORT");
    let name = format!("polipage_queue_{}", fastrand::u64(..));
    let pool = PgPool::connect(&format!("{server}/postgres")).await.unwrap();
    sqlx::raw_sql(AssertSqlSafe(format!("CREATE DATABASE {name}"))).execute(&pool).await.unwrap();
    format!("{server}/{name}")
}

fn start(arguments: &[&str], url: &str, api: &FakeApi) -> Child {
    Command::new(env!("CARGO_BIN_EXE_polipage-queue-example"))
        .args(arguments)
        .env("DATABASE_URL", url)
        .env("POLI_PAGE_API_KEY", FakeApi::API_KEY)
        .env("POLI_PAGE_BASE_URL", api.url())
        .kill_on_drop(true)
        .spawn()
        .unwrap()
}

async fn until(condition: impl AsyncFn() -> bool) {
    let wait = async {
        while !condition().await {
            sleep(Duration::from_millis(10)).await;
        }
    };
    timeout(TIMEOUT, wait).await.expect("the condition never held");
}

/// Issues invoices and kills workers, then waits for all jobs. Returns the committed invoice numbers.
async fn run_with_kills(url: &str, pool: &PgPool, api: &FakeApi) -> BTreeSet<i64> {
    assert!(start(&["issue", "0", "Ada", "100"], url, api).wait().await.unwrap().success());
    let mut workers = [(); 3].map(|()| start(&["work"], url, api));
    let (mut rng, mut numbers) = (fastrand::Rng::with_seed(1), 1..);
    let mut committed = BTreeSet::from([0]);
    for _ in 0..KILLS {
        let stored_before = api.documents().len();
        for number in numbers.by_ref().take(INVOICES_PER_KILL) {
            let mut transaction = pool.begin().await.unwrap();
            invoices::issue(&mut transaction, number, "Ada", 100).await.unwrap();
            if rng.usize(..4) == 0 {
                transaction.rollback().await.unwrap();
            } else {
                transaction.commit().await.unwrap();
                committed.insert(number);
            }
        }
        until(async || api.documents().len() > stored_before).await;
        sleep(Duration::from_millis(rng.u64(..300))).await;
        let victim = &mut workers[rng.usize(..3)];
        victim.kill().await.unwrap();
        *victim = start(&["work"], url, api);
    }

    let any_open = "SELECT EXISTS (SELECT FROM apalis.jobs WHERE status <> 'Done')";
    until(async || !sqlx::query_scalar::<_, bool>(any_open).fetch_one(pool).await.unwrap()).await;
    committed
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a server, named by POLIPAGE_TEST_POSTGRES"]
async fn postgres_queue_gives_each_committed_invoice_one_document_or_a_key_in_doubt() {
    let (url, api) = (create_database().await, FakeApi::start().unwrap());
    let pool = PgPool::connect(&url).await.unwrap();
    invoices::create_tables(&pool).await.unwrap();
    api.inject(Fault::latency(Duration::from_millis(300)).on("render").always());
    // The quota error sends its job back to the queue.
    api.inject(Fault::error(ErrorCode::QuotaExceeded)).inject(Fault::lost_answer().on("render"));
    let committed = run_with_kills(&url, &pool, &api).await;

    let rows = sqlx::query_as("SELECT number, document_id, problem FROM invoices ORDER BY number");
    let rows: Vec<(i64, Option<String>, Option<String>)> = rows.fetch_all(&pool).await.unwrap();
    assert!(rows.iter().map(|row| &row.0).eq(&committed));
    let (mut documents, mut doubts) = (api.documents(), BTreeSet::new());
    for (number, document_id, problem) in rows {
        let key = format!("invoice-{number}");
        let stored = documents.extract_if(.., |it| it.idempotency_key.as_ref() == Some(&key));
        let stored: Vec<_> = stored.map(|document| document.document_id).collect();
        match (document_id, problem) {
            (Some(id), None) => assert_eq!(stored, [id], "{key}"),
            (None, Some(problem)) => {
                assert!(problem.contains(&format!("{key} is in doubt")), "{problem}");
                assert!(stored.len() <= 1, "{key} has {stored:?}");
                doubts.insert(key);
            }
            other => panic!("{key} ended with {other:?}"),
        }
    }
    assert!(documents.is_empty(), "rendered though rolled back: {documents:?}");

    let client = api.builder().ledger(Ledger::open(&url).unwrap()).build().unwrap();
    let in_doubt = client.ledger().in_doubt().await.unwrap();
    assert_eq!(BTreeSet::from_iter(in_doubt.into_iter().map(|entry| entry.key)), doubts);
    println!("{} invoices were committed, and {} are in doubt", committed.len(), doubts.len());
    assert!(doubts.len() > 1, "no kill interrupted a render");
    assert!(doubts.len() <= 1 + KILLS * 8, "more keys are in doubt than jobs were in flight");
}
