//! The public fields of a report line. All are derived from the key's record, and none is read back.

use indexmap::IndexMap;
use polipage::chrono::{DateTime, SecondsFormat, Utc};
use polipage::ledger::{EntryState, Payment};
use polipage::types::Diagnostic;
use serde::{Deserialize, Serialize};

use super::fields::Fields;
use super::key::{Absence, Failure, KeyRecord};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    Done,
    Failed,
    InDoubt,
    #[default]
    NotStarted,
    Erased,
}

/// One line of the report. Scripts read these fields, so add new ones but never change one.
#[derive(Serialize)]
pub(crate) struct ReportLine {
    pub(crate) line: u64,
    pub(crate) key: String,
    pub(crate) outcome: Status,
    pub(crate) file: Option<String>,
    pub(crate) document_id: Option<String>,
    pub(crate) possible_duplicates: u32,
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) error_code: Option<String>,
    pub(crate) error: Option<String>,
    pub(crate) time: Option<String>,
    pub(crate) environment: Option<String>,
    pub(crate) template: Option<String>,
    pub(crate) template_id: Option<String>,
    pub(crate) template_version: Option<String>,
    pub(crate) locale: Option<String>,
    pub(crate) request_id: Option<String>,
    pub(crate) saved_as: Option<String>,
    pub(crate) sha256: Option<String>,
    base_url: Option<String>,
    ledger: Option<String>,
    pub(crate) earlier: Vec<EarlierPayment>,
    pub(crate) corrected_by: Option<String>,
    input_hash: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pruned: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) undeleted: Option<bool>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) carried: IndexMap<String, String>,
    #[serde(skip_serializing_if = "Fields::is_empty")]
    pub(crate) fields: Fields,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) changed: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) absent: Option<Absence>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    diagnostics_accepted: bool,
}

/// An earlier document of the key or, without an id, an earlier attempt in doubt.
#[derive(Serialize)]
pub(crate) struct EarlierPayment {
    pub(crate) document_id: Option<String>,
    possible_duplicates: u32,
    time: Option<String>,
    environment: String,
    template: String,
    request_id: Option<String>,
}

pub(crate) fn timestamp(time: impl Into<DateTime<Utc>>) -> String {
    time.into().to_rfc3339_opts(SecondsFormat::Millis, true)
}

impl ReportLine {
    pub(crate) fn of(record: &KeyRecord) -> Self {
        let (account, entry) = (&record.account, &record.account.entry);
        let (payment, failure) = (record.shown_payment(), record.open_failure());
        let document_id = payment.as_ref().and_then(|it| it.document_id.clone());
        let pdf = record.pdf.as_ref().filter(|_| !record.is_erased());
        let outcome = match entry.state {
            EntryState::Erased => Status::Erased,
            EntryState::InDoubt | EntryState::Held => Status::InDoubt,
            _ if failure.is_some() => Status::Failed,
            _ if pdf.is_some_and(|pdf| Some(&pdf.document_id) == document_id.as_ref()) => {
                Status::Done
            }
            _ => Status::NotStarted,
        };
        let others = entry.payments().into_iter();
        let duplicates =
            others.filter(|other| payment.as_ref().is_some_and(|it| it.duplicates(other)));
        let is_erased_doubt =
            outcome == Status::Erased && payment.is_some() && document_id.is_none();

        let values = match &payment {
            Some(payment) => record.values_of(payment).filter(|_| !payment.is_erased),
            None => record.values.last().filter(|_| !record.is_erased()),
        };
        let values = values.cloned().unwrap_or_default();
        let response = document_id.as_ref().and_then(|id| record.responses.get(id));
        let response = response.cloned().unwrap_or_default();
        let named = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
        let is_deleted = |id: &String| record.deleted.as_ref().is_some_and(|all| all.contains(id));
        let stored = record.payments().filter(|(own, _)| own.target.matches(&account.target));
        let is_undeleted = stored.filter_map(|(_, it)| it.document_id).any(|id| !is_deleted(&id));

        Self {
            line: record.line,
            key: record.key.clone(),
            outcome,
            file: pdf.filter(|_| outcome == Status::Done).map(|pdf| pdf.name.clone()),
            possible_duplicates: duplicates.count() as u32 + u32::from(is_erased_doubt),
            diagnostics: if outcome == Status::Erased { Vec::new() } else { response.diagnostics },
            error_code: failure.map(|it| it.code.clone()),
            error: failure.map(|it| it.message.clone()),
            time: payment
                .as_ref()
                .map_or(failure.and_then(|it| it.time.clone()), |it| record.time_of(it)),
            environment: named(&account.target.environment),
            template: named(&account.template),
            template_id: response.template_id,
            template_version: response.template_version,
            locale: values.locale,
            request_id: (payment.as_ref())
                .map_or(failure.and_then(|it| it.request_id.clone()), |it| it.request_id.clone()),
            saved_as: pdf.map(|pdf| pdf.name.clone()),
            sha256: pdf.and_then(|pdf| pdf.sha256.clone()),
            base_url: named(&account.target.base_url),
            ledger: named(&account.target.ledger),
            earlier: record.earlier_than(payment.as_ref()),
            corrected_by: entry
                .document_id
                .clone()
                .filter(|_| payment.as_ref().is_some_and(|it| it.is_replaced)),
            input_hash: payment.filter(|it| !it.is_erased).and_then(|it| it.input_hash),
            document_id,
            pruned: account.is_pruned,
            undeleted: (record.is_erased() && record.deleted.is_some()).then_some(is_undeleted),
            carried: values.carried,
            fields: values.fields,
            changed: failure.map(|it| it.changed.clone()).unwrap_or_default(),
            absent: record.absence,
            diagnostics_accepted: response.is_accepted,
        }
    }

    pub(crate) fn diagnostics_text(&self) -> String {
        let texts = self.diagnostics.iter().map(|it| format!("{}: {}", it.kind, it.message));
        Vec::from_iter(texts).join(" / ")
    }

    /// Returns whether the document has diagnostics that nobody has accepted.
    pub(crate) fn needs_acceptance(&self) -> bool {
        !self.diagnostics.is_empty() && !self.diagnostics_accepted
    }
}

impl KeyRecord {
    /// Returns the payment to report. The saved PDF's is preferred, unless this folder is replacing it.
    pub(crate) fn shown_payment(&self) -> Option<Payment> {
        let current = self.account.entry.payments().into_iter().find(|it| !it.is_replaced)?;
        let is_replaced_here = self.pdf.as_ref().is_some_and(|pdf| pdf.is_being_replaced);
        let is_another_folders = current.document_id.is_some() && !is_replaced_here;
        self.saved().filter(|saved| !saved.is_replaced || is_another_folders).or(Some(current))
    }

    /// Returns the latest run's failure, unless a manual decision or another folder has resolved it.
    pub(crate) fn open_failure(&self) -> Option<&Failure> {
        let entry = &self.account.entry;
        self.failure.as_ref().filter(|failure| match &failure.input_hash {
            _ if self.is_erased() => false,
            _ if failure.is_doubt => entry.document_id.is_none() && entry.possible_duplicates > 0,
            Some(input_hash) => !matches!(entry.document_for(input_hash), Ok(Some(_))),
            None => true,
        })
    }

    fn time_of(&self, payment: &Payment) -> Option<String> {
        let response = payment.document_id.as_ref().and_then(|id| self.responses.get(id));
        let sent_at = Some(payment.sent_at()).filter(|time| time.timestamp() > 0);
        response.and_then(|it| it.time.clone()).or(sent_at.map(timestamp))
    }

    /// Lists the key's payments, grouping duplicates, except for `shown` and its correction.
    fn earlier_than(&self, shown: Option<&Payment>) -> Vec<EarlierPayment> {
        let mut earlier = Vec::new();
        for account in self.accounts() {
            let mut rest = account.entry.payments();
            if let Some(shown) = shown.filter(|_| std::ptr::eq(account, &self.account)) {
                rest.retain(|it| it.is_replaced && !it.is(shown) && !it.duplicates(shown));
            }
            while !rest.is_empty() {
                let first = rest.remove(0);
                earlier.push(EarlierPayment {
                    possible_duplicates: rest.extract_if(.., |it| it.duplicates(&first)).count()
                        as u32,
                    time: self.time_of(&first),
                    environment: account.target.environment.clone(),
                    template: account.template.clone(),
                    document_id: first.document_id,
                    request_id: first.request_id,
                });
            }
        }
        earlier
    }
}
