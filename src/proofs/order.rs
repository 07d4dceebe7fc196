//! A key's events apply in the order that they were made, however the runtime schedules its tasks.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join_all;
use tokio::runtime::Handle;

use crate::runtime::ledger::{Memory, Namespace, OpenLedger, Writer};
use crate::runtime::policy::{Caller, Effect, Event, Report};

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn claim_is_never_overtaken_by_its_own_report() {
    let writer = Writer::on(Handle::current(), None, Arc::new(Memory::default()));
    let namespace = Namespace { base_url: String::new(), name: String::new() };
    let ledger = OpenLedger::new(writer, namespace, Duration::from_mins(1)).keys("", None);
    let keys: Vec<_> = (0..2000).map(|number| number.to_string()).collect();

    let events = (0..).zip(&keys).flat_map(|(number, key)| {
        let caller = Caller { holder: number, input_hash: String::new(), is_at_most_once: true };
        let effect = Effect::Refused;
        let report = Report { attempt: 1, effect, status: None, request_id: None, receipt: None };
        let events =
            [Event::Begin(caller.clone(), 1), Event::End(caller, report), Event::Release(number)];
        events.map(|event| ledger.submit(key, event))
    });
    try_join_all(events.collect::<Vec<_>>()).await.unwrap();

    let looks = try_join_all(keys.iter().map(|key| ledger.submit(key, Event::Look))).await;
    assert!(looks.unwrap().iter().all(|answer| answer.entry.is_none()));
}
