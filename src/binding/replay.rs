//! Fetches a stored result through its operation's `replay` link.

use chrono::{DateTime, Utc};
use http::Method;
use serde::Deserialize;

use super::{Binding, decode};
use crate::client::Scope;
use crate::error::Error;
use crate::runtime::Replay;
use crate::runtime::policy::Receipt;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Dated {
    created_at: DateTime<Utc>,
}

/// Fetches the receipt of the result with this id, and its creation time in Unix ms if there is one.
pub(crate) async fn fetch_receipt(
    scope: Scope,
    link: &Replay,
    id: &str,
) -> Result<(Receipt, Option<i64>), Error> {
    let binding = Binding::empty(scope, link.operation).accept("application/json");
    let url = format!("{}{}", binding.base_url(), link.path(id)?).parse();
    let url = url.map_err(|_| Error::invalid("the id does not form a valid URL"))?;
    let response = decode::take(binding.send(reqwest::Request::new(Method::GET, url)).await?);
    let dated = serde_json::from_slice::<Dated>(&response.body).ok();
    let stored_at = dated.map(|it| it.created_at.timestamp_millis());
    let receipt = link.receipt(&response.body).ok_or_else(|| response.invalid("body has no id"))?;
    Ok((receipt, stored_at))
}
