//! The state of one organization: its API key, its limits and its part of the ledger.

use std::sync::{Arc, Mutex};

use super::api_key::ApiKey;
use super::conventions::Conventions;
use super::limits::{Limits, LimitsByName};
use crate::error::Error;
use crate::runtime::admission::pacing::Pacing;
use crate::runtime::ledger::{Keys, OpenLedger};
use crate::runtime::lock;

/// The longest tenant name. It is part of each ledger key, and PostgreSQL cannot index much more.
const MAX_NAME_BYTES: usize = 256;

pub(crate) struct Tenant {
    /// The tenant's name, or `None` for the client that the builder returned.
    pub(crate) name: Option<String>,
    pub(in crate::runtime) api_key: Mutex<ApiKey>,
    pub(in crate::runtime) limits: Arc<Limits>,
    pub(crate) keys: Option<Keys>,
    pub(crate) conventions: &'static Conventions,
}

impl Tenant {
    pub(crate) fn environment(&self) -> String {
        lock(&self.api_key).environment(self.conventions).to_owned()
    }

    pub(crate) fn set_api_key(&self, key: ApiKey) -> Result<(), Error> {
        let mut current = lock(&self.api_key);
        let [old, new] = [&*current, &key].map(|it| it.environment(self.conventions));
        if self.keys.is_some() && new != old {
            return Err(Error::invalid(
                "the new API key is for a different environment from the ledger's entries: build another client",
            ));
        }
        *current = key;
        Ok(())
    }
}

/// Starts the idle time of the tenant's limits, now that its last client and call are gone.
impl Drop for Tenant {
    fn drop(&mut self) {
        self.limits.mark_as_used();
    }
}

/// The factory for one client's tenants.
pub(crate) struct Tenants {
    ledger: Option<Arc<OpenLedger>>,
    limits: Mutex<LimitsByName>,
    conventions: &'static Conventions,
}

impl Tenants {
    pub(crate) fn new(
        pacing: Option<Pacing>,
        retry_budget: Option<u32>,
        ledger: Option<Arc<OpenLedger>>,
        conventions: &'static Conventions,
    ) -> Self {
        Self { ledger, limits: Mutex::new(LimitsByName::new(pacing, retry_budget)), conventions }
    }

    pub(crate) fn get(&self, name: Option<&str>, api_key: ApiKey) -> Result<Arc<Tenant>, Error> {
        if name.is_some_and(|name| name.trim().is_empty() || name.len() > MAX_NAME_BYTES) {
            return Err(Error::invalid(format!(
                "a tenant's name may not be blank, or longer than {MAX_NAME_BYTES} bytes"
            )));
        }
        let conventions = self.conventions;
        let environment = api_key.environment(conventions);
        let keys = self.ledger.as_ref().map(|ledger| ledger.keys(environment, name));
        let name = name.map(str::to_owned);
        let limits = lock(&self.limits).get(name.clone());
        Ok(Arc::new(Tenant { name, api_key: Mutex::new(api_key), limits, keys, conventions }))
    }
}
