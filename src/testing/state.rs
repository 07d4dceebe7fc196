//! What the fake API remembers.

use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::time::{Duration, Instant, SystemTime};

use bytes::Bytes;
use http::{HeaderMap, Method};
use rand::SeedableRng;
use rand::rngs::SmallRng;

use super::fault::{Fault, Kind};
use crate::runtime::IDEMPOTENCY_KEY;
use crate::types::RenderRequest;

/// A request as the fake API received it.
#[derive(Clone)]
#[non_exhaustive]
pub struct SentRequest {
    /// The operation's id, `"download"`, or `"unknown"` if no route matched.
    pub operation: &'static str,
    /// The HTTP method.
    pub method: Method,
    /// The path, as encoded, without the query.
    pub path: String,
    /// The headers.
    pub headers: HeaderMap,
    /// The body.
    pub body: Bytes,
}

impl SentRequest {
    /// Its `Idempotency-Key`.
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
    /// What was asked for.
    pub request: RenderRequest,
    /// The `Idempotency-Key` of that request.
    pub idempotency_key: Option<String>,
    /// The file.
    pub pdf: Bytes,
    /// Whether it was deleted since.
    pub is_deleted: bool,
    pub(super) environment: String,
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
    /// Places in `documents`.
    pub(super) by_id: HashMap<String, usize>,
    pub(super) faults: Vec<Fault>,
    pub(super) rate_limit: Option<RateLimit>,
    pub(super) deduplicates: bool,
    pub(super) link_generation: u64,
    dice: SmallRng,
}

impl State {
    pub(super) fn new(url: String) -> Self {
        Self {
            url,
            requests: Vec::new(),
            documents: Vec::new(),
            by_id: HashMap::new(),
            faults: Vec::new(),
            rate_limit: None,
            deduplicates: false,
            link_generation: 0,
            dice: SmallRng::seed_from_u64(1),
        }
    }

    /// The latency that a request meets, and the other fault, if any.
    pub(super) fn draw_faults(&mut self, operation: &str) -> (Duration, Option<Fault>) {
        let (mut latency, mut drawn) = (Duration::ZERO, None);
        for fault in &mut self.faults {
            if let Kind::Latency(delay) = fault.kind {
                latency = latency
                    .saturating_add(delay * u32::from(fault.hits(operation, &mut self.dice)));
            } else if drawn.is_none() && fault.hits(operation, &mut self.dice) {
                drawn = Some(fault.clone());
            }
        }
        (latency, drawn)
    }
}

/// A sliding window.
pub(super) struct RateLimit {
    requests: usize,
    period: Duration,
    admitted: VecDeque<Instant>,
}

impl RateLimit {
    pub(super) fn new(requests: u32, period: Duration) -> Self {
        Self { requests: requests as usize, period, admitted: VecDeque::new() }
    }

    /// Lets a request in, or says in how many seconds, rounded up, one will be.
    pub(super) fn admit(&mut self, now: Instant) -> Result<(), u64> {
        while self.admitted.pop_front_if(|oldest| now - *oldest >= self.period).is_some() {}
        if self.admitted.len() < self.requests {
            self.admitted.push_back(now);
            return Ok(());
        }
        let wait =
            self.period - self.admitted.front().map_or(Duration::ZERO, |&oldest| now - oldest);
        Err(wait.as_secs_f64().ceil() as u64)
    }
}
