//! `cargo xtask drift`: compares our spec with the vendor's contract.
//!
//! Both are flattened to the same kind of facts, which are then compared.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::model::ERROR_CODE;
use crate::spec::{Api, Body, is_nullable, list, members, requires, text_of, texts};

/// The path of the list of intended differences, relative to the project's root.
pub const INTENDED: &str = "openapi/intended-drift.yaml";

/// What one side says about each subject, such as a status, a header or a field.
type Facts = BTreeMap<String, String>;

/// Returns a line for each difference that `intended` omits, and for each stale one that it lists.
pub fn check(api: &Api, contract: &Value, intended: &str) -> Result<Vec<String>> {
    ensure!(
        contract["formatVersion"] == 2,
        "the contract's formatVersion is {}, and only 2 is known",
        contract["formatVersion"]
    );
    let reasons: Value = serde_norway::from_str(intended).context(INTENDED)?;
    let mut listed = BTreeSet::new();
    for entry in list(&reasons) {
        ensure!(!text_of(&entry["reason"]).is_empty(), "{INTENDED}: an entry has no reason");
        for difference in texts(&entry["differences"]) {
            ensure!(
                listed.insert(difference.to_owned()),
                "{INTENDED}: `{difference}` is listed twice"
            );
        }
    }
    let found = differences(api, contract);
    let unlisted = found.difference(&listed).cloned();
    Ok(unlisted
        .chain(
            listed
                .difference(&found)
                .map(|stale| format!("listed, but no longer a difference: {stale}")),
        )
        .collect())
}

fn differences(api: &Api, contract: &Value) -> BTreeSet<String> {
    let (ours, theirs) = (our_routes(api), their_routes(contract));
    let mut found = BTreeSet::new();
    for route in ours.keys().chain(theirs.keys()) {
        match (ours.get(route), theirs.get(route)) {
            (Some(ours), Some(theirs)) => compare(&format!("{route} "), ours, theirs, &mut found),
            (Some(_), _) => _ = found.insert(format!("{route} is only in the spec")),
            _ => _ = found.insert(format!("{route} is only in the contract")),
        }
    }
    compare("code ", &our_codes(api), &their_codes(contract), &mut found);

    for error in list(&contract["errors"]) {
        let (route, status) = (route(error, "route"), error["status"].to_string());
        if api.operations.iter().any(|operation| {
            operation.wire_route() == route && !operation.responses.contains_key(&status)
        }) {
            found.insert(format!("{route} status {status} is only in the contract"));
        }
    }
    found
}

fn compare(prefix: &str, ours: &Facts, theirs: &Facts, found: &mut BTreeSet<String>) {
    for subject in ours.keys().chain(theirs.keys()) {
        // A field that one side lacks is reported once, so the fields inside it are skipped.
        let parent = subject.rfind(['.', '[']).map(|end| &subject[..end]);
        if parent.is_some_and(|parent| ours.contains_key(parent) != theirs.contains_key(parent)) {
            continue;
        }
        found.extend(match (ours.get(subject), theirs.get(subject)) {
            (Some(ours), Some(theirs)) if ours == theirs => None,
            (Some(ours), Some(theirs)) => Some(format!(
                "{prefix}{subject} is ({ours}) in the spec, ({theirs}) in the contract"
            )),
            // The spec may be more exact than the contract.
            (Some(_), _) if subject.ends_with("[format]") || subject.ends_with("[values]") => None,
            (Some(_), _) => Some(format!("{prefix}{subject} is only in the spec")),
            _ => Some(format!("{prefix}{subject} is only in the contract")),
        });
    }
}

fn our_routes(api: &Api) -> BTreeMap<String, Facts> {
    let routes = api.operations.iter().map(|operation| {
        let mut facts = Facts::new();
        for (status, response) in operation.successes() {
            let (media, schema) = Body::of(response)
                .map_or(("empty", &Value::Null), |body| (body.media, body.schema()));
            let headers = members(&response["headers"])
                .map(|(name, _)| name.as_str())
                .filter(|name| *name != "X-Request-Id");
            add_status(status, media, headers, &mut facts);
            if media == "application/json" {
                flatten(api, "response", schema, true, &mut facts);
            }
        }
        (operation.wire_route(), facts)
    });
    routes.collect()
}

fn their_routes(contract: &Value) -> BTreeMap<String, Facts> {
    let no_components = Api::default();
    let routes = list(&contract["routes"]).map(|entry| {
        let mut facts = Facts::new();
        for response in list(&entry["responses"]) {
            let body = &response["body"];
            let media = match text_of(&body["kind"]) {
                "json" => "application/json",
                "raw" => text_of(&body["contentType"]).split(';').next().unwrap_or_default(),
                other => other,
            };
            add_status(&response["status"].to_string(), media, texts(&body["headers"]), &mut facts);
            if let Some(schema) = body.get("schema") {
                flatten(&no_components, "response", schema, true, &mut facts);
            }
        }
        (route(entry, "path"), facts)
    });
    routes.collect()
}

fn add_status<'a>(
    status: &str,
    media: &str,
    headers: impl Iterator<Item = &'a str>,
    facts: &mut Facts,
) {
    facts.insert(format!("status {status}"), media.to_owned());
    facts.extend(headers.map(|name| (format!("header {}", name.to_lowercase()), String::new())));
}

/// Adds one fact for a schema and one for each nested schema, in OpenAPI 3.0 or JSON Schema.
fn flatten(api: &Api, subject: &str, usage: &Value, is_required: bool, facts: &mut Facts) {
    let is_null = |schema: &&Value| schema["type"] == "null";
    let schema = api.target(list(&usage["anyOf"]).find(|schema| !is_null(schema)).unwrap_or(usage));
    let types: Vec<_> = texts(&schema["type"]).chain(schema["type"].as_str()).collect();
    let may_be_null = is_nullable(usage)
        || types.contains(&"null")
        || list(&usage["anyOf"]).any(|schema| is_null(&schema));
    let values: BTreeSet<_> = texts(&schema["enum"]).collect();

    let mut words: Vec<_> = types.into_iter().filter(|name| *name != "null").collect();
    let values = values.into_iter().collect::<Vec<_>>().join("|");
    words.extend(
        [
            (!values.is_empty()).then_some(&*values),
            may_be_null.then_some("nullable"),
            (!is_required).then_some("optional"),
        ]
        .into_iter()
        .flatten(),
    );
    facts.insert(subject.to_owned(), words.join(", "));

    if let Some(format) = schema["format"].as_str() {
        facts.insert(format!("{subject}[format]"), format.to_owned());
    }

    // The depth is limited because a type may be recursive.
    if subject.matches(['.', '[']).count() < 8 {
        for (name, field) in members(&schema["properties"]) {
            flatten(api, &format!("{subject}.{name}"), field, requires(schema, name), facts);
        }
        if let Some(items) = schema.get("items") {
            flatten(api, &format!("{subject}[]"), items, true, facts);
        }
        let values = &schema["additionalProperties"];
        if members(values).next().is_some() {
            flatten(api, &format!("{subject}[values]"), values, true, facts);
        }
    }
}

fn our_codes(api: &Api) -> Facts {
    let schema = api.schemas.get(ERROR_CODE).unwrap_or(&Value::Null);
    let codes = texts(&schema["enum"]).map(|code| {
        let details = &schema["x-values"][code];
        (code.to_owned(), code_fact(list(&details["statuses"]), details["neverRetried"] == true))
    });
    codes.collect()
}

fn their_codes(contract: &Value) -> Facts {
    let (errors, never_retried) = (&contract["errors"], &contract["policy"]["nonRetryableCodes"]);
    let codes =
        list(errors).map(|error| text_of(&error["code"])).chain(texts(never_retried)).map(|code| {
            let statuses =
                list(errors).filter(|error| error["code"] == code).map(|error| &error["status"]);
            (code.to_owned(), code_fact(statuses, texts(never_retried).any(|other| other == code)))
        });
    codes.collect()
}

fn code_fact<'a>(statuses: impl Iterator<Item = &'a Value>, is_never_retried: bool) -> String {
    let mut words: BTreeSet<_> = statuses.map(Value::to_string).collect();
    words.extend(is_never_retried.then(|| "never retried".to_owned()));
    words.into_iter().collect::<Vec<_>>().join(", ")
}

/// Returns the route of a contract entry, in the format of `Operation::wire_route`.
fn route(entry: &Value, key: &str) -> String {
    let segments = text_of(&entry[key])
        .split('/')
        .map(|segment| if segment.starts_with(':') { "{}" } else { segment });
    format!("{} {}", text_of(&entry["method"]), segments.collect::<Vec<_>>().join("/"))
}
