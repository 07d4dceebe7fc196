//! Reads `x-conventions`, the API-wide settings for the runtime.

use serde_json::Value;

use super::json::{list, text_of};
use super::keys::{Findings, Keys};
use super::parameter::check_header_name;
use super::vocabulary::Kind;
use super::{Api, is_enum};
use crate::model::{CodeFacts, Conventions, ERROR_CODE};

const ENVIRONMENT: &str = "{environment}";

pub(super) fn read(source: &Value, findings: &mut Findings) -> Conventions {
    let mut keys = Keys::of(Kind::Conventions, source);
    let conventions = Conventions {
        error_code: pointers(&mut keys, "errorCode"),
        error_message: pointers(&mut keys, "errorMessage"),
        error_issues: pointers(&mut keys, "errorIssues"),
        error_request_id: pointers(&mut keys, "errorRequestId"),
        code_if_not_json: keys.take("codeIfNotJson").as_str().map(str::to_owned),
        request_id_header: keys.take("requestIdHeader").as_str().map(str::to_lowercase),
        key_formats: key_formats(&mut keys),
        key_hex_digits: keys.take("keyHexDigits").as_u64(),
        unbilled_environment: keys.take("unbilledEnvironment").as_str().map(str::to_owned),
    };
    if let Some(header) = &conventions.request_id_header {
        check_header_name(header, &mut keys.findings);
    }
    if !source["keyHexDigits"].is_null() && conventions.key_hex_digits.is_none() {
        keys.findings.problems.push("keyHexDigits: write a count".to_owned());
    }
    // An API key of unknown format has the empty environment, and must not be treated as unbilled.
    if conventions.unbilled_environment.as_deref() == Some("") {
        keys.findings.problems.push("unbilledEnvironment: give its name, or leave it out".into());
    }
    findings.add("x-conventions", keys.finish());
    conventions
}

fn pointers(keys: &mut Keys, key: &str) -> Vec<String> {
    let mut pointers = Vec::new();
    for pointer in list(keys.take(key)) {
        if text_of(pointer).starts_with('/') {
            pointers.push(text_of(pointer).to_owned());
        } else {
            let problem = format!("{key}: write a JSON pointer such as /error/code, not {pointer}");
            keys.findings.problems.push(problem);
        }
    }
    pointers
}

fn key_formats(keys: &mut Keys) -> Vec<(String, String)> {
    let mut formats = Vec::new();
    for format in list(keys.take("keyFormats")) {
        match text_of(format).split_once(ENVIRONMENT) {
            Some((before, after)) if !after.is_empty() && !after.contains('{') => {
                formats.push((before.to_owned(), after.to_owned()));
            }
            _ => keys.findings.problems.push(format!(
                "keyFormats: write how a key starts, such as `sk_{ENVIRONMENT}_`, not {format}"
            )),
        }
    }
    formats
}

impl Api {
    /// Returns a problem for each missing convention that the rest of the spec relies on.
    pub(super) fn missing_conventions(&self) -> Vec<String> {
        let mut problems = Vec::new();
        let has_codes = self.schemas.get(ERROR_CODE).is_some_and(is_enum)
            && self.error_codes().values().any(|facts| *facts != CodeFacts::default());
        if has_codes && self.conventions.error_code.is_empty() {
            problems.push(
                "x-conventions: no `errorCode` says where an error has its code, so the flags of `ErrorCode` would never apply: add it".to_owned(),
            );
        }
        let has_a_ledger = self.operations.iter().any(|it| it.replay_link().is_some());
        if has_a_ledger && self.document.root["x-conventions"]["keyFormats"].is_null() {
            problems.push(
                "x-conventions: without `keyFormats`, a ledger would replay a live key's result to a test key: add it, as `[]` if all keys are for one environment".to_owned(),
            );
        }
        problems
    }
}
