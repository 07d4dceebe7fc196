//! Fetching a result by its operation's `replay` link.

use http::Method;

use super::{Binding, answer};
use crate::client::Scope;
use crate::error::Error;
use crate::runtime::policy::Receipt;
use crate::runtime::{Replay, invalid_response};

/// What the API says of the result with this id.
pub(crate) async fn fetch_receipt(scope: Scope, link: &Replay, id: &str) -> Result<Receipt, Error> {
    let binding = Binding::empty(scope, link.operation).accept("application/json");
    let url = format!("{}{}", binding.base_url(), link.path(id)?).parse();
    let url = url.map_err(|_| Error::invalid("the id does not make a valid URL"))?;
    let answer = answer::take(binding.send(reqwest::Request::new(Method::GET, url)).await?);
    link.receipt(&answer.body).ok_or_else(|| {
        invalid_response(answer.status, &answer.headers, "body has no id").after(answer.progress)
    })
}
