//! The fake API's HTTP side: where faults meet requests and answers.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::Body;
use axum::extract::{self, DefaultBodyLimit};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::header::{AUTHORIZATION, CONTENT_LENGTH};
use http::request::Parts;
use tokio::runtime::Handle;

use super::answer::{Answer, Refusal};
use super::fault::{DOWNLOAD, Fault, Kind};
use super::routes::{self, Incoming};
use super::state::{SentRequest, State};
use crate::runtime::{ApiKey, lock};
use crate::types::ErrorCode;

pub(super) fn spawn(
    runtime: &Handle,
    listener: std::net::TcpListener,
    state: Arc<Mutex<State>>,
) -> io::Result<()> {
    let _entered = runtime.enter();
    listener.set_nonblocking(true)?;
    let listener =
        tokio::net::TcpListener::from_std(listener)?.tap_io(|socket| _ = socket.set_nodelay(true));
    let router = Router::new().fallback(serve).layer(DefaultBodyLimit::disable()).with_state(state);
    runtime.spawn(axum::serve(listener, router).into_future());
    Ok(())
}

async fn serve(
    extract::State(state): extract::State<Arc<Mutex<State>>>,
    head: Parts,
    body: Bytes,
) -> Response {
    // The work is done before any wait, so a client that hangs up cannot undo it.
    let (latency, fault, mut answer) = decide(&mut lock(&state), head, &body);
    if !latency.is_zero() {
        tokio::time::sleep(latency).await;
    }
    let hang_up = || stream::iter([Err::<Bytes, _>(io::Error::other("scripted"))]);
    let body = match fault.map(|fault| fault.kind) {
        // A body that fails at once makes hyper close the connection before it has sent the head.
        Some(Kind::LostRequest | Kind::LostAnswer) => {
            return Body::from_stream(hang_up()).into_response();
        }
        Some(Kind::CutBody) => {
            answer.headers.insert(CONTENT_LENGTH, answer.body.len().into());
            let half = stream::iter([Ok(answer.body.slice(..answer.body.len() / 2))]);
            // The pause is when hyper sends what it has.
            Body::from_stream(
                half.chain(stream::once(tokio::task::yield_now()).flat_map(move |()| hang_up())),
            )
        }
        _ => answer.body.into(),
    };
    (answer.status, answer.headers, body).into_response()
}

fn decide(state: &mut State, head: Parts, body: &[u8]) -> (Duration, Option<Fault>, Answer) {
    let Parts { method, uri, mut headers, .. } = head;
    let route = routes::find(&method, uri.path());
    let operation = route.as_ref().map_or("unknown", |(route, _)| route.operation.id);
    let api_key = headers.get_mut(AUTHORIZATION).and_then(|header| {
        header.set_sensitive(true);
        ApiKey::parse(header.to_str().ok()?.strip_prefix("Bearer ")?).ok()
    });
    let request = SentRequest {
        operation,
        method,
        path: uri.path().to_owned(),
        headers,
        body: Bytes::copy_from_slice(body),
    };
    let request_id = format!("req_{}", state.requests.len() + 1);

    let admission = admit(state, operation, api_key.is_some());
    let (latency, fault) =
        if admission.is_ok() { state.draw_faults(operation) } else { Default::default() };
    let mut work = || {
        let (route, parameter) = route.as_ref().ok_or(ErrorCode::NotFound)?;
        let environment = api_key
            .as_ref()
            .map(ApiKey::environment)
            .filter(|name| !name.is_empty())
            .unwrap_or("sandbox");
        (route.handler)(
            state,
            &Incoming {
                request: &request,
                parameter,
                query: uri.query().unwrap_or_default(),
                environment,
            },
        )
    };
    let outcome = admission.and_then(|()| match &fault {
        Some(Fault { kind: Kind::Error(code), status, retry_after, .. }) => {
            Err(Refusal::scripted(code, *status, *retry_after))
        }
        Some(Fault { kind: Kind::ErrorAfterStoring(code), status, retry_after, .. }) => {
            work().and(Err(Refusal::scripted(code, *status, *retry_after)))
        }
        Some(Fault { kind: Kind::LostRequest, .. }) => Ok(Answer::no_content()),
        _ => work(),
    });
    state.requests.push(request);

    let mut answer = outcome.unwrap_or_else(|refusal| refusal.into_answer(&request_id));
    answer.headers.extend(
        request_id.parse().ok().map(|id| (http::HeaderName::from_static("x-request-id"), id)),
    );
    (latency, fault, answer)
}

fn admit(state: &mut State, operation: &str, has_key: bool) -> Result<(), Refusal> {
    match &mut state.rate_limit {
        _ if operation == DOWNLOAD => Ok(()),
        _ if !has_key => Err(ErrorCode::MissingApiKey.into()),
        Some(limit) => limit.admit(Instant::now()).map_err(|seconds| {
            Refusal::scripted(&ErrorCode::RateLimitExceeded, None, Some(seconds))
        }),
        None => Ok(()),
    }
}
