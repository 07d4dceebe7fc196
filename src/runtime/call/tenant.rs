//! What one organization has to itself: its API key, its limits and its part of the ledger.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::api_key::ApiKey;
use crate::error::Error;
use crate::runtime::admission::pacing::{Pacer, Pacing};
use crate::runtime::ledger::{Keys, OpenLedger};
use crate::runtime::lock;
use crate::runtime::policy::Budget;

/// The name is a part of each of the tenant's keys, and PostgreSQL cannot index much more.
const MAX_NAME_BYTES: usize = 256;

pub(crate) struct Tenant {
    /// `None` for the client that was built.
    pub(crate) name: Option<String>,
    pub(in crate::runtime) api_key: Mutex<ApiKey>,
    pub(in crate::runtime) limits: Arc<Limits>,
    pub(crate) keys: Option<Keys>,
}

pub(in crate::runtime) struct Limits {
    pub(in crate::runtime) pacer: Option<Pacer>,
    pub(in crate::runtime) budget: Option<Mutex<Budget>>,
}

impl Tenant {
    pub(crate) fn environment(&self) -> String {
        lock(&self.api_key).environment().to_owned()
    }

    pub(crate) fn set_api_key(&self, key: ApiKey) -> Result<(), Error> {
        let mut current = lock(&self.api_key);
        if self.keys.is_some() && key.environment() != current.environment() {
            return Err(Error::invalid(
                "the new API key is for another environment than the ledger's entries: build another client",
            ));
        }
        *current = key;
        Ok(())
    }
}

/// Makes the tenants of one client.
pub(crate) struct Tenants {
    pacing: Option<Pacing>,
    retry_budget: Option<u32>,
    ledger: Option<Arc<OpenLedger>>,
    /// Kept by name, so that a tenant that is made anew for each request still keeps to its limits.
    limits: Mutex<HashMap<Option<String>, Arc<Limits>>>,
}

impl Tenants {
    pub(crate) fn new(
        pacing: Option<Pacing>,
        retry_budget: Option<u32>,
        ledger: Option<Arc<OpenLedger>>,
    ) -> Self {
        Self { pacing, retry_budget, ledger, limits: Mutex::default() }
    }

    pub(crate) fn get(&self, name: Option<&str>, api_key: ApiKey) -> Result<Arc<Tenant>, Error> {
        if name.is_some_and(|name| name.trim().is_empty() || name.len() > MAX_NAME_BYTES) {
            return Err(Error::invalid(format!(
                "a tenant's name may not be blank, or longer than {MAX_NAME_BYTES} bytes"
            )));
        }
        let keys = self.ledger.as_ref().map(|ledger| ledger.keys(api_key.environment(), name));
        let name = name.map(str::to_owned);
        let limits = self.limits_of(name.clone());
        Ok(Arc::new(Tenant { name, api_key: Mutex::new(api_key), limits, keys }))
    }

    fn limits_of(&self, name: Option<String>) -> Arc<Limits> {
        let mut by_name = lock(&self.limits);
        let limits = by_name.entry(name).or_insert_with(|| {
            Arc::new(Limits {
                pacer: self.pacing.map(Pacer::new),
                budget: self.retry_budget.map(|retries| Mutex::new(Budget::new(retries))),
            })
        });
        Arc::clone(limits)
    }
}
