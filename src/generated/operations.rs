// Generated from openapi/poli-page.yaml by `cargo xtask codegen`. Do not edit.

//! Progenitor's operations. Each builds a request and decodes its answer.
#![allow(clippy::all, unused_mut)]
#[allow(unused_imports)]
use progenitor_client::{ClientInfo, OperationInfo, QueryParam};
use super::types;

#[allow(unused_imports)]
use crate::binding::{
    Binding, ByteStream, ClientHooks, Error, JsonBody, ResponseValue, encode_path,
};

pub(super) struct Client {
    pub(crate) baseurl: String,
    pub(crate) client: reqwest::Client,
    pub(crate) inner: Binding,
}

impl ClientInfo<Binding> for Client {
    fn api_version() -> &'static str {
        "unused"
    }
    fn baseurl(&self) -> &str {
        self.baseurl.as_str()
    }
    fn client(&self) -> &reqwest::Client {
        &self.client
    }
    fn inner(&self) -> &Binding {
        &self.inner
    }
}

const _: () = {
    #[allow(dead_code)]
    fn assert_client_hooks()
    where
        Client: ClientHooks<Binding>,
    {}
};

impl Client {
    pub(super) fn new(inner: Binding) -> Self {
        Self {
            baseurl: inner.base_url().to_owned(),
            client: inner.http().clone(),
            inner,
        }
    }

    pub(super) async fn get_document<'a>(
        &'a self,
        id: &'a str,
    ) -> Result<ResponseValue<types::Document>, Error<()>> {
        let url = format!(
            "{}/v1/documents/{}", self.baseurl, encode_path(& id.to_string()),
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
            operation_id: "get_document",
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

    pub(super) async fn delete_document<'a>(
        &'a self,
        id: &'a str,
    ) -> Result<ResponseValue<()>, Error<()>> {
        let url = format!(
            "{}/v1/documents/{}", self.baseurl, encode_path(& id.to_string()),
        );
        let mut header_map = reqwest::header::HeaderMap::with_capacity(1usize);

        #[allow(unused_mut)]
        let mut request = self.client.delete(url).headers(header_map).build()?;
        let info = OperationInfo {
            operation_id: "delete_document",
        };
        self.pre(&mut request, &info).await?;
        let result = self.exec(request, &info).await;
        self.post(&result, &info).await?;
        let response = result?;
        match response.status().as_u16() {
            200..=299 => Ok(ResponseValue::empty(response)),
            _ => Err(Error::UnexpectedResponse(response)),
        }
    }

    pub(super) async fn preview_document<'a>(
        &'a self,
        id: &'a str,
    ) -> Result<ResponseValue<ByteStream>, Error<()>> {
        let url = format!(
            "{}/v1/documents/{}/preview", self.baseurl, encode_path(& id.to_string()),
        );
        let mut header_map = reqwest::header::HeaderMap::with_capacity(1usize);

        #[allow(unused_mut)]
        let mut request = self.client.get(url).headers(header_map).build()?;
        let info = OperationInfo {
            operation_id: "preview_document",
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

    pub(super) async fn get_document_proof<'a>(
        &'a self,
        id: &'a str,
    ) -> Result<ResponseValue<types::DocumentProof>, Error<()>> {
        let url = format!(
            "{}/v1/documents/{}/proof", self.baseurl, encode_path(& id.to_string()),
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
            operation_id: "get_document_proof",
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

    pub(super) async fn create_thumbnails<'a>(
        &'a self,
        id: &'a str,
        body: &'a types::ThumbnailsRequest,
    ) -> Result<ResponseValue<types::Thumbnails>, Error<()>> {
        let url = format!(
            "{}/v1/documents/{}/thumbnails", self.baseurl, encode_path(& id.to_string()),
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
            .json_body(&body)?
            .headers(header_map)
            .build()?;
        let info = OperationInfo {
            operation_id: "create_thumbnails",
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

    pub(super) async fn verify_integrity<'a>(
        &'a self,
        body: &'a types::IntegrityRequest,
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
            .json_body(&body)?
            .headers(header_map)
            .build()?;
        let info = OperationInfo {
            operation_id: "verify_integrity",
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

    pub(super) async fn get_me<'a>(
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
            operation_id: "get_me",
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

    pub(super) async fn publish_project<'a>(
        &'a self,
        project: &'a str,
        body: &'a types::PublishRequest,
    ) -> Result<ResponseValue<types::Publication>, Error<()>> {
        let url = format!(
            "{}/v1/projects/{}/publish", self.baseurl, encode_path(& project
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
            .json_body(&body)?
            .headers(header_map)
            .build()?;
        let info = OperationInfo {
            operation_id: "publish_project",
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

    pub(super) async fn render<'a>(
        &'a self,
        body: &'a types::RenderRequest,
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
            .json_body(&body)?
            .headers(header_map)
            .build()?;
        let info = OperationInfo {
            operation_id: "render",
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
