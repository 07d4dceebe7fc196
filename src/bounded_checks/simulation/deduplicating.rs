//! The render as it would be with `x-effect: deduplicates`.

use std::sync::LazyLock;

use http::Method;

use crate::binding::{Binding, ClientHooks, OperationInfo, ResponseValue};
use crate::client::{Call, Client};
use crate::generated::markers::Render;
use crate::generated::methods::covered_by_the_ledger;
use crate::runtime::{Operation, Stores};
use crate::types::{Document, RenderRequest};

/// The header by which such a render asks the simulated server to deduplicate.
pub(super) const DEDUPLICATE: &str = "x-deduplicate";

static RENDER: LazyLock<Operation> =
    LazyLock::new(|| Operation { stores: Stores::OnceForEachKey, ..*covered_by_the_ledger()[0] });

struct Hooks(Binding);

impl ClientHooks for Hooks {
    fn binding(&self) -> &Binding {
        &self.0
    }
}

pub(super) fn render<'a>(
    client: &'a Client,
    request: &'a RenderRequest,
) -> Call<'a, Document, Render> {
    let call = Call::new(client, RENDER.id, move |scope| async move {
        let hooks = Hooks(Binding::new(scope, &RENDER, &[])?.json("application/json", request)?);
        let url = format!("{}{}", client.base_url(), RENDER.path).parse().unwrap();
        let info = OperationInfo { operation_id: RENDER.id };
        let response = hooks.exec(reqwest::Request::new(Method::POST, url), &info).await?;
        Ok(ResponseValue::from_response(response).await?.0)
    });
    call.header(DEDUPLICATE, "yes")
}
