//! Helpers that the tests share.

mod canned;
mod log;
mod scripted;
mod window;

use std::env;
use std::process::Command;
use std::time::Duration;

use polipage::types::RenderRequest;
use polipage::{Client, ClientBuilder, Data, RetryPolicy};
use serde_json::{Value, json};

pub(crate) use canned::Canned;
pub(crate) use log::{log_of, warnings_of};
pub(crate) use scripted::{Ending, Reply, Scripted, Seen};
pub(crate) use window::Window;

pub(crate) const KEY: &str = "pp_sandbox_0123456789abcdef0123456789abcdef";
pub(crate) const PDF: &[u8] = b"%PDF-1.7\nenough of a file for a test\n%%EOF\n";
pub(crate) const SIGNATURE: &str = "s3cr3ts1gnature";

pub(crate) const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// Short only for a case that is meant to run out, since a busy machine may make any case slow.
pub(crate) const fn timeout_for(is_meant_to_run_out: bool) -> Duration {
    ms(if is_meant_to_run_out { 500 } else { 60_000 })
}

/// The default policy, without its waits.
pub(crate) fn quick() -> RetryPolicy {
    RetryPolicy::default().delay(Duration::ZERO)
}

pub(crate) fn builder(url: &str) -> ClientBuilder {
    Client::builder().api_key(KEY).base_url(url).retry(quick())
}

pub(crate) fn request() -> RenderRequest {
    invoice(1)
}

pub(crate) fn invoice(number: usize) -> RenderRequest {
    RenderRequest::new("billing", "invoice", Data::new(&json!({ "number": number })).unwrap())
}

/// A scripted server puts its own address in place of `{{mock}}`.
pub(crate) fn document() -> Value {
    json!({
        "documentId": "doc_1", "organizationId": "org_1", "environment": "sandbox", "format": "A4",
        "projectId": null, "projectSlug": null, "templateId": null, "templateSlug": null,
        "apiKeyId": null, "orientation": null, "locale": null, "metadata": {},
        "createdAt": "2026-01-01T00:00:00.000Z", "expiresAt": "2026-01-01T00:15:00.000Z",
        "pageCount": 1, "sizeBytes": 7,
        "presignedPdfUrl": format!("{{{{mock}}}}/doc_1.pdf?signature={SIGNATURE}"),
    })
}

pub(crate) fn document_with(field: &str, value: Value) -> Value {
    let mut document = document();
    document[field] = value;
    document
}

/// Polls until `condition` holds.
pub(crate) async fn until(condition: impl Fn() -> bool) {
    for _ in 0..30_000 {
        if condition() {
            return;
        }
        tokio::time::sleep(ms(2)).await;
    }
    panic!("the condition never held");
}

/// Variables belong to a process, so a test that needs some runs again in another.
///
/// Returns `true` in the child. In the parent, it returns `false` once the child has passed.
pub(crate) fn in_child(test: &str, base_url: &str, variables: &[(&str, &str)]) -> bool {
    if env::var_os("POLIPAGE_TEST_CHILD").is_some() {
        return true;
    }
    let child = Command::new(env::current_exe().unwrap())
        .args([test, "--include-ignored"])
        .envs([
            ("POLIPAGE_TEST_CHILD", "1"),
            ("POLI_PAGE_API_KEY", KEY),
            ("POLI_PAGE_BASE_URL", base_url),
        ])
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&child.stdout).contains("ok. 1 passed"), "{child:?}");
    false
}

/// A URL on which connections are refused, for as long as the socket is kept.
pub(crate) fn refusing() -> (String, tokio::net::TcpSocket) {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    (format!("http://{}", socket.local_addr().unwrap()), socket)
}

pub(crate) fn spec() -> Value {
    serde_norway::from_str(include_str!("../../../openapi/poli-page.yaml")).unwrap()
}
