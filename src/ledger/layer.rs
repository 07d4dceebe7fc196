//! The ledger as middleware: [`Claims`] above the retry policy, and [`Fence`] below it.

use std::pin::pin;
use std::ptr;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use http::header::CONTENT_TYPE;
use http::{Extensions, Method};
use reqwest::{Request, Response};
use reqwest_middleware::{Middleware, Next};
use tokio::time::{sleep, timeout};

use super::claim::{Claim, Guard};
use super::keeper::Keeper;
use super::rules::Verdict;
use super::{failed, fingerprint};
use crate::binding::{check_segment, encode_path};
use crate::error::{Error, ErrorKind};
use crate::generated::methods::{GET_DOCUMENT, RENDER};
use crate::runtime::{Buffered, CallState, Current, unwrap, wrap};
use crate::wire::Receipt;

/// PostgreSQL cannot index much more.
const MAX_KEY_BYTES: usize = 1024;
/// How long a cancelled call waits for its key to be freed, so that its caller finds it so.
const GRACE: Duration = Duration::from_millis(250);

/// Takes a keyed render through the state table.
pub(crate) struct Claims {
    pub(crate) keeper: Arc<Keeper>,
    pub(crate) base_url: String,
}

/// From [`Claims`] to [`Fence`], and back.
#[derive(Clone)]
struct Holding {
    claim: Arc<Claim>,
    is_lost: bool,
}

#[async_trait]
impl Middleware for Claims {
    async fn handle(
        &self,
        request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        let Current { call, operation, .. } = Current::of(extensions).map_err(wrap)?.clone();
        match &call.options.idempotency_key {
            Some(key) if ptr::eq(operation, &RENDER) => {
                self.render(key, &call, request, extensions, next).await.map_err(wrap)
            }
            _ => next.run(request, extensions).await,
        }
    }
}

impl Claims {
    async fn render(
        &self,
        key: &str,
        call: &Arc<CallState>,
        request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> Result<Response, Error> {
        if key.len() > MAX_KEY_BYTES {
            return Err(Error::invalid(format!(
                "with a ledger, an idempotency key may have at most {MAX_KEY_BYTES} bytes"
            )));
        }
        let (body, copy) = (request.body().and_then(reqwest::Body::as_bytes), || {
            request.try_clone().ok_or_else(|| failed("the request has a streamed body"))
        });
        let input_hash = fingerprint::of_body(body.unwrap_or_default());
        let mut guard =
            Guard::new(Arc::clone(&self.keeper), Arc::clone(call), key.to_owned(), input_hash);
        // What earlier calls with this key may have stored counts for this one.
        let inherit = |count: u32| {
            call.count(|tally| tally.may_have_stored = tally.may_have_stored.max(count))
        };

        let mut pause = Duration::from_millis(5);
        loop {
            match call
                .waiting(async { guard.claim.take(call.options.retry.is_at_most_once).await })
                .await??
            {
                Verdict::Render { doubts } => {
                    inherit(doubts);
                    extensions.insert(Holding { claim: Arc::clone(&guard.claim), is_lost: false });
                    let result = next.clone().run(copy()?, extensions).await.map_err(unwrap);
                    if !extensions.remove::<Holding>().is_some_and(|holding| holding.is_lost) {
                        settle(&mut guard, call, &result).await;
                        return result;
                    }
                }
                Verdict::Replay { document_id, doubts } => {
                    inherit(doubts.saturating_add(1));
                    call.count(|tally| tally.is_replayed = true);
                    return self
                        .replay(&document_id, request, extensions, next)
                        .await
                        .map_err(|error| error.about_document(&document_id));
                }
                Verdict::Wait => {
                    call.waiting(sleep(pause)).await?;
                    pause = (pause * 2).min(Duration::from_millis(500));
                }
                Verdict::Conflict => {
                    let message = format!("the key {key:?} was already used with other input");
                    return Err(Error::new(ErrorKind::Conflict, message)
                        .hint("send the same input, or use a new key"));
                }
                Verdict::InDoubt { doubts } => {
                    inherit(doubts);
                    let message =
                        format!("an earlier call with the key {key:?} never learnt its outcome");
                    return Err(Error::new(ErrorKind::InDoubt, message));
                }
            }
        }
    }

    /// Turns the render into a `get_document`, whose answer has the same type.
    async fn replay(
        &self,
        id: &str,
        mut request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> Result<Response, Error> {
        check_segment("documentId", &id)?;
        let url = format!(
            "{}{}",
            self.base_url,
            GET_DOCUMENT.path.replace("{id}", &encode_path(id).to_string())
        );
        *request.url_mut() = url
            .parse()
            .map_err(|error| failed("the recorded document's id makes no URL").caused_by(error))?;
        *request.method_mut() = Method::GET;
        *request.body_mut() = None;
        request.headers_mut().remove(CONTENT_TYPE);
        Current::of(extensions)?.operation = &GET_DOCUMENT;
        next.run(request, extensions).await.map_err(unwrap)
    }
}

/// Whatever becomes of this, the caller gets the result.
async fn settle(guard: &mut Guard, call: &CallState, result: &Result<Response, Error>) {
    let receipt = result
        .as_ref()
        .ok()
        .and_then(|response| Receipt::of(&response.extensions().get::<Buffered>()?.body));
    let mut settled = pin!(guard.settle(receipt));
    let outcome = match call.finishing(&mut settled).await {
        Ok(outcome) => outcome.ok(),
        Err(_) => timeout(GRACE, settled).await.ok().and_then(Result::ok),
    };
    if let Some(duplicates) = outcome.flatten() {
        call.count(|tally| tally.may_have_stored = duplicates.saturating_add(1));
    }
}

/// Writes down that an attempt may store a document before it leaves, if the claim is still ours.
///
/// It comes after any wait for a retry or the rate limit, so a process killed in one leaves its key free.
pub(crate) struct Fence;

#[async_trait]
impl Middleware for Fence {
    async fn handle(
        &self,
        request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        let call = Arc::clone(&Current::of(extensions).map_err(wrap)?.call);
        let Some(holding) = extensions.get_mut::<Holding>() else {
            return next.run(request, extensions).await;
        };
        let (claim, doubts) = (Arc::clone(&holding.claim), call.tally().may_have_stored);
        if !call.waiting(claim.mark(doubts.saturating_add(1))).await.map_err(wrap)?.map_err(wrap)? {
            holding.is_lost = true;
            return Err(wrap(failed("the claim ran out, and another call took the key")));
        }
        let result = next.run(request, extensions).await;
        if call.tally().may_have_stored == doubts {
            // Not awaited, and no harm if it fails: the row then errs on the side of doubt.
            drop(claim.mark(doubts));
        }
        result
    }
}
