//! Feeds the `metrics` crate from the client's hooks. It runs on the fake API.

use metrics::{counter, histogram};
use metrics_util::debugging::DebuggingRecorder;
use polipage::ledger::Ledger;
use polipage::testing::{FakeApi, Fault};
use polipage::types::RenderRequest;
use polipage::{Data, Error, FinishEvent, ResponseEvent};

fn count_attempt(event: &ResponseEvent<'_>) {
    let labels = [
        ("operation", event.operation.to_owned()),
        ("outcome", event.error.map_or("ok", Error::code).to_owned()),
    ];
    histogram!("polipage_attempt_seconds", &labels).record(event.elapsed);
}

fn count_call(event: &FinishEvent<'_>) {
    let labels = [
        ("operation", event.operation.to_owned()),
        ("tenant", event.tenant.unwrap_or_default().to_owned()),
        ("outcome", event.error.map_or("ok", Error::code).to_owned()),
    ];
    counter!("polipage_calls", &labels).increment(1);
    counter!("polipage_replays", &labels).increment(event.replayed.into());
    histogram!("polipage_pacing_wait_seconds", &labels).record(event.pacing_wait);
    histogram!("polipage_ledger_wait_seconds", &labels).record(event.ledger_wait);
    // A replay reports the original call's duplicates, which have already been counted.
    if !event.replayed {
        counter!("polipage_possible_duplicates", &labels)
            .increment(event.possible_duplicates.into());
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    // A service would install an exporter here, such as the one for Prometheus.
    let recorder = DebuggingRecorder::new();
    let recorded = recorder.snapshotter();
    metrics::set_global_recorder(recorder)?;

    let api = FakeApi::start()?;
    api.inject(Fault::lost_answer());
    let builder = api.builder().ledger(Ledger::in_memory());
    let client = builder.on_response(count_attempt).on_finish(count_call).build()?;

    let acme = client.tenant("acme", FakeApi::API_KEY)?;
    let request = RenderRequest::new("billing", "invoice", Data::from_json("{}")?);
    for _ in 0..2 {
        // With a ledger, a call is retried after a lost response only if it allows duplicates.
        acme.render(&request).idempotency_key("invoice-42").allow_duplicates().await?;
    }

    for (metric, _, _, value) in recorded.snapshot().into_vec() {
        println!("{} = {value:?}", metric.key());
    }
    Ok(())
}
