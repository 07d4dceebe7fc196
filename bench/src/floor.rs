//! The same work in bare reqwest, with no retries, idempotency key or timeout.

use std::fs::File;
use std::io::Write;

use anyhow::{Result, ensure};
use aws_lc_rs::digest::{Context, SHA256};
use polipage::reqwest::{Client, RequestBuilder};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::clients::{Invoice, KEY, Work, decoded_size, size_on_disk};

pub struct Floor {
    pub http: Client,
    pub url: String,
    /// Whether it reads all of a render's answer, and not only the fields that it needs.
    pub is_typed: bool,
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
    pub async fn call(&self, work: &Work, invoice: &Invoice) -> Result<usize> {
        Ok(match work {
            Work::Render if self.is_typed => {
                self.render::<polipage::types::Document>(invoice).await?.page_count as usize
            }
            Work::Render | Work::KeyedRender(_) => {
                self.render::<Document>(invoice).await?.page_count
            }
            Work::Thumbnails => {
                let request = self.post("/v1/documents/doc_5k2m/thumbnails").body("{}");
                let answer: Thumbnails = request.send().await?.json().await?;
                decoded_size(answer.thumbnails.iter().map(|image| &image.data))?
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
        self.http.post(format!("{}{path}", self.url)).bearer_auth(KEY)
    }

    async fn render<T: DeserializeOwned>(&self, data: &Invoice) -> Result<T> {
        let request = self.post("/v1/render").json(&Request {
            project: "billing",
            template: "invoice",
            data,
        });
        Ok(request.send().await?.error_for_status()?.json().await?)
    }

    /// It verifies a hash where the answer has one, as polipage does.
    async fn download(&self, invoice: &Invoice, sink: &mut dyn Write) -> Result<()> {
        let Document { presigned_pdf_url, sha256, .. } = self.render(invoice).await?;
        let mut response = self.http.get(presigned_pdf_url).send().await?;
        let mut hash = sha256.is_some().then(|| Context::new(&SHA256));
        while let Some(chunk) = response.chunk().await? {
            hash.iter_mut().for_each(|hash| hash.update(&chunk));
            sink.write_all(&chunk)?;
        }
        ensure!(hash.map(|hash| hex::encode(hash.finish())) == sha256, "the hash differs");
        Ok(())
    }
}
