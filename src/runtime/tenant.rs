//! What one organization has to itself: its API key, its limits and its part of the ledger.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::api_key::ApiKey;
use super::ledger::{Account, Desk};
use super::lock;
use super::pacing::{Pacer, Pacing};
use super::policy::Budget;
use crate::error::Error;

/// The name is a part of each of the tenant's keys, and PostgreSQL cannot index much more.
const MAX_NAME_BYTES: usize = 256;

pub(crate) struct Tenant {
    /// `None` for the client that was built.
    pub(crate) name: Option<String>,
    pub(super) api_key: Mutex<ApiKey>,
    pub(super) limits: Arc<Limits>,
    pub(crate) account: Option<Account>,
}

pub(super) struct Limits {
    pub(super) pacer: Option<Pacer>,
    pub(super) budget: Option<Mutex<Budget>>,
}

impl Tenant {
    pub(crate) fn environment(&self) -> String {
        lock(&self.api_key).environment().to_owned()
    }

    pub(crate) fn set_api_key(&self, key: ApiKey) -> Result<(), Error> {
        let mut current = lock(&self.api_key);
        if self.account.is_some() && key.environment() != current.environment() {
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
    desk: Option<Arc<Desk>>,
    /// Kept by name, so that a tenant that is made anew for each request still keeps to its limits.
    limits: Mutex<HashMap<Option<String>, Arc<Limits>>>,
}

impl Tenants {
    pub(crate) fn new(
        pacing: Option<Pacing>,
        retry_budget: Option<u32>,
        desk: Option<Arc<Desk>>,
    ) -> Self {
        Self { pacing, retry_budget, desk, limits: Mutex::default() }
    }

    pub(crate) fn get(&self, name: Option<&str>, api_key: ApiKey) -> Result<Arc<Tenant>, Error> {
        if name.is_some_and(|name| name.trim().is_empty() || name.len() > MAX_NAME_BYTES) {
            return Err(Error::invalid(format!(
                "a tenant's name may not be blank, or longer than {MAX_NAME_BYTES} bytes"
            )));
        }
        let account = self.desk.as_ref().map(|desk| desk.account(api_key.environment(), name));
        let name = name.map(str::to_owned);
        let limits = self.limits_of(name.clone());
        Ok(Arc::new(Tenant { name, api_key: Mutex::new(api_key), limits, account }))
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
