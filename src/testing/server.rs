//! The fake API's HTTP server, which can delay, truncate or drop a response.

use std::io;
use std::net::Ipv4Addr;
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
use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::Handle;

use super::dispatch::receive;
use super::fault::Kind;
use super::state::State;
use crate::runtime::lock;

/// The number of connections that may wait to be accepted. With the usual 128, the OS drops part of
/// a burst, and a test sees a failure that it did not inject.
const BACKLOG: u32 = 4096;

pub(super) fn listen(runtime: &Handle, port: u16) -> io::Result<TcpListener> {
    let _entered = runtime.enter();
    let socket = TcpSocket::new_v4()?;
    // This lets a port be reused at once. On Windows it would share a port that is still in use.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind((Ipv4Addr::LOCALHOST, port).into())?;
    socket.listen(BACKLOG)
}

pub(super) fn spawn(runtime: &Handle, listener: TcpListener, state: Arc<Mutex<State>>) {
    let listener = listener.tap_io(|socket| _ = socket.set_nodelay(true));
    let router = Router::new().fallback(serve).layer(DefaultBodyLimit::disable()).with_state(state);
    runtime.spawn(axum::serve(listener, router).into_future());
}

async fn serve(
    extract::State(state): extract::State<Arc<Mutex<State>>>,
    head: Parts,
    body: Bytes,
) -> Response {
    // The request is handled before any await, so a client that disconnects cannot cancel the work.
    let (active, mut response) = receive(&mut lock(&state), head, &body);
    if !active.latency.is_zero() {
        tokio::time::sleep(active.latency).await;
    }
    let hang_up = || stream::iter([Err::<Bytes, _>(io::Error::other("scripted"))]);
    let body = match active.fault.map(|fault| fault.kind) {
        // A body that fails at once makes hyper close the connection before it sends the headers.
        Some(Kind::LostRequest | Kind::LostResponse) => {
            return Body::from_stream(hang_up()).into_response();
        }
        Some(Kind::CutBody) => {
            response.headers.insert(CONTENT_LENGTH, response.body.len().into());
            let half = stream::iter([Ok(response.body.slice(..response.body.len() / 2))]);
            // Yielding lets hyper flush the first half before the stream fails.
            Body::from_stream(
                half.chain(stream::once(tokio::task::yield_now()).flat_map(move |()| hang_up())),
            )
        }
        _ => response.body.into(),
    };
    (response.status, response.headers, body).into_response()
}

// The test is Linux-only, because other systems cap the backlog at 128 by default.
#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::net::TcpStream;
    use std::time::Duration;

    use super::*;

    #[tokio::test]
    async fn burst_of_connections_waits_while_the_fake_is_busy() {
        let listener = listen(&Handle::current(), 0).unwrap();
        let address = listener.local_addr().unwrap();
        for number in 0..1000 {
            let connection = TcpStream::connect_timeout(&address, Duration::from_secs(10));
            assert!(connection.is_ok(), "connection {number}: {connection:?}");
        }
    }
}
