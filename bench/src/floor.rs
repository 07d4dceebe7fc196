//! The baseline: the same work done with reqwest alone, with no retries.
//!
//! The bare client sends and reads only what it must. The full one also sends the headers that the
//! vendor's contract requires, sets a timeout, and parses the entire response with its timestamps.

use std::fs::File;
use std::io::Write;
use std::time::Duration;

use anyhow::{Result, ensure};
use polipage::reqwest::{Client, RequestBuilder};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::job::{Invoice, KEY, Work, decoded_size, size_on_disk};

pub struct Floor {
    http: Client,
    url: String,
    is_full: bool,
}

#[derive(Serialize)]
struct Request<'a> {
    project: &'a str,
    template: &'a str,
    data: &'a Invoice,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document {
    page_count: usize,
    presigned_pdf_url: String,
    sha256: Option<String>,
}

#[derive(Deserialize)]
struct Thumbnails {
    thumbnails: Vec<Thumbnail>,
}

#[derive(Deserialize)]
struct Thumbnail {
    data: String,
}

impl Floor {
    pub fn bare(url: &str) -> Self {
        Self { http: Client::new(), url: url.to_owned(), is_full: false }
    }

    pub fn full(url: &str) -> Result<Self> {
        let http = Client::builder().user_agent("floor/0.1.0").timeout(Duration::from_mins(1));
        Ok(Self { http: http.build()?, url: url.to_owned(), is_full: true })
    }

    pub async fn call(&self, work: &Work, invoice: &Invoice) -> Result<usize> {
        Ok(match work {
            Work::Render if self.is_full => {
                self.render::<polipage::types::Document>(invoice).await?.page_count as usize
            }
            Work::Render | Work::KeyedRender(_) => {
                self.render::<Document>(invoice).await?.page_count
            }
            Work::Thumbnails => {
                let request = self.post("/v1/documents/doc_5k2m/thumbnails").body("{}");
                let response: Thumbnails = request.send().await?.json().await?;
                decoded_size(response.thumbnails.iter().map(|image| &image.data))?
            }
            Work::ToMemory(size) => {
                let mut pdf = Vec::with_capacity(*size);
                self.download(invoice, &mut pdf).await.map(|()| pdf.len())?
            }
            Work::ToFile(_, path) => self
                .download(invoice, &mut File::create(path)?)
                .await
                .map(|()| size_on_disk(path))??,
        })
    }

    fn post(&self, path: &str) -> RequestBuilder {
        let request = self.http.post(format!("{}{path}", self.url)).bearer_auth(KEY);
        if !self.is_full {
            return request;
        }
        let key = Uuid::new_v4().to_string();
        request.header("accept", "application/json").header("idempotency-key", key)
    }

    async fn render<T: DeserializeOwned>(&self, data: &Invoice) -> Result<T> {
        let request = self.post("/v1/render").json(&Request {
            project: "billing",
            template: "invoice",
            data,
        });
        Ok(request.send().await?.error_for_status()?.json().await?)
    }

    /// Renders and downloads a PDF. Like polipage, it verifies the hash if the response has one.
    async fn download(&self, invoice: &Invoice, sink: &mut dyn Write) -> Result<()> {
        let Document { presigned_pdf_url, sha256, .. } = self.render(invoice).await?;
        let mut response = self.http.get(presigned_pdf_url).send().await?;
        let mut hash = sha256.is_some().then(Sha256::new);
        while let Some(chunk) = response.chunk().await? {
            hash.iter_mut().for_each(|hash| hash.update(&chunk));
            sink.write_all(&chunk)?;
        }
        ensure!(hash.map(|hash| hex::encode(hash.finalize())) == sha256, "the hash differs");
        Ok(())
    }
}
