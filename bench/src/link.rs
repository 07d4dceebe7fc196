//! The simulated network between a client and the server: TLS and added latency.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use anyhow::Result;
use axum::serve::Listener;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;
use tokio_rustls::rustls::{ServerConfig, crypto};
use tokio_rustls::server::TlsStream;

/// A backlog large enough for every client of a benchmark to connect at once.
const BACKLOG: u32 = 4096;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Protocol {
    #[default]
    Plain,
    TlsHttp1,
    TlsHttp2,
}

impl Protocol {
    pub const ALL: [(&str, Self); 3] = [
        ("plain", Self::Plain),
        ("TLS, HTTP/1.1", Self::TlsHttp1),
        ("TLS, HTTP/2", Self::TlsHttp2),
    ];
}

pub fn listen() -> io::Result<TcpListener> {
    let socket = TcpSocket::new_v4()?;
    socket.bind(([127, 0, 0, 1], 0).into())?;
    socket.listen(BACKLOG)
}

/// A listener that yields connections after their TLS handshake. Handshakes run concurrently.
pub struct Tls(mpsc::UnboundedReceiver<(TlsStream<TcpStream>, SocketAddr)>);

impl Tls {
    /// Starts listening with a new certificate, which it writes to `certificate` for clients to trust.
    pub fn start(listener: TcpListener, protocol: Protocol, certificate: &Path) -> Result<Self> {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()])?;
        fs::write(certificate, made.cert.pem())?;
        let key = PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
        let mut config =
            ServerConfig::builder_with_provider(crypto::aws_lc_rs::default_provider().into())
                .with_safe_default_protocol_versions()?
                .with_no_client_auth()
                .with_single_cert(vec![made.cert.der().clone()], key.into())?;
        if protocol == Protocol::TlsHttp2 {
            config.alpn_protocols.push(b"h2".into());
        }
        config.alpn_protocols.push(b"http/1.1".into());

        let (acceptor, (sender, receiver)) =
            (TlsAcceptor::from(Arc::new(config)), mpsc::unbounded_channel());
        tokio::spawn(async move {
            while let Ok((socket, address)) = listener.accept().await {
                _ = socket.set_nodelay(true);
                let (handshake, sender) = (acceptor.accept(socket), sender.clone());
                tokio::spawn(async move {
                    handshake.await.map(|stream| _ = sender.send((stream, address)))
                });
            }
        });
        Ok(Self(receiver))
    }
}

impl Listener for Tls {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        self.0.recv().await.expect("the listener stays open")
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

/// Starts a proxy that adds `round_trip`, half each way. It has no bandwidth limit or slow start.
pub fn delay(server: SocketAddr, round_trip: Duration) -> io::Result<SocketAddr> {
    let listener = listen()?;
    let address = listener.local_addr()?;
    tokio::spawn(async move {
        while let Ok((near, _)) = listener.accept().await {
            let Ok(far) = TcpStream::connect(server).await else { continue };
            _ = (near.set_nodelay(true), far.set_nodelay(true));
            let ((from_near, to_near), (from_far, to_far)) = (near.into_split(), far.into_split());
            tokio::spawn(forward(from_near, to_far, round_trip / 2));
            tokio::spawn(forward(from_far, to_near, round_trip / 2));
        }
    });
    Ok(address)
}

async fn forward(mut from: OwnedReadHalf, mut to: OwnedWriteHalf, delay: Duration) {
    let (sender, mut receiver) = mpsc::unbounded_channel::<(Instant, Vec<u8>)>();
    tokio::spawn(async move {
        while let Some((due, bytes)) = receiver.recv().await {
            if due > Instant::now() {
                sleep_until(due).await;
            }
            to.write_all(&bytes).await?;
        }
        io::Result::Ok(())
    });
    let mut buffer = vec![0; 256 << 10];
    while let Ok(length @ 1..) = from.read(&mut buffer).await {
        _ = sender.send((Instant::now() + delay, buffer[..length].to_vec()));
    }
}
