//! Tests HTTP/2's ways to refuse a request, in raw frames. By default, reqwest would resend it.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use polipage::{Error, RetryPolicy};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::support::{builder, ms, quick, request};

const DATA: u8 = 0;
const HEADERS: u8 = 1;
const RST_STREAM: u8 = 3;
const SETTINGS: u8 = 4;
const GOAWAY: u8 = 7;
const END_STREAM: u8 = 1;

const NO_ERROR: u32 = 0;
const INTERNAL_ERROR: u32 = 2;
const REFUSED_STREAM: u32 = 7;

#[derive(Clone, Copy)]
enum Response {
    Reset(u32),
    /// A GOAWAY which says that the request was not processed.
    Exclude(u32),
    /// A GOAWAY which says that it may have been, and then no response.
    IncludeAndClose(u32),
}

fn frame(kind: u8, stream: u32, words: &[u32]) -> Vec<u8> {
    let head = [0, 0, words.len() as u8 * 4, kind, 0];
    head.into_iter()
        .chain([stream].iter().chain(words).flat_map(|word| word.to_be_bytes()))
        .collect()
}

async fn serve(mut socket: TcpStream, response: Response, posts: Arc<AtomicU32>) -> io::Result<()> {
    socket.read_exact(&mut [0; 24]).await?;
    socket.write_all(&frame(SETTINGS, 0, &[])).await?;
    loop {
        let [length @ .., kind] = socket.read_u32().await?.to_be_bytes();
        let (flags, stream) = (socket.read_u8().await?, socket.read_u32().await?);
        socket
            .read_exact(&mut vec![
                0;
                u32::from_be_bytes([0, length[0], length[1], length[2]]) as usize
            ])
            .await?;
        posts.fetch_add(u32::from(kind == HEADERS), Ordering::SeqCst);
        if kind == DATA && flags & END_STREAM != 0 {
            match response {
                Response::Reset(code) => {
                    socket.write_all(&frame(RST_STREAM, stream, &[code])).await?
                }
                Response::Exclude(code) => socket.write_all(&frame(GOAWAY, 0, &[0, code])).await?,
                Response::IncludeAndClose(code) => {
                    socket.write_all(&frame(GOAWAY, 0, &[stream, code])).await?;
                    socket.shutdown().await?;
                }
            }
        }
    }
}

/// The server must see exactly as many POSTs as the policy counted.
async fn check(response: Response, policy: RetryPolicy, attempts: u32) -> Error {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let posts = Arc::new(AtomicU32::new(0));
    let counter = Arc::clone(&posts);
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            tokio::spawn(serve(socket, response, Arc::clone(&counter)));
        }
    });
    let client = builder(&url).configure_http(|http| http.http2_prior_knowledge()).build().unwrap();
    let error =
        client.render(&request()).retry(policy.delay(ms(20))).at_most_once().await.unwrap_err();
    assert_eq!(
        (error.code(), error.attempts(), posts.load(Ordering::SeqCst)),
        ("network_error", attempts, attempts),
        "{error:?}"
    );
    error
}

#[tokio::test]
async fn refused_stream_uses_one_retry_and_stored_nothing() {
    check(Response::Reset(REFUSED_STREAM), quick().max_retries(0), 1).await;
    assert!(!check(Response::Reset(REFUSED_STREAM), quick(), 3).await.may_have_stored());
}

#[tokio::test]
async fn goaway_that_excludes_the_request_uses_one_retry_and_stored_nothing() {
    for code in [NO_ERROR, INTERNAL_ERROR] {
        check(Response::Exclude(code), quick().max_retries(0), 1).await;
        assert!(!check(Response::Exclude(code), quick(), 3).await.may_have_stored());
    }
}

#[tokio::test]
async fn goaway_that_includes_the_request_may_have_stored() {
    for code in [NO_ERROR, INTERNAL_ERROR] {
        assert!(check(Response::IncludeAndClose(code), quick(), 1).await.may_have_stored());
    }
}

#[tokio::test]
async fn any_other_reset_may_have_stored() {
    assert!(check(Response::Reset(INTERNAL_ERROR), quick(), 1).await.may_have_stored());
}
