// Generated from openapi/poli-page.yaml by `cargo xtask codegen`. Do not edit.

//! Progenitor's operations. Each builds its route's URL and decodes its response.
#![allow(clippy::all, deprecated, unused_imports, unused_mut)]
use super::types;
use crate::binding::{
    Binding, ByteStream, ClientHooks, Error, OperationInfo, ResponseValue, encode_path,
};

pub(super) struct Client {
    pub(crate) baseurl: String,
    pub(crate) client: reqwest::Client,
    pub(crate) inner: Binding,
}

impl ClientHooks for Client {
    fn binding(&self) -> &Binding {
        &self.inner
    }
}

impl Client {
    pub(super) fn new(inner: Binding) -> Self {
        Self {
            baseurl: inner.base_url().to_owned(),
            client: inner.http().clone(),
            inner,
        }
    }

    pub(super) async fn send_get_document<'a>(
        &'a self,
        segment_1: &'a str,
    ) -> Result<ResponseValue<types::Document>, Error<()>> {
        let url = format!(
            "{}/v1/documents/{}", self.baseurl, encode_path(& segment_1.to_string()),
        );
        let mut header_map = reqwest::header::HeaderMap::with_capacity(1usize);

        #[allow(unused_mut)]
        let mut request = self
            .client
            .get(url)
            .header(
                reqwest::header::ACCEPT,
                reqwest::header::HeaderValue::from_static("application/json"),
            )
            .headers(header_map)
            .build()?;
        let info = OperationInfo {
            operation_id: "send_get_document",
        };
        self.pre(&mut request, &info).await?;
        let result = self.exec(request, &info).await;
        self.post(&result, &info).await?;
        let response = result?;
        match response.status().as_u16() {
            200..=299 => ResponseValue::from_response(response).await,
            _ => Err(Error::UnexpectedResponse(response)),
        }
    }

    pub(super) async fn send_delete_document<'a>(
        &'a self,
        segment_1: &'a str,
    ) -> Result<ResponseValue<ByteStream>, Error<()>> {
        let url = format!(
            "{}/v1/documents/{}", self.baseurl, encode_path(& segment_1.to_string()),
        );
        let mut header_map = reqwest::header::HeaderMap::with_capacity(1usize);

        #[allow(unused_mut)]
        let mut request = self.client.delete(url).headers(header_map).build()?;
        let info = OperationInfo {
            operation_id: "send_delete_document",
        };
        self.pre(&mut request, &info).await?;
        let result = self.exec(request, &info).await;
        self.post(&result, &info).await?;
        let response = result?;
        match response.status().as_u16() {
            200..=299 => Ok(ResponseValue::stream(response)),
            _ => Err(Error::UnexpectedResponse(response)),
        }
    }

    pub(super) async fn send_preview_document<'a>(
        &'a self,
        segment_1: &'a str,
    ) -> Result<ResponseValue<ByteStream>, Error<()>> {
        let url = format!(
            "{}/v1/documents/{}/preview", self.baseurl, encode_path(& segment_1
            .to_string()),
        );
        let mut header_map = reqwest::header::HeaderMap::with_capacity(1usize);

        #[allow(unused_mut)]
        let mut request = self.client.get(url).headers(header_map).build()?;
        let info = OperationInfo {
            operation_id: "send_preview_document",
        };
        self.pre(&mut request, &info).await?;
        let result = self.exec(request, &info).await;
        self.post(&result, &info).await?;
        let response = result?;
        match response.status().as_u16() {
            200..=299 => Ok(ResponseValue::stream(response)),
            _ => Err(Error::UnexpectedResponse(response)),
        }
    }

    pub(super) async fn send_get_document_proof<'a>(
        &'a self,
        segment_1: &'a str,
    ) -> Result<ResponseValue<types::DocumentProof>, Error<()>> {
        let url = format!(
            "{}/v1/documents/{}/proof", self.baseurl, encode_path(& segment_1
            .to_string()),
        );
        let mut header_map = reqwest::header::HeaderMap::with_capacity(1usize);

        #[allow(unused_mut)]
        let mut request = self
            .client
            .get(url)
            .header(
                reqwest::header::ACCEPT,
                reqwest::header::HeaderValue::from_static("application/json"),
            )
            .headers(header_map)
            .build()?;
        let info = OperationInfo {
            operation_id: "send_get_document_proof",
        };
        self.pre(&mut request, &info).await?;
        let result = self.exec(request, &info).await;
        self.post(&result, &info).await?;
        let response = result?;
        match response.status().as_u16() {
            200..=299 => ResponseValue::from_response(response).await,
            _ => Err(Error::UnexpectedResponse(response)),
        }
    }

    pub(super) async fn send_create_thumbnails<'a>(
        &'a self,
        segment_1: &'a str,
    ) -> Result<ResponseValue<types::Thumbnails>, Error<()>> {
        let url = format!(
            "{}/v1/documents/{}/thumbnails", self.baseurl, encode_path(& segment_1
            .to_string()),
        );
        let mut header_map = reqwest::header::HeaderMap::with_capacity(1usize);

        #[allow(unused_mut)]
        let mut request = self
            .client
            .post(url)
            .header(
                reqwest::header::ACCEPT,
                reqwest::header::HeaderValue::from_static("application/json"),
            )
            .headers(header_map)
            .build()?;
        let info = OperationInfo {
            operation_id: "send_create_thumbnails",
        };
        self.pre(&mut request, &info).await?;
        let result = self.exec(request, &info).await;
        self.post(&result, &info).await?;
        let response = result?;
        match response.status().as_u16() {
            200..=299 => ResponseValue::from_response(response).await,
            _ => Err(Error::UnexpectedResponse(response)),
        }
    }

    pub(super) async fn send_verify_integrity<'a>(
        &'a self,
    ) -> Result<ResponseValue<types::IntegrityMatches>, Error<()>> {
        let url = format!("{}/v1/integrity/verify", self.baseurl,);
        let mut header_map = reqwest::header::HeaderMap::with_capacity(1usize);

        #[allow(unused_mut)]
        let mut request = self
            .client
            .post(url)
            .header(
                reqwest::header::ACCEPT,
                reqwest::header::HeaderValue::from_static("application/json"),
            )
            .headers(header_map)
            .build()?;
        let info = OperationInfo {
            operation_id: "send_verify_integrity",
        };
        self.pre(&mut request, &info).await?;
        let result = self.exec(request, &info).await;
        self.post(&result, &info).await?;
        let response = result?;
        match response.status().as_u16() {
            200..=299 => ResponseValue::from_response(response).await,
            _ => Err(Error::UnexpectedResponse(response)),
        }
    }

    pub(super) async fn send_get_me<'a>(
        &'a self,
    ) -> Result<ResponseValue<types::Me>, Error<()>> {
        let url = format!("{}/v1/me", self.baseurl,);
        let mut header_map = reqwest::header::HeaderMap::with_capacity(1usize);

        #[allow(unused_mut)]
        let mut request = self
            .client
            .get(url)
            .header(
                reqwest::header::ACCEPT,
                reqwest::header::HeaderValue::from_static("application/json"),
            )
            .headers(header_map)
            .build()?;
        let info = OperationInfo {
            operation_id: "send_get_me",
        };
        self.pre(&mut request, &info).await?;
        let result = self.exec(request, &info).await;
        self.post(&result, &info).await?;
        let response = result?;
        match response.status().as_u16() {
            200..=299 => ResponseValue::from_response(response).await,
            _ => Err(Error::UnexpectedResponse(response)),
        }
    }

    pub(super) async fn send_publish_project<'a>(
        &'a self,
        segment_1: &'a str,
    ) -> Result<ResponseValue<types::Publication>, Error<()>> {
        let url = format!(
            "{}/v1/projects/{}/publish", self.baseurl, encode_path(& segment_1
            .to_string()),
        );
        let mut header_map = reqwest::header::HeaderMap::with_capacity(1usize);

        #[allow(unused_mut)]
        let mut request = self
            .client
            .post(url)
            .header(
                reqwest::header::ACCEPT,
                reqwest::header::HeaderValue::from_static("application/json"),
            )
            .headers(header_map)
            .build()?;
        let info = OperationInfo {
            operation_id: "send_publish_project",
        };
        self.pre(&mut request, &info).await?;
        let result = self.exec(request, &info).await;
        self.post(&result, &info).await?;
        let response = result?;
        match response.status().as_u16() {
            200..=299 => ResponseValue::from_response(response).await,
            _ => Err(Error::UnexpectedResponse(response)),
        }
    }

    pub(super) async fn send_render<'a>(
        &'a self,
    ) -> Result<ResponseValue<types::Document>, Error<()>> {
        let url = format!("{}/v1/render", self.baseurl,);
        let mut header_map = reqwest::header::HeaderMap::with_capacity(1usize);

        #[allow(unused_mut)]
        let mut request = self
            .client
            .post(url)
            .header(
                reqwest::header::ACCEPT,
                reqwest::header::HeaderValue::from_static("application/json"),
            )
            .headers(header_map)
            .build()?;
        let info = OperationInfo {
            operation_id: "send_render",
        };
        self.pre(&mut request, &info).await?;
        let result = self.exec(request, &info).await;
        self.post(&result, &info).await?;
        let response = result?;
        match response.status().as_u16() {
            200..=299 => ResponseValue::from_response(response).await,
            _ => Err(Error::UnexpectedResponse(response)),
        }
    }
}
