//! `api-diff` never treats a meaningful change as wording, wherever it is in the spec.

use serde_json::{Value, json};
use xtask::api_diff::{Report, Verdict, compare_wire};
use xtask::spec::Api;

use crate::keys::cases;
use crate::support::patched;

/// What the spec of `keys.yaml` lacks. Most of it is not generated, and so is easily overlooked.
const MORE_PLACES: &str = "
paths:
  /things:
    post:
      callbacks: { done: { '{$url}': { post: { requestBody: { content: &json { application/json: &entry { schema: { properties: { a: &text { type: string } } } } } } } } } }
    put:
      parameters: [&filter { name: filter, in: query, content: *json }]
      requestBody: { content: &forms { application/xml: *entry, multipart/form-data: { schema: { properties: { a: *text } }, encoding: { a: { headers: &headers { X-A: { schema: *text } } } } } } }
      responses: { '200': { headers: *headers, content: *forms } }
webhooks:
  added:
    post:
      parameters: [{ name: Signature, in: header, schema: *text }, *filter]
      responses: { '200': { headers: *headers, content: *forms } }
components:
  securitySchemes: { oauth: { type: oauth2, flows: { password: { tokenUrl: t, scopes: {} } } } }
";

fn review(old: &Value, new: &Value) -> Report {
    let [old, new] = [old, new].map(|spec| Api::parse(&spec.to_string()).unwrap());
    compare_wire(&old, &new)
}

#[test]
fn each_key_of_the_standards_gets_a_row_unless_it_means_nothing() {
    let wording = "description summary title example examples externalDocs tags info $comment";
    let (cases, mut silent) = (cases(), Vec::new());
    for object in cases["objects"].as_array().unwrap() {
        let at = object["at"].as_str().unwrap();
        for (key, value) in object["keys"].as_object().unwrap() {
            let edited = patched(cases["spec"].clone(), at, &json!({ key: value }));
            // No operation uses what the cases add to the components.
            let is_unused = at == "/components" || key == "components" || key == "$defs";
            let is_exempt = is_unused || wording.split(' ').any(|it| it == key);
            if !is_exempt && review(&cases["spec"], &edited).changes.is_empty() {
                silent.push(format!("{at}: {key}"));
            }
        }
    }
    let without_effect = [
        ": openapi",
        "/webhooks/added/post: operationId",
        // Only a scheme of the type `http` has one.
        "/components/securitySchemes/key: scheme",
        "/components/schemas/Thing: $schema",
        // They are for another type.
        "/components/schemas/Thing: items",
        "/components/schemas/Thing/properties/name: properties",
    ];
    assert_eq!(silent, without_effect);
}

#[test]
fn what_no_rule_knows_is_never_safe() {
    let more_places = serde_norway::from_str(MORE_PLACES).unwrap();
    let spec = patched(cases()["spec"].clone(), "", &more_places);
    let (mut all, mut safe) = (Vec::new(), Vec::new());
    objects(&spec, "", &mut all);
    for at in &all {
        let is_text = spec.pointer(at).unwrap()["type"] == "string";
        for key in ["x-unknown"].into_iter().chain(is_text.then_some("format")) {
            let [old, new] =
                ["one", "other"].map(|it| patched(spec.clone(), at, &json!({ key: it })));
            if review(&old, &new).verdicts().0 == Verdict::Safe {
                safe.push(format!("{at}: {key}"));
            }
        }
    }
    assert!(all.len() > 90, "{all:?}");
    assert_eq!(safe, [""; 0]);
}

/// The JSON pointer of each object of OpenAPI. Maps of names and `$ref`s are excluded.
fn objects(value: &Value, at: &str, found: &mut Vec<String>) {
    let maps =
        "callbacks content encoding headers links parameters properties requestBodies schemas
        scopes securitySchemes variables webhooks";
    let is_a_map = maps.split_whitespace().any(|map| at.ends_with(&format!("/{map}")));
    if value.is_object() && !is_a_map && value.get("$ref").is_none() {
        found.push(at.to_owned());
    }
    for (key, member) in
        value.as_object().into_iter().flatten().filter(|(key, _)| *key != "security")
    {
        objects(member, &format!("{at}/{}", key.replace('/', "~1")), found);
    }
    for (index, element) in value.as_array().into_iter().flatten().enumerate() {
        objects(element, &format!("{at}/{index}"), found);
    }
}
