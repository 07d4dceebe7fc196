//! A call that may have cost more than its caller sees logs one warning.

use polipage::Data;
use polipage::ledger::Ledger;
use polipage::testing::{FakeApi, Fault};
use polipage::types::{ErrorCode, RenderRequest};

use crate::support::{ms, quick, until, warnings_of};

const PRIVATE: &str = "Lovelace";

fn request() -> RenderRequest {
    RenderRequest::new("p", "t", Data::new(&serde_json::json!({ "name": PRIVATE })).unwrap())
}

fn assert_one(warnings: &[String], parts: &[&str]) {
    let [line] = warnings else { panic!("not one warning: {warnings:#?}") };
    assert!(parts.iter().all(|part| line.contains(part)), "{parts:?} in {line}");
    assert!(!line.contains(PRIVATE) && !line.contains(FakeApi::API_KEY), "{line}");
}

#[tokio::test]
async fn call_warns_once_of_a_duplicate_a_doubt_a_lost_download_or_diagnostics() {
    let (lost, clipped) = (Fault::lost_answer, || Fault::diagnostic("clipped", PRIVATE).always());
    let failure = Fault::error_after_storing(ErrorCode::StorageError);
    let cut = || Fault::cut_body().on("download");
    let cases: [(Vec<Fault>, &[&str]); 6] = [
        (vec![lost().times(2)], &["a duplicate", "attempts=3", "duplicates=2", "doc_", "req_3"]),
        (vec![failure.times(3)], &["failed", "duplicates=3", "req_1 req_2 req_3", "STORAGE_ERROR"]),
        (vec![cut()], &["failed", "duplicates=0", "doc_", "DOWNLOAD_FAILED"]),
        (vec![clipped()], &["has diagnostics", "diagnostics=1", "doc_"]),
        (vec![lost(), clipped()], &["duplicates=1", "diagnostics=1"]),
        (vec![lost(), clipped(), cut()], &["failed", "duplicates=1", "diagnostics=1"]),
    ];
    for (faults, parts) in cases {
        let api = FakeApi::start().unwrap();
        faults.into_iter().for_each(|fault| _ = api.inject(fault));
        let client = api.builder().retry(quick()).build().unwrap();
        assert_one(&warnings_of(async { _ = client.render_pdf(&request()).await }).await, parts);
    }
}

#[tokio::test]
async fn dropped_call_warns_once_and_names_its_document_if_a_ledger_let_it_finish() {
    for (is_keyed, parts) in [(false, ["dropped", "duplicates=1"]), (true, ["dropped", "doc_"])] {
        let (api, request) = (FakeApi::start().unwrap(), request());
        let client = api.builder().ledger(Ledger::in_memory()).build().unwrap();
        api.inject(Fault::latency(ms(1000)));
        let warnings = warnings_of(async {
            let call = client.render(&request);
            tokio::select! {
                _ = if is_keyed { call.idempotency_key(PRIVATE) } else { call } => panic!("ended early"),
                () = until(|| api.documents().len() == 1) => {}
            }
            assert!(client.shutdown(ms(30_000)).await.unwrap().is_empty());
        });
        assert_one(&warnings.await, &parts);
    }
}

#[tokio::test]
async fn call_that_cost_no_more_than_it_shows_is_silent() {
    let (api, request) = (FakeApi::start().unwrap(), request());
    let client = api.builder().ledger(Ledger::in_memory()).retry(quick()).build().unwrap();
    let warnings = warnings_of(async {
        api.inject(Fault::error(ErrorCode::PublishInProgress));
        for _ in 0..2 {
            client.render_pdf(&request).idempotency_key("k").await.unwrap();
        }
        api.inject(Fault::error(ErrorCode::TemplateError));
        client.render(&request).await.unwrap_err();
        api.inject(Fault::lost_answer().times(3));
        client.get_me().await.unwrap_err();
    });
    assert_eq!(warnings.await, [""; 0]);
}
