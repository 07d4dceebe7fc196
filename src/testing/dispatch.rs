//! The request pipeline: API key, rate limit, injected faults, validation, then a stub or a handler.

use bytes::Bytes;
use http::request::Parts;
use http::{HeaderName, Method, StatusCode, Uri};
use url::form_urlencoded;

use super::fault::{DOWNLOAD, Fault, Kind};
use super::handlers::{self, DOWNLOAD_PATH, Incoming, Outcome};
use super::rate_limit::RENDER_LIMIT;
use super::response::{ApiError, FakeResponse};
use super::spec::{self, RouteMatch};
use super::state::{ActiveFaults, SentRequest, State};
use crate::generated::methods::CONVENTIONS;
use crate::runtime::ApiKey;
use crate::types::ErrorCode;

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
const DEFAULT_AUTH_HEADER: (&str, &str) = ("authorization", "Bearer ");

enum Destination {
    Api(RouteMatch),
    /// A download of the document with this id.
    Storage(String),
    Unmatched,
}

impl Destination {
    fn of(method: &Method, uri: &Uri) -> Self {
        let (path, query) = (uri.path(), uri.query().unwrap_or_default());
        match spec::fit(DOWNLOAD_PATH, path).and_then(|mut values| values.pop()) {
            Some((_, id)) if method == Method::GET => Self::Storage(id),
            _ => spec::find(method, path, query).map_or(Self::Unmatched, Self::Api),
        }
    }

    /// Returns the header that must carry the API key, and the prefix before the key.
    fn key(&self) -> Option<(&'static str, &'static str)> {
        match self {
            Self::Api(found) => found.route.key.as_ref().map(|(name, scheme)| (&**name, &**scheme)),
            Self::Storage(_) => None,
            Self::Unmatched => Some(DEFAULT_AUTH_HEADER),
        }
    }

    fn operation(&self) -> &'static str {
        match self {
            Self::Api(found) => &found.route.id,
            Self::Storage(_) => DOWNLOAD,
            Self::Unmatched => "unknown",
        }
    }
}

pub(super) fn receive(state: &mut State, head: Parts, body: &[u8]) -> (ActiveFaults, FakeResponse) {
    let Parts { method, uri, mut headers, .. } = head;
    let destination = Destination::of(&method, &uri);
    let (name, scheme) = destination.key().unwrap_or(DEFAULT_AUTH_HEADER);
    let secret = headers.get_mut(name).and_then(|header| {
        header.set_sensitive(true);
        Some(header.to_str().ok()?.strip_prefix(scheme)?.to_owned())
    });
    let api_key = secret.as_deref().and_then(|secret| ApiKey::parse(secret).ok());
    let organization = state.organization_id(secret.unwrap_or_default().as_bytes());
    let (operation, path) = (destination.operation(), uri.path().to_owned());
    let body = Bytes::copy_from_slice(body);
    let query = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    let query = query.into_owned().collect();
    let request = SentRequest { operation, method, path, query, headers, body };

    let admission = match destination.key() {
        Some(_) => admit(state, operation, api_key.as_ref().map(|_| organization.as_str())),
        None => Ok(()),
    };
    let active =
        if admission.is_ok() { state.select_faults(operation) } else { ActiveFaults::default() };
    let environment =
        api_key.as_ref().map(|key| key.environment(&CONVENTIONS)).filter(|name| !name.is_empty());
    let incoming = Incoming {
        request: &request,
        parameter: "",
        query: uri.query().unwrap_or_default(),
        environment: environment.unwrap_or("sandbox"),
        organization: &organization,
        diagnostics: &active.diagnostics,
    };
    let work = || work(state, &destination, incoming);
    let outcome = admission.and_then(|()| apply_fault(active.fault.as_ref(), work));
    state.requests.push(request);

    let request_id = format!("req_{}", state.requests.len());
    let mut response = outcome.unwrap_or_else(|refusal| refusal.into_response(&request_id));
    if !matches!(active.fault, Some(Fault { kind: Kind::Gateway, .. })) {
        response.headers.extend(request_id.parse().ok().map(|id| (REQUEST_ID, id)));
        if let Destination::Api(found) = &destination {
            found.route.add_required_headers(&mut response);
        }
    }
    (active, response)
}

/// Checks the API key and the rate limit. `organization` is `None` if the request has no valid key.
fn admit(state: &mut State, operation: &str, organization: Option<&str>) -> Result<(), ApiError> {
    let organization = organization.ok_or(ErrorCode::MissingApiKey)?;
    let usual = (state.is_strict && operation == "render").then_some(RENDER_LIMIT);
    let Some(limit) = state.rate_limit.or(usual) else { return Ok(()) };
    let admitted = state.organization(organization).window.admit(limit);
    admitted.map_err(|wait| ApiError::from(ErrorCode::RateLimitExceeded).retry_after(Some(wait)))
}

fn apply_fault(fault: Option<&Fault>, work: impl FnOnce() -> Outcome) -> Outcome {
    let Some(Fault { kind, status, retry_after, .. }) = fault else { return work() };
    let scripted = |refusal: &ApiError| refusal.clone().status(*status).retry_after(*retry_after);
    match kind {
        Kind::Error(refusal) => Err(scripted(refusal)),
        Kind::ErrorAfterStoring(refusal) => work().and(Err(scripted(refusal))),
        Kind::Gateway => Ok(FakeResponse::gateway_error(status.unwrap_or(StatusCode::BAD_GATEWAY))),
        Kind::LostRequest => Ok(FakeResponse::no_content()),
        Kind::LostResponse | Kind::CutBody | Kind::Latency(_) | Kind::Diagnostic(_) => work(),
    }
}

fn work(state: &mut State, destination: &Destination, incoming: Incoming<'_>) -> Outcome {
    let found = match destination {
        Destination::Api(found) => found,
        Destination::Storage(id) => return handlers::download(state, id, incoming.query),
        Destination::Unmatched => return Err(ErrorCode::NotFound.into()),
    };
    let values = found.check(incoming.request, incoming.query)?;
    if let Some(response) = state.stubs.next(&found.route.id) {
        return Ok(response);
    }
    let parameter = found.values.first().map_or("", |(_, value)| value);
    match handlers::of(&found.route.id) {
        Some(handler) => handler(state, &Incoming { parameter, ..incoming }),
        None => Ok(found.route.example(&values)),
    }
}
