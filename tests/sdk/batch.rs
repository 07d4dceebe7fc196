//! Tests batches, which run many renders with bounded concurrency.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::{StreamExt, stream};
use polipage::batch::{Delivery, Job, Outcome};
use polipage::ledger::Ledger;
use polipage::testing::{FakeApi, Fault};
use polipage::types::ErrorCode;
use polipage::{CancellationToken, Client, ErrorKind, Pacing};
use serde_json::json;

use crate::support::{PDF, Reply, Scripted, document_with, invoice, ms, quick, until};

fn jobs(count: usize, directory: &Path) -> impl futures_util::Stream<Item = Job> + Send {
    stream::iter(0..count).map(|number| {
        Job::new(number.to_string(), invoice(number))
            .save_to(directory.join(format!("{number}.pdf")))
    })
}

fn careful(api: &FakeApi) -> Client {
    api.builder().ledger(Ledger::in_memory()).retry(quick()).build().unwrap()
}

/// Runs the jobs one at a time, so that they finish in order.
async fn run(client: &Client, count: usize, directory: &Path) -> Vec<Outcome> {
    client.batch(jobs(count, directory)).concurrency(1).run().collect().await
}

fn results(outcomes: &[Outcome]) -> Vec<Result<Delivery, &str>> {
    outcomes
        .iter()
        .map(|outcome| outcome.result.as_ref().copied().map_err(polipage::Error::code))
        .collect()
}

#[tokio::test]
async fn bad_job_does_not_stop_the_rest_and_a_second_run_does_only_what_is_left() {
    let (api, directory) = (FakeApi::start().unwrap(), tempfile::tempdir().unwrap());
    let (client, directory) = (careful(&api), directory.path());
    api.inject(Fault::error(ErrorCode::TemplateError)).inject(Fault::lost_answer());
    let rendered = Ok(Delivery::Rendered);
    assert_eq!(
        results(&run(&client, 5, directory).await),
        [Err("TEMPLATE_ERROR"), Err("network_error"), rendered, rendered, rendered]
    );

    fs::remove_file(directory.join("2.pdf")).unwrap();
    fs::copy(directory.join("4.pdf"), directory.join("3.pdf")).unwrap();
    let replayed = Ok(Delivery::Replayed);
    assert_eq!(
        results(&run(&client, 5, directory).await),
        [rendered, Err("in_doubt"), replayed, replayed, Ok(Delivery::AlreadySaved)]
    );
    assert_eq!(api.documents().len(), 5);
}

#[tokio::test]
async fn failed_download_gets_a_fresh_link_and_keeps_the_diagnostics() {
    let clipped = document_with("diagnostics", json!([{ "kind": "clipped", "message": "m" }]));
    let server = Scripted::start([
        Reply::json(200, &clipped),
        Reply::new(403, ""),
        Reply::document(),
        Reply::pdf(),
    ])
    .await;
    let directory = tempfile::tempdir().unwrap();
    let outcomes = run(&server.client(), 1, directory.path()).await;
    assert_eq!(
        (results(&outcomes), outcomes[0].diagnostics.len()),
        (vec![Ok(Delivery::Rendered)], 1)
    );
    assert_eq!(
        server.seen().iter().map(|seen| &seen.path[..7]).collect::<Vec<_>>(),
        ["/v1/ren", "/doc_1.", "/v1/doc", "/doc_1."]
    );
}

#[tokio::test]
async fn error_that_would_fail_every_job_stops_the_run() {
    for code in [ErrorCode::InvalidApiKey, ErrorCode::QuotaExceeded, ErrorCode::TemplateNotFound] {
        let (api, directory, token) =
            (FakeApi::start().unwrap(), tempfile::tempdir().unwrap(), CancellationToken::new());
        api.inject(Fault::error(code.clone()).always());
        let mut outcomes = careful(&api)
            .batch(jobs(100, directory.path()))
            .concurrency(1)
            .stop_on(token.clone())
            .run();
        assert_eq!((outcomes.by_ref().count().await, api.requests().len()), (1, 1));
        assert_eq!(
            (outcomes.stopped_by().unwrap().api_code(), token.is_cancelled()),
            (Some(code), false)
        );
    }
}

#[tokio::test]
async fn graceful_stop_finishes_what_is_in_flight_and_starts_no_attempt() {
    let (api, directory, token) =
        (FakeApi::start().unwrap(), tempfile::tempdir().unwrap(), CancellationToken::new());
    api.inject(Fault::latency(ms(500)));
    let client = api
        .builder()
        .ledger(Ledger::in_memory())
        .pacing(Pacing::limit(1, ms(60_000)))
        .build()
        .unwrap();
    let stop = async {
        until(|| api.documents().len() == 1).await;
        token.cancel();
    };
    let (outcomes, ()) = tokio::join!(
        client
            .batch(jobs(100, directory.path()))
            .concurrency(3)
            .stop_on(token.clone())
            .run()
            .collect::<Vec<_>>(),
        stop
    );
    let mut results = results(&outcomes);
    results.sort_by_key(Result::is_ok);
    assert_eq!(results, [Err("aborted"), Err("aborted"), Ok(Delivery::Rendered)]);
    assert_eq!(
        (
            fs::read_dir(&directory).unwrap().count(),
            api.requests().len(),
            client.ledger().in_doubt().await.unwrap().len()
        ),
        (1, 2, 0)
    );
}

#[tokio::test]
async fn no_more_jobs_are_taken_than_may_run_at_once() {
    let (api, taken, token) =
        (FakeApi::start().unwrap(), AtomicUsize::new(0), CancellationToken::new());
    api.inject(Fault::latency(ms(60_000)).always());
    let endless = stream::repeat_with(|| {
        Job::new(taken.fetch_add(1, Ordering::SeqCst).to_string(), invoice(0))
    });
    let cancel = async {
        until(|| api.documents().len() == 5).await;
        token.cancel();
    };
    let (outcomes, ()) = tokio::join!(
        api.client()
            .batch(endless)
            .concurrency(5)
            .cancel_on(token.clone())
            .run()
            .collect::<Vec<_>>(),
        cancel
    );
    assert_eq!((taken.load(Ordering::SeqCst), outcomes.len()), (5, 5));
    assert!(outcomes.iter().all(|outcome| {
        outcome
            .result
            .as_ref()
            .is_err_and(|error| error.kind() == ErrorKind::Aborted && error.may_have_stored())
    }));
}

#[tokio::test]
async fn another_pdf_is_not_taken_for_done_where_the_api_gives_no_hash() {
    let (document, pdf) = (Reply::document(), Reply::pdf());
    let server = Scripted::start([document.clone(), pdf.clone(), document, pdf]).await;
    let client = server.builder().ledger(Ledger::in_memory()).build().unwrap();
    let directory = tempfile::tempdir().unwrap();
    let (directory, file) = (directory.path(), directory.path().join("0.pdf"));
    assert_eq!(results(&run(&client, 1, directory).await), [Ok(Delivery::Rendered)]);
    assert_eq!(results(&run(&client, 1, directory).await), [Ok(Delivery::AlreadySaved)]);

    fs::write(&file, "%PDF-1.7 from the sandbox %%EOF").unwrap();
    assert_eq!(results(&run(&client, 1, directory).await), [Ok(Delivery::Replayed)]);
    assert_eq!(fs::read(file).unwrap(), PDF);
}

#[tokio::test]
async fn jobs_done_earlier_do_not_hide_an_outage() {
    let (api, directory) = (FakeApi::start().unwrap(), tempfile::tempdir().unwrap());
    let (client, directory) = (careful(&api), directory.path());
    let every_other = jobs(100, directory).chunks(2).map(|mut two| two.remove(0));
    assert_eq!(client.batch(every_other).run().count().await, 50);
    fs::remove_file(directory.join("2.pdf")).unwrap();

    api.inject(Fault::lost_answer().on("render").always());
    let batch = client.batch(jobs(100, directory)).concurrency(1).wait_for_api(ms(1000));
    let mut outcomes = batch.run();
    outcomes.by_ref().count().await;
    // These are the first failure and three trials: immediately, after 250 ms and at the end.
    assert!(
        client.ledger().in_doubt().await.unwrap().len() <= 4 && outcomes.stopped_by().is_some()
    );
}

#[tokio::test]
async fn job_that_is_saved_already_or_fails_early_lets_no_other_overtake() {
    for does_second_fail in [false, true] {
        let (api, directory) = (FakeApi::start().unwrap(), tempfile::tempdir().unwrap());
        let (client, directory) = (careful(&api), directory.path());
        run(&client, 2, directory).await;
        // The first job is slow to find out that its file is damaged.
        fs::write(directory.join("0.pdf"), vec![0; 32 << 20]).unwrap();
        if does_second_fail {
            fs::remove_file(directory.join("1.pdf")).unwrap();
            fs::create_dir(directory.join("1.pdf")).unwrap();
        }

        let earlier = api.requests().len();
        let batch = client.batch(jobs(3, directory)).concurrency(1).overlap(2);
        let outcomes: Vec<_> = batch.run().collect().await;
        assert_eq!(outcomes.iter().any(|outcome| outcome.result.is_err()), does_second_fail);
        assert_eq!(api.requests()[earlier].operation, "get_document");
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn saved_file_proves_only_its_own_directory_writable() {
    let (api, directory) = (FakeApi::start().unwrap(), tempfile::tempdir().unwrap());
    let folder = directory.path();
    fs::create_dir(folder.join("taken.pdf")).unwrap();
    // Not even root can make a file in /proc.
    let paths = ["a.pdf", "/proc/b.pdf", "taken.pdf", "d.pdf"].map(|name| folder.join(name));
    let jobs = paths.into_iter().enumerate();
    let jobs =
        jobs.map(|(number, path)| Job::new(number.to_string(), invoice(number)).save_to(path));
    let client = careful(&api);
    let outcomes: Vec<_> = client.batch(Vec::from_iter(jobs)).concurrency(1).run().collect().await;

    let (rendered, refused) = (Ok(Delivery::Rendered), Err("io_error"));
    assert_eq!(results(&outcomes), [rendered, refused, refused, rendered]);
    assert_eq!(api.documents().len(), 2);
}

#[tokio::test]
async fn dropped_batch_leaves_no_render_in_doubt() {
    let (api, directory) = (FakeApi::start().unwrap(), tempfile::tempdir().unwrap());
    let client = careful(&api);
    api.inject(Fault::latency(ms(1000)).always());
    tokio::select! {
        _ = client.batch(jobs(100, directory.path())).concurrency(3).run().count() => panic!("ended early"),
        () = until(|| api.documents().len() == 3) => {}
    }
    for key in ["0", "1", "2"] {
        let request = invoice(key.parse().unwrap());
        assert!(client.render(&request).idempotency_key(key).await.unwrap().replayed());
    }
    assert_eq!(api.documents().len(), 3);
}
