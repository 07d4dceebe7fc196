//! The fake API's state: its requests, documents, organizations and settings.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use http::{HeaderMap, Method};
use rand::SeedableRng;
use rand::rngs::SmallRng;

use super::fault::{Fault, Kind};
use super::rate_limit::Window;
use super::stubs::Stubs;
use crate::runtime::IDEMPOTENCY_KEY;
use crate::runtime::crypto::Sha256;
use crate::types::{Diagnostic, RenderRequest};

/// The lifetime of the real API's presigned links.
const LINK_LIFETIME: Duration = Duration::from_mins(15);

/// A request as the fake API received it.
#[derive(Clone)]
#[non_exhaustive]
pub struct SentRequest {
    /// The operation's id, `"download"`, or `"unknown"` if no route matched.
    pub operation: &'static str,
    /// The HTTP method.
    pub method: Method,
    /// The path, still percent-encoded, without the query.
    pub path: String,
    /// The decoded names and values of the query parameters, in their original order.
    pub query: Vec<(String, String)>,
    /// The headers.
    pub headers: HeaderMap,
    /// The body.
    pub body: Bytes,
}

impl SentRequest {
    /// Returns the first value of the parameter `name` in [`query`](Self::query).
    #[must_use]
    pub fn query_value(&self, name: &str) -> Option<&str> {
        self.query.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    /// Returns the value of the `Idempotency-Key` header.
    #[must_use]
    pub fn idempotency_key(&self) -> Option<&str> {
        self.headers.get(IDEMPOTENCY_KEY)?.to_str().ok()
    }
}

impl fmt::Debug for SentRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SentRequest")
            .field("method", &self.method)
            .field("path", &self.path)
            .field("idempotency_key", &self.idempotency_key())
            .finish_non_exhaustive()
    }
}

/// A document that the fake API rendered.
#[derive(Clone)]
#[non_exhaustive]
pub struct StoredDocument {
    /// The document's id.
    pub document_id: String,
    /// The request that rendered the document.
    pub request: RenderRequest,
    /// The `Idempotency-Key` header of the render request.
    pub idempotency_key: Option<String>,
    /// The bytes of the PDF.
    pub pdf: Bytes,
    /// Whether the document has been deleted.
    pub is_deleted: bool,
    pub(super) environment: String,
    pub(super) organization: String,
    pub(super) created_at: SystemTime,
    pub(super) page_count: usize,
    pub(super) sha256: String,
}

impl fmt::Debug for StoredDocument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StoredDocument")
            .field("document_id", &self.document_id)
            .field("request", &self.request)
            .field("idempotency_key", &self.idempotency_key)
            .field("is_deleted", &self.is_deleted)
            .finish_non_exhaustive()
    }
}

pub(super) struct State {
    pub(super) url: String,
    pub(super) requests: Vec<SentRequest>,
    pub(super) documents: Vec<StoredDocument>,
    /// The index into `documents` of each document id.
    pub(super) by_id: HashMap<String, usize>,
    pub(super) faults: Vec<Fault>,
    pub(super) stubs: Stubs,
    organizations: HashMap<String, Organization>,
    pub(super) is_strict: bool,
    /// The maximum number of requests, and the period that it applies to.
    pub(super) rate_limit: Option<(u32, Duration)>,
    pub(super) quota: Option<u64>,
    pub(super) deduplicates: bool,
    pub(super) link_generation: u64,
    pub(super) link_lifetime: Duration,
    rng: SmallRng,
}

#[derive(Default)]
pub(super) struct Organization {
    /// The template slugs of each published project.
    pub(super) projects: HashMap<String, BTreeSet<String>>,
    pub(super) renders: u64,
    pub(super) window: Window,
}

/// The faults that apply to one request.
#[derive(Default)]
pub(super) struct ActiveFaults {
    pub(super) latency: Duration,
    pub(super) diagnostics: Vec<Diagnostic>,
    pub(super) fault: Option<Fault>,
}

impl State {
    pub(super) fn new(url: String) -> Self {
        Self {
            url,
            requests: Vec::new(),
            documents: Vec::new(),
            by_id: HashMap::new(),
            faults: Vec::new(),
            stubs: Stubs::default(),
            organizations: HashMap::new(),
            is_strict: false,
            rate_limit: None,
            quota: None,
            deduplicates: super::spec::deduplicates("render"),
            link_generation: 0,
            link_lifetime: LINK_LIFETIME,
            rng: SmallRng::seed_from_u64(1),
        }
    }

    /// Returns the id of an API key's organization. All keys share one unless the fake is strict.
    pub(super) fn organization_id(&self, api_key: &[u8]) -> String {
        if self.is_strict {
            format!("org_{}", &Sha256::of(api_key)[..8])
        } else {
            "org_fake".to_owned()
        }
    }

    pub(super) fn organization(&mut self, id: &str) -> &mut Organization {
        self.organizations.entry(id.to_owned()).or_default()
    }

    /// Returns the first document that was rendered with this key, if `deduplicates` is set.
    pub(super) fn duplicate(&self, organization: &str, key: &str) -> Option<&StoredDocument> {
        let mut documents = self.deduplicates.then(|| self.documents.iter())?;
        documents.find(|it| {
            it.organization == organization && it.idempotency_key.as_deref() == Some(key)
        })
    }

    pub(super) fn reset_rate_limits(&mut self) {
        self.organizations.values_mut().for_each(|it| it.window = Window::default());
    }

    pub(super) fn select_faults(&mut self, operation: &str) -> ActiveFaults {
        let mut active = ActiveFaults::default();
        for fault in &mut self.faults {
            let adds_to_others = matches!(fault.kind, Kind::Latency(_) | Kind::Diagnostic(_));
            if (active.fault.is_some() && !adds_to_others) || !fault.hits(operation, &mut self.rng)
            {
                continue;
            }
            match &fault.kind {
                Kind::Latency(delay) => active.latency = active.latency.saturating_add(*delay),
                Kind::Diagnostic(diagnostic) => active.diagnostics.push(diagnostic.clone()),
                _ => active.fault = Some(fault.clone()),
            }
        }
        active
    }
}
