//! The fake API's HTTP side: where an answer is held back, cut or lost.

use std::io;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Body;
use axum::extract::{self, DefaultBodyLimit};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::header::CONTENT_LENGTH;
use http::request::Parts;
use tokio::runtime::Handle;

use super::fault::Kind;
use super::reception::receive;
use super::state::State;
use crate::runtime::lock;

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
    let (drawn, mut answer) = receive(&mut lock(&state), head, &body);
    if !drawn.latency.is_zero() {
        tokio::time::sleep(drawn.latency).await;
    }
    let hang_up = || stream::iter([Err::<Bytes, _>(io::Error::other("scripted"))]);
    let body = match drawn.fault.map(|fault| fault.kind) {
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
