//! An HTTP/1.1 server on a raw socket, for the faults that wiremock can't make.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{future, io};

use polipage::{Client, ClientBuilder};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Ending {
    Complete,
    /// Closes before any response.
    Drop,
    /// Never responds.
    Hang,
    /// Sends half the body, and closes.
    Cut,
    /// Sends half the body, then nothing.
    Stall,
    /// Sends the body with no length, and closes.
    Unframed,
    /// Sends the body with no length, then spaces without end.
    Endless,
    /// Sends the body a byte at a time, with this gap.
    Drip(Duration),
}

#[derive(Clone, Debug)]
pub(crate) struct Reply {
    pub(super) status: u16,
    pub(super) headers: BTreeMap<String, String>,
    pub(super) body: Vec<u8>,
    pub(super) ending: Ending,
}

impl Reply {
    pub(crate) fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: BTreeMap::new(), body: body.into(), ending: Ending::Complete }
    }

    pub(crate) fn json(status: u16, body: &Value) -> Self {
        Self::new(status, body.to_string())
    }

    pub(crate) fn document() -> Self {
        Self::json(200, &super::document())
    }

    pub(crate) fn pdf() -> Self {
        Self::new(200, super::PDF)
    }

    pub(crate) fn error(status: u16, code: &str) -> Self {
        Self::json(status, &json!({ "error": code }))
    }

    pub(crate) fn none(ending: Ending) -> Self {
        Self::new(200, "").ending(ending)
    }

    pub(crate) fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.insert(name.to_lowercase(), value.to_owned());
        self
    }

    pub(crate) fn ending(self, ending: Ending) -> Self {
        Self { ending, ..self }
    }

    /// Returns whether the connection stays open.
    async fn send(mut self, socket: &mut (impl AsyncWrite + Unpin), url: &str) -> io::Result<bool> {
        if let Ok(text) = str::from_utf8(&self.body) {
            self.body = text.replace("{{mock}}", url).into();
        }
        match self.ending {
            Ending::Drop => return Ok(false),
            Ending::Hang => future::pending().await,
            Ending::Unframed | Ending::Endless => {}
            _ => {
                _ = self
                    .headers
                    .entry("content-length".into())
                    .or_insert(self.body.len().to_string())
            }
        }
        let fields: String = self
            .headers
            .iter()
            .map(|(name, value)| format!("{name}: {}\r\n", value.replace("{{mock}}", url)))
            .collect();
        socket
            .write_all(format!("HTTP/1.1 {} Scripted\r\n{fields}\r\n", self.status).as_bytes())
            .await?;
        match self.ending {
            Ending::Cut | Ending::Stall => {
                socket.write_all(&self.body[..self.body.len() / 2]).await?
            }
            Ending::Drip(gap) => {
                for byte in self.body {
                    tokio::time::sleep(gap).await;
                    socket.write_u8(byte).await?;
                }
            }
            _ => socket.write_all(&self.body).await?,
        }
        socket.flush().await?;
        match self.ending {
            Ending::Stall => future::pending().await,
            Ending::Endless => loop {
                socket.write_all(&[b' '; 4096]).await?;
            },
            ending => Ok(ending == Ending::Complete),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Seen {
    pub(crate) method: String,
    pub(crate) path: String,
    pub(crate) headers: BTreeMap<String, String>,
    pub(crate) body: String,
    pub(crate) at: Instant,
}

/// Plays its replies in order, and records the requests.
#[derive(Clone)]
pub(crate) struct Scripted {
    pub(crate) url: String,
    replies: Arc<Mutex<VecDeque<Reply>>>,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl Scripted {
    pub(crate) async fn start(replies: impl IntoIterator<Item = Reply>) -> Self {
        Self::with_tls(replies, None).await
    }

    pub(crate) async fn with_tls(
        replies: impl IntoIterator<Item = Reply>,
        tls: Option<TlsAcceptor>,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!(
            "{}://{}",
            if tls.is_some() { "https" } else { "http" },
            listener.local_addr().unwrap()
        );
        let this = Self {
            url,
            replies: Arc::new(Mutex::new(replies.into_iter().collect())),
            seen: Arc::default(),
        };
        let server = this.clone();
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                socket.set_nodelay(true).unwrap();
                let (server, tls) = (server.clone(), tls.clone());
                tokio::spawn(async move {
                    match tls {
                        Some(tls) => server.serve(tls.accept(socket).await?).await,
                        None => server.serve(socket).await,
                    }
                });
            }
        });
        this
    }

    pub(crate) fn builder(&self) -> ClientBuilder {
        super::builder(&self.url)
    }

    pub(crate) fn client(&self) -> Client {
        self.builder().build().unwrap()
    }

    pub(crate) fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }

    async fn serve(self, socket: impl AsyncRead + AsyncWrite + Unpin) -> io::Result<()> {
        let mut socket = BufReader::new(socket);
        loop {
            let mut head = String::new();
            while !head.ends_with("\r\n\r\n") {
                if socket.read_line(&mut head).await? == 0 {
                    return Ok(());
                }
            }
            let fields = head.lines().skip(1).filter_map(|line| line.split_once(": "));
            let headers: BTreeMap<_, _> =
                fields.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
            let mut body =
                vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
            socket.read_exact(&mut body).await?;

            let [method, path] = [0, 1].map(|word| head.split(' ').nth(word).unwrap().to_owned());
            let body = String::from_utf8(body).unwrap();
            self.seen.lock().unwrap().push(Seen {
                method,
                path,
                headers,
                body,
                at: Instant::now(),
            });
            let reply = self
                .replies
                .lock()
                .unwrap()
                .pop_front()
                .unwrap_or_else(|| Reply::error(418, "UNSCRIPTED"));
            if !reply.send(&mut socket, &self.url).await? {
                return Ok(());
            }
        }
    }
}
