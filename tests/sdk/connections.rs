//! Connections that are dead, idle or closed early raise no needless doubt.

use std::io;

use polipage::types::RenderRequest;
use polipage::{Client, Data};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};

use crate::support::{
    PDF, Reply, Scripted, builder, document, document_with, in_child, ms, quick, refusing, request,
};

/// Serves each connection with its number, and returns the URL.
async fn serve<F>(handle: impl Fn(TcpStream, usize) -> F + Send + Sync + 'static) -> String
where
    F: Future<Output = io::Result<()>> + Send + 'static,
{
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        for number in 0.. {
            tokio::spawn(handle(listener.accept().await.unwrap().0, number));
        }
    });
    url
}

#[tokio::test]
async fn dead_http2_connection_is_given_up() {
    let url = serve(async |mut socket, number| {
        const SETTINGS: [u8; 9] = [0, 0, 0, 4, 0, 0, 0, 0, 0];
        const STATUS_400_ON_STREAM_1: [u8; 10] = [0, 0, 1, 1, 5, 0, 0, 0, 1, 0x8c];
        socket.write_all(&SETTINGS).await?;
        if number > 0 {
            sleep(ms(200)).await;
            socket.write_all(&STATUS_400_ON_STREAM_1).await?;
        }
        tokio::io::copy(&mut socket, &mut tokio::io::sink()).await.map(drop)
    });
    let client = builder(&url.await).configure_http(|http| http.http2_prior_knowledge());
    let client = client.timeout(ms(2000)).retry(quick().max_retries(12)).build().unwrap();
    assert_eq!(client.get_me().await.unwrap_err().status().map(|it| it.as_u16()), Some(400));
}

/// The server has a thread of its own, and the client's is blocked as if its process were stopped.
#[test]
fn pause_of_our_own_process_loses_no_response_that_has_arrived() {
    let server = tokio::runtime::Runtime::new().unwrap();
    let url = server.block_on(serve(async |socket, _| {
        let mut connection = h2::server::handshake(socket).await.map_err(io::Error::other)?;
        let (_request, mut reply) = connection.accept().await.unwrap().unwrap();
        // It reads nothing meanwhile, so a ping would be outstanding when the pause begins.
        sleep(ms(4000)).await;
        let mut body = reply.send_response(Default::default(), false).unwrap();
        body.send_data(document().to_string().into(), true).unwrap();
        connection.accept().await;
        Ok(())
    }));

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let client =
        || builder(&url).configure_http(|http| http.http2_prior_knowledge()).at_most_once();
    let (request, [long, short]) = (request(), [(); 2].map(|()| client().build().unwrap()));
    let (first, second, ()) = runtime.block_on(async {
        tokio::join!(long.render(&request), short.render(&request).timeout(ms(6000)), async {
            sleep(ms(3000)).await;
            std::thread::sleep(ms(7000));
        })
    });
    assert_eq!([first.unwrap().attempts(), second.unwrap().attempts()], [1, 1]);
}

#[tokio::test]
async fn connection_is_not_used_after_servers_usually_drop_it() {
    let url = serve(async |mut socket, _| {
        // Past the limit, it is as if a firewall had forgotten the connection.
        while let Ok(Ok(1..)) = timeout(ms(4900), socket.read(&mut [0; 4096])).await {
            socket.write_all(b"HTTP/1.1 400 No\r\ncontent-length: 0\r\n\r\n").await?;
        }
        socket.read_u8().await.map(drop)
    });
    let client = builder(&url.await).at_most_once().build().unwrap();
    for pause in [ms(5000), ms(0)] {
        assert!(!client.render(&request()).await.unwrap_err().may_have_stored());
        sleep(pause).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn body_that_is_cut_off_by_an_early_413_stored_nothing() {
    let url = serve(async |mut socket, _| {
        socket.read_exact(&mut [0; 100]).await?;
        socket.write_all(b"HTTP/1.1 413 No\r\nconnection: close\r\ncontent-length: 0\r\n\r\n").await
    });
    let client = builder(&url.await).retry(quick().max_retries(0)).build().unwrap();
    // This is more than the sockets' buffers hold.
    let data = Data::new(&json!({ "text": "x".repeat(12 << 20) })).unwrap();
    let request = RenderRequest::new("billing", "invoice", data);
    for _ in 0..100 {
        let error = client.render(&request).await.unwrap_err();
        assert!(!error.may_have_stored(), "{error:?}");
    }
}

#[tokio::test]
async fn network_error_shows_its_root_cause() {
    let (url, _socket) = refusing();
    let error = builder(&url).build().unwrap().get_me().await.unwrap_err();
    assert_eq!(error.message(), "Network request failed");
    assert!(error.to_string().contains("Network request failed: Connection refused"), "{error}");
}

#[tokio::test(flavor = "multi_thread")]
async fn plain_http_needs_no_ca_bundle() {
    let (api, empty) = (Scripted::start([Reply::document()]).await, tempfile::tempdir().unwrap());
    let empty = empty.path().to_str().unwrap();
    let variables = [("SSL_CERT_FILE", "/dev/null"), ("SSL_CERT_DIR", empty)];
    if in_child("plain_http_needs_no_ca_bundle", &api.url, &variables) {
        Client::from_env().unwrap().render(&request()).await.unwrap();
        return;
    }
    assert_eq!(api.seen().len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn remote_download_takes_the_proxy_though_the_api_is_on_loopback() {
    const LINK: &str = "http://storage.invalid/a.pdf";
    let api =
        Scripted::start([Reply::json(200, &document_with("presignedPdfUrl", json!(LINK)))]).await;
    let proxy = Scripted::start([Reply::pdf()]).await;
    let variables = [("HTTP_PROXY", &*proxy.url), ("http_proxy", &*proxy.url), ("NO_PROXY", "")];
    if in_child("remote_download_takes_the_proxy", &api.url, &variables) {
        assert_eq!(Client::from_env().unwrap().render_pdf(&request()).await.unwrap().bytes, PDF);
        return;
    }
    assert_eq!(proxy.seen().into_iter().map(|seen| seen.path).collect::<Vec<_>>(), [LINK]);
}
