//! Captures what a future logs.

use std::io;
use std::sync::{Arc, Mutex};

use tracing::Level;
use tracing::instrument::WithSubscriber;
use tracing_subscriber::fmt::format::FmtSpan;

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u8>>>);

impl io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Returns a line for each event of `work`, and for each span as it closes.
pub(crate) async fn log_of(work: impl Future<Output = ()>) -> String {
    let log = Log::default();
    let writer = log.clone();
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(Level::TRACE)
        .with_span_events(FmtSpan::CLOSE)
        .with_writer(move || writer.clone());
    // With one subscriber alone, tracing lets another test's thread cache "nobody is listening".
    let _second = tracing::Dispatch::new(tracing_subscriber::registry());
    work.with_subscriber(subscriber.finish()).await;
    String::from_utf8(log.0.lock().unwrap().clone()).unwrap()
}

pub(crate) async fn warnings_of(work: impl Future<Output = ()>) -> Vec<String> {
    log_of(work).await.lines().filter(|line| line.contains(" WARN ")).map(str::to_owned).collect()
}
