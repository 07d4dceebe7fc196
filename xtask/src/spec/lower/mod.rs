//! The last step of reading a spec, which converts the normal form to the typed [`Model`].
//!
//! This is the only place where a key of the spec decides anything about the generated code.

mod cycles;
mod operations;
mod schemas;
mod types;

use anyhow::Result;

use super::{Api, Findings};
use crate::model::{Model, Webhook};
use crate::names::NameAllocator;

impl Api {
    /// Builds the model of an API that has passed [`Self::supported_subset`]. Naming notes go to `findings`.
    pub(crate) fn model(&self, findings: &mut Findings) -> Result<Model> {
        let mut file_order = Vec::from_iter(0..self.operations.len());
        file_order.sort_by_key(|index| self.operations[*index].place_in(&self.document));
        let mut operations = Vec::new();
        for operation in &self.operations {
            let mut own = Findings::default();
            operations.push(operations::lower(self, operation, &mut own)?);
            findings.add(operation.route(), own);
        }
        // When two names collide, the one that is earlier in the file keeps the plain name.
        let mut markers = NameAllocator::camel(&[], "operation");
        for index in &file_order {
            operations[*index].marker = markers.allocate(&operations[*index].name, None);
        }

        let webhooks = self.webhooks.iter().filter_map(|webhook| {
            Some(Webhook { label: webhook.label(), payload: schemas::lower(webhook.payload()?) })
        });
        let error_codes = self.error_codes().into_iter();
        Ok(Model {
            base_url: self.base_url.clone(),
            default_credentials: self.default_credentials.clone(),
            conventions: self.conventions.clone(),
            error_codes: error_codes.map(|(code, facts)| (code.to_owned(), facts)).collect(),
            operations,
            file_order,
            types: types::lower_all(self, findings),
            webhooks: webhooks.collect(),
        })
    }
}
