//! The generator refuses or reports anything that would surprise a spec's reader.

use xtask::spec::Document;
use xtask::trial;

/// Returns the Rust and the report for a spec with these lines after its version.
fn generate(lines: &str) -> (String, String) {
    let (files, trial) =
        trial::generate(Document::parse(&format!("openapi: 3.1.0\n{lines}")).unwrap()).unwrap();
    let rust = files.iter().filter(|(path, _)| path.starts_with("src/") && path.ends_with(".rs"));
    (rust.map(|(_, text)| text).collect(), trial.to_string())
}

#[test]
fn notes_of_one_kind_are_grouped_into_one_that_names_the_others() {
    let paths = (0..40).map(|n| {
        format!("/p{n:02}: {{ get: {{ x-vendor-{}: 1, responses: {{ 204: {{}} }} }} }}", n % 3)
    });
    let (_, log) = generate(&format!("paths: {{ {} }}", Vec::from_iter(paths).join(", ")));
    let note = "note: GET /p00: `x-vendor-0` is an unknown extension, and is ignored (39 more like it, also for `x-vendor-1`, `x-vendor-2`)";
    assert_eq!(log, format!("40 of 40 operations were generated\n{note}\n"));
}

/// As [`generate`], for one operation.
fn operation(keys: &str) -> (String, String) {
    generate(&format!("paths: {{ /a: {{ post: {{ operationId: a, {keys} }} }} }}"))
}

fn with_a_query(parameters: &[&str]) -> (String, String) {
    let parameters = parameters.iter().map(|keys| format!("{{ in: query, {keys} }}"));
    operation(&format!(
        "responses: {{ 204: {{}} }}, parameters: [{}]",
        Vec::from_iter(parameters).join(", ")
    ))
}

#[test]
fn symbols_survive_in_names() {
    let (rust, log) = with_a_query(&[
        "name: DateSent",
        "name: DateSent<",
        "name: DateSent>=",
        "name: $top",
        "name: zone, schema: { enum: [UTC-1, UTC+1, UTC+12, A-, A, us-east-1, '1.5', '15'] }",
    ]);
    for name in ["fn date_sent(", "fn date_sent_less(", "fn date_sent_greater_equal(", "fn top("] {
        assert!(rust.contains(name), "{name}");
    }
    for variant in ["UtcMinus1", "UtcPlus1", "UtcPlus12", "AMinus", "A", "UsEast1", "N1Dot5", "N15"]
    {
        assert!(rust.contains(&format!("\n    {variant},")), "{variant}");
    }
    assert_eq!(log, "1 of 1 operations were generated\n");
}

#[test]
fn name_that_is_taken_gets_a_note() {
    let (rust, log) = with_a_query(&["name: timeout", "name: top", "name: $top"]);
    assert!(rust.contains("fn timeout_parameter(") && rust.contains("fn dollar_top("));
    let note = "`timeout` is `timeout_parameter` in Rust, since `timeout` is taken";
    assert!(log.contains(note) && log.contains("also for `$top`"), "{log}");
}

#[test]
fn parameter_that_would_be_mistaken_for_the_calls_own_key_is_refused() {
    let (_, log) = with_a_query(&["name: idempotencyKey"]);
    assert!(log.starts_with("0 of 1") && log.contains("give it another `x-rust-name`"), "{log}");
    let (rust, log) = with_a_query(&["name: idempotencyKey, x-rust-name: with_key"]);
    assert!(log.starts_with("1 of 1") && rust.contains("fn with_key("), "{log}");
}

#[test]
fn event_stream_is_refused_unless_there_is_another_media_type() {
    let (_, log) = operation("responses: { 200: { content: { text/event-stream: {} } } }");
    assert!(log.starts_with("0 of 1") && log.contains("an event stream has no end"), "{log}");
    let (rust, log) =
        operation("responses: { 200: { content: { text/event-stream: {}, text/plain: {} } } }");
    assert!(rust.contains(r#".accept("text/plain")"#) && log.starts_with("1 of 1"), "{log}");
}

fn with_a_body(content: &str) -> String {
    operation(&format!(
        "responses: {{ 204: {{}} }}, requestBody: {{ required: true, content: {{ {content} }} }}"
    ))
    .0
}

#[test]
fn body_that_may_be_json_or_multipart_is_multipart_if_it_has_a_file() {
    for (field, write) in
        [("{ type: string, format: binary }", ".multipart("), ("{ type: string }", ".json(")]
    {
        let offer = format!("{{ schema: {{ properties: {{ scan: {field} }} }} }}");
        let rust = with_a_body(&format!("application/json: {offer}, multipart/form-data: {offer}"));
        assert!(rust.contains(write) && !rust.contains("ARequest2"), "{rust}");
        assert_eq!(rust.contains("pub scan: Option<crate::wire::Upload>"), write == ".multipart(");
    }
}

#[test]
fn multipart_field_with_no_type_is_a_file_unless_it_is_encoded_as_json() {
    let schema = "{ properties: { one: {}, many: { type: array, items: {} }, note: {} } }";
    let encoding = "{ note: { contentType: application/json } }";
    let rust =
        with_a_body(&format!("multipart/form-data: {{ schema: {schema}, encoding: {encoding} }}"));
    for field in [
        "one: Option<crate::wire::Upload>",
        "many: Option<Vec<crate::wire::Upload>>",
        "note: Maybe<serde_json::Value>",
    ] {
        assert!(rust.contains(field), "{field}");
    }
}

#[test]
fn version_that_is_not_read_is_refused_for_its_own_reason() {
    for (text, reason) in
        [("openapi: 3.2.0", "3.2.0 is newer than 3.1"), ("swagger: '2.0'", "convert this Swagger")]
    {
        let log = Document::parse(text).unwrap_err().to_string();
        assert!(log.contains(reason), "{log}");
    }
}

#[test]
fn fraction_in_a_text_enum_is_refused_where_its_spelling_is_not_known() {
    let parameter =
        r#"{ "name": "v", "in": "query", "schema": { "type": "string", "enum": [1.10] } }"#;
    let spec = format!(
        r#"{{ "openapi": "3.0.3", "paths": {{ "/a": {{ "get": {{ "parameters": [{parameter}] }} }} }} }}"#
    );
    let (_, trial) = trial::generate(Document::parse(&spec).unwrap()).unwrap();
    assert!(trial.to_string().contains("put it in quotes"), "{trial}");
}
