//! A folder's record of one key. Reports store it, so its names and meanings must never change.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use polipage::ErrorKind;
use polipage::ledger::{Entry, EntryState, Payment};
use polipage::types::Diagnostic;
use serde::{Deserialize, Serialize};

use super::fields::{self, Fields};
use super::names;
use super::target::Target;

/// The error code of a row that has changed since it was paid for.
pub(crate) const CONFLICT: &str = "idempotency_conflict";

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct KeyRecord {
    /// The row's key. It precedes `line`, so that only a report line's outer object starts with `line`.
    pub(crate) key: String,
    pub(crate) line: u64,
    /// The account that the latest run used for the key.
    pub(crate) account: Account,
    /// The key's accounts for other templates, environments and ledgers where it was paid for.
    pub(crate) earlier: Vec<Account>,
    pub(crate) values: Vec<RowValues>,
    /// The API's responses, by document id.
    #[serde(rename = "answers")]
    pub(crate) responses: BTreeMap<String, ResponseInfo>,
    pub(crate) pdf: Option<Pdf>,
    /// The key's failure in the latest run.
    pub(crate) failure: Option<Failure>,
    /// The ids of the documents that `erase` has deleted, once it has run in this folder.
    pub(crate) deleted: Option<BTreeSet<String>>,
    /// Why the latest run had no row for the key, if it had none.
    pub(crate) absence: Option<Absence>,
    /// Whether an absent key needs no PDF, because a rule voided its row or a run accepted its loss.
    #[serde(default)]
    pub(crate) is_waived: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Absence {
    /// The export has no row for the key.
    Missing,
    /// The export has a row for the key, but a rule excludes it.
    LeftOut,
}

/// The key's entry in one ledger, for one template.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Account {
    #[serde(rename = "place")]
    pub(crate) target: Target,
    pub(crate) template: String,
    pub(crate) entry: Entry,
    /// Whether the ledger was seen to drop the entry on purpose, by `prune` or `forget`.
    pub(crate) is_pruned: bool,
}

/// A row's values. They belong to the documents with this input, so a changed row cannot alter them.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct RowValues {
    pub(crate) input_hash: Option<String>,
    /// The file name of the row's PDF.
    pub(crate) file: Option<String>,
    pub(crate) locale: Option<String>,
    pub(crate) carried: IndexMap<String, String>,
    pub(crate) fields: Fields,
}

/// The details of a document from the API's response.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct ResponseInfo {
    pub(crate) time: Option<String>,
    pub(crate) template_id: Option<String>,
    pub(crate) template_version: Option<String>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// Whether a run has accepted the diagnostics.
    #[serde(default)]
    pub(crate) is_accepted: bool,
}

/// The key's file in the folder.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Pdf {
    pub(crate) name: String,
    pub(crate) document_id: String,
    pub(crate) sha256: Option<String>,
    /// Whether a run in this folder has sent a correction since this PDF was saved.
    pub(crate) is_being_replaced: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Failure {
    pub(crate) code: String,
    pub(crate) message: String,
    pub(crate) time: Option<String>,
    pub(crate) request_id: Option<String>,
    /// Whether the failure left the key in doubt. Such a failure ends when the doubt is resolved.
    pub(crate) is_doubt: bool,
    /// For a conflict, the row's input hash. `changed` lists the fields that differ.
    pub(crate) input_hash: Option<String>,
    pub(crate) changed: Vec<String>,
}

impl Account {
    fn new(target: &Target, template: &str, key: &str) -> Self {
        let entry = Entry::new(names::ledger_key_in(template, key).unwrap_or_default());
        Self { target: target.clone(), template: template.to_owned(), entry, is_pruned: false }
    }

    pub(crate) fn matches(&self, target: &Target, template: &str) -> bool {
        self.target.matches(target) && self.template == template
    }

    /// Returns whether the entry has a document, an attempt in doubt or an erasure.
    pub(crate) fn has_history(&self) -> bool {
        self.entry.state != EntryState::Free
    }

    /// Returns whether `has_history` applies to a run in `target`. A live run ignores sandbox accounts.
    pub(crate) fn is_paid_in(&self, target: &Target) -> bool {
        self.has_history() && self.target.applies_to(target)
    }

    /// Merges in `entry`, which must come from the ledger, directly or through a job.
    pub(crate) fn merge(&mut self, entry: &Entry) {
        self.entry.merge(entry);
        self.is_pruned &= entry.is_forgotten();
    }
}

impl KeyRecord {
    /// Creates the record of a row that has not started.
    pub(crate) fn new(line: u64, key: &str, target: &Target, template: &str) -> Self {
        let (earlier, values, responses, pdf, failure, deleted, absence, is_waived) =
            Default::default();
        let (key, account) = (key.to_owned(), Account::new(target, template, key));
        Self {
            line,
            key,
            account,
            earlier,
            values,
            responses,
            pdf,
            failure,
            deleted,
            absence,
            is_waived,
        }
    }

    pub(crate) fn accounts(&self) -> impl Iterator<Item = &Account> {
        self.earlier.iter().chain([&self.account])
    }

    pub(crate) fn accounts_mut(&mut self) -> impl Iterator<Item = &mut Account> {
        self.earlier.iter_mut().chain([&mut self.account])
    }

    /// Makes the account for `target` and `template` the current one, creating it if necessary.
    pub(crate) fn switch_to(&mut self, target: &Target, template: &str) {
        let matches = |account: &Account| account.matches(target, template);
        if !matches(&self.account) {
            let known =
                self.earlier.iter().position(matches).map(|index| self.earlier.remove(index));
            let account = known.unwrap_or_else(|| Account::new(target, template, &self.key));
            let old = std::mem::replace(&mut self.account, account);
            self.earlier.extend(Some(old).filter(Account::has_history));
            self.failure = None;
        }
    }

    /// Merges `other` into the matching account or, if there is none, adds it to the earlier ones.
    pub(crate) fn merge(&mut self, other: &Account) {
        let own = self.accounts_mut().find(|it| it.matches(&other.target, &other.template));
        match own {
            Some(own) => own.merge(&other.entry),
            None => self.earlier.extend(other.has_history().then(|| other.clone())),
        }
    }

    /// Returns whether the record must be kept even if its row is no longer in the input.
    pub(crate) fn has_history(&self) -> bool {
        self.accounts().any(Account::has_history)
    }

    pub(crate) fn is_paid_in(&self, target: &Target) -> bool {
        self.accounts().any(|account| account.is_paid_in(target))
    }

    /// Returns whether the batch is incomplete without this key's PDF.
    pub(crate) fn is_required(&self) -> bool {
        self.absence.is_none() || !self.is_waived
    }

    /// Marks the diagnostics of the key's PDF as accepted, if there are any.
    pub(crate) fn accept_diagnostics(&mut self) {
        if let Some(response) =
            self.pdf.as_ref().and_then(|pdf| self.responses.get_mut(&pdf.document_id))
        {
            response.is_accepted = !response.diagnostics.is_empty();
        }
    }

    pub(crate) fn is_erased(&self) -> bool {
        self.account.entry.state == EntryState::Erased
    }

    /// Returns all documents and attempts in doubt. Erasing the key erases those of all its accounts.
    pub(crate) fn payments(&self) -> impl Iterator<Item = (&Account, Payment)> {
        self.accounts().flat_map(move |account| {
            account.entry.payments().into_iter().map(move |mut payment| {
                payment.is_erased |= self.is_erased();
                (account, payment)
            })
        })
    }

    /// Returns the document whose PDF the folder has, if it belongs to the current account.
    pub(crate) fn saved(&self) -> Option<Payment> {
        let id = &self.pdf.as_ref()?.document_id;
        let mut payments = self.account.entry.payments().into_iter();
        payments.find(|it| it.document_id.as_ref() == Some(id) && !it.is_erased)
    }

    /// Calls [`Entry::document_for`], but prefers the document whose PDF the folder has. That may
    /// be one of two duplicates, or one that was corrected through another folder.
    pub(crate) fn document_for(&self, input_hash: &str) -> Result<Option<Payment>, ErrorKind> {
        let saved = self.saved().filter(|saved| saved.is_for(input_hash));
        match (self.account.entry.document_for(input_hash), saved) {
            (Ok(Some(_)), Some(saved)) if !saved.is_replaced => Ok(Some(saved)),
            (Err(ErrorKind::Conflict), Some(saved)) if self.account.entry.document_id.is_some() => {
                Ok(Some(saved))
            }
            (found, _) => found,
        }
    }

    /// Returns whether a correction has replaced the document for this input.
    pub(crate) fn is_outdated(&self, input_hash: &str) -> bool {
        let same = |it: &Payment| it.input_hash.is_some() && it.is_for(input_hash);
        self.account.entry.payments().iter().any(|it| it.is_replaced && !it.is_erased && same(it))
    }

    /// Builds the failure for a row whose input differs from that of the key's document.
    pub(crate) fn conflict(&self, input_hash: &str, now: &Fields) -> Failure {
        let paid = self.shown_payment().and_then(|it| self.values_of(&it));
        let changed = paid.map(|paid| fields::changed(&paid.fields, now)).unwrap_or_default();
        let message = if self.account.entry.state == EntryState::InDoubt {
            "an attempt with other data may have stored a document".to_owned()
        } else if self.is_outdated(input_hash) {
            "it has the data from before its correction".to_owned()
        } else {
            fields::conflict(&changed)
        };
        let (code, input_hash) = (CONFLICT.to_owned(), Some(input_hash.to_owned()));
        Failure { code, message, input_hash, changed, ..Failure::default() }
    }

    pub(crate) fn values_of(&self, payment: &Payment) -> Option<&RowValues> {
        self.values.iter().find(|values| values.input_hash == payment.input_hash)
    }

    /// Records a row's values. A column that this run does not carry keeps its earlier value.
    pub(crate) fn add_row(&mut self, mut row: RowValues) {
        let same = |it: &RowValues| it.input_hash.is_some() && it.input_hash == row.input_hash;
        if let Some(index) = self.values.iter().position(same) {
            let newer = std::mem::replace(&mut row.carried, self.values.remove(index).carried);
            row.carried.extend(newer);
        }
        self.values.push(row);
    }

    /// Drops data that could quote an erased row, and the values of unsent rows other than the latest.
    pub(super) fn scrub(&mut self) {
        let (erased, kept): (Vec<_>, Vec<_>) =
            self.payments().map(|(_, it)| it).partition(|it| it.is_erased);
        let latest = self.values.pop_if(|_| !self.account.has_history());
        self.values.retain(|values| kept.iter().any(|it| it.input_hash == values.input_hash));
        self.values.extend(latest);
        for id in erased.iter().filter_map(|it| it.document_id.as_ref()) {
            self.responses.entry(id.clone()).and_modify(|response| response.diagnostics.clear());
        }
        if self.is_erased() {
            self.failure = None;
        }
    }
}
