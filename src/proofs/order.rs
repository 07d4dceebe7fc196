//! A key's events apply in the order that they were made, however the runtime schedules its tasks.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join_all;
use tokio::runtime::Handle;

use crate::ledger::Memory;
use crate::runtime::ledger::{Desk, Keeper, Key, Namespace};
use crate::runtime::policy::{Caller, Effect, Event, Report};

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn claim_is_never_overtaken_by_its_own_report() {
    let keeper = Keeper::on(Handle::current(), None, Arc::new(Memory::default()));
    let namespace = Namespace { base_url: String::new(), name: String::new() };
    let desk = Desk::open(keeper, namespace, Duration::from_mins(1));
    let key = |number: i64| Key { scope: "".into(), text: number.to_string() };

    let events = (0..2000).flat_map(|number| {
        let caller = Caller { holder: number, input_hash: String::new(), is_at_most_once: true };
        let effect = Effect::Refused;
        let report = Report { attempt: 1, effect, status: None, request_id: None, receipt: None };
        let events =
            [Event::Begin(caller.clone(), 1), Event::End(caller, report), Event::Release(number)];
        events.map(|event| desk.submit(key(number), event))
    });
    try_join_all(events.collect::<Vec<_>>()).await.unwrap();

    let looks = try_join_all((0..2000).map(|number| desk.submit(key(number), Event::Look))).await;
    assert!(looks.unwrap().iter().all(|answer| answer.entry.is_none()));
}
