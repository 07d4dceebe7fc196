//! Data is checked against a template's mock file.

use std::fs;

use polipage::project::Project;
use polipage::{Data, ErrorKind, Template};
use serde_json::{Value, json};

const BILLING: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/month-end/billing");

fn template(mock: &Value) -> Template {
    Template::new("billing", "invoice", mock.to_string()).unwrap()
}

fn invoice() -> Value {
    json!({ "name": "Ada", "paid": true, "to": { "zip": "1" }, "items": [{ "unitPrice": 9.5 }] })
}

/// Returns each mismatch as `path problem`.
fn mismatches(template: &Template, data: &Value) -> Vec<String> {
    let Err(error) = template.request(data) else { return Vec::new() };
    assert_eq!((error.kind(), error.attempts()), (ErrorKind::InvalidOptions, 0));
    assert!(!format!("{error} {error:?} {}", json!(error)).contains("secret"), "{error}");
    let issues = error.issues().unwrap().iter();
    issues.map(|(path, problems)| format!("{path} {}", problems.join(", "))).collect()
}

#[test]
fn data_that_fits_is_sent_as_it_is() {
    let json = r#"{"paid":false,"name":7,"to":{"zip":"0"},"items":[{"unitPrice":4.50},{"unitPrice":1e999}],"more":null}"#;
    let data = Data::from_json(json).unwrap();
    let template = template(&json!({ "locale": "de", "data": invoice() }));
    let request = template.request(&data).unwrap();
    assert_eq!((&*request.project, &*request.template), ("billing", "invoice"));
    assert_eq!((request.data.as_json(), request.locale), (json, None));

    let sample = template.mock().clone();
    assert_eq!((sample.data, sample.locale), (Data::new(&invoice()).unwrap(), Some("de".into())));
}

#[test]
fn each_mismatch_is_named_by_its_path_and_not_by_its_value() {
    let data = json!({
        "name": " \n", "paid": "secret", "to": ["secret"],
        "items": [{ "unitPrice": 1 }, { "unitPrice": "secret" }, { "unitPrice": null }, {}, "secret"],
    });
    let expected = [
        "items[1].unitPrice is text, and the mock has a number",
        "items[2].unitPrice is null",
        "items[3].unitPrice is missing",
        "items[4] is text, and the mock has an object",
        "name is blank",
        "paid is text, and the mock has a boolean",
        "to is a list, and the mock has an object",
    ];
    assert_eq!(mismatches(&template(&invoice()), &data), expected);

    let long = json!({ "items": vec![json!({}); 5000] });
    assert_eq!(mismatches(&template(&invoice()), &long).len(), 100);
}

#[test]
fn optional_field_may_lack_a_value_and_keeps_its_type() {
    let template = template(&invoice()).optional("to").optional("items[].unitPrice");
    let with = |to, price| json!({ "name": "a", "paid": true, "to": to, "items": [{ "unitPrice": price }] });
    for to in [json!(null), json!({ "zip": "" })] {
        assert_eq!(mismatches(&template, &with(to, json!(null))), [""; 0]);
    }
    assert_eq!(
        mismatches(&template, &with(json!({ "town": "x" }), json!("1"))),
        ["items[0].unitPrice is text, and the mock has a number", "to.zip is missing"]
    );
    for field in ["", "nam", "items.unitPrice", "to[]"] {
        let expected = format!("{field} is marked optional, but the mock has no such field");
        assert_eq!(mismatches(&template.clone().optional(field), &invoice()), [expected]);
    }
}

#[test]
fn field_that_the_mock_lacks_is_a_mismatch_only_as_a_misspelling() {
    for (meant, written, is_mismatch) in [
        ("unitPrice", "unit_price", true),
        ("name", "nmae", true),
        ("net", "nett", true),
        ("discount", "discnt", true),
        ("id", "ID", true),
        ("tax", "fax", false),
        ("net", "note", false),
        ("line2", "line3", false),
        ("to", "ts", false),
    ] {
        let template = template(&json!({ "a": 1, meant: 1 })).optional(meant);
        let expected = format!("{written} is not in the mock, and looks like a misspelt `{meant}`");
        let expected = Vec::from_iter(is_mismatch.then_some(expected));
        assert_eq!(mismatches(&template, &json!({ "a": 1, written: "secret" })), expected);
        assert_eq!(mismatches(&template, &json!({ "a": 1, meant: 1, written: 1 })), [""; 0]);
    }
}

#[test]
fn mock_fits_itself_and_so_shows_what_may_be_left_out() {
    let items = json!([{ "price": 1, "off": 1, "mixed": 1 }, { "price": 2, "mixed": "a" }]);
    let mock = json!({ "note": "", "logo": null, "tags": [], "items": items });
    assert_eq!(mismatches(&template(&mock), &mock), [""; 0]);
    let data = json!({ "tags": [1, "a"], "items": [{ "mixed": true }] });
    assert_eq!(
        mismatches(&template(&mock), &data),
        ["items[0].price is missing", "note is missing"]
    );

    let deep = format!("{}1{}", r#"{"a":"#.repeat(20_000), "}".repeat(20_000));
    let deep = Data::from_json(deep).unwrap();
    assert!(Template::new("p", "t", deep.as_json()).unwrap().optional("a").request(&deep).is_ok());
}

#[test]
fn project_gives_its_templates() {
    let project = Project::read(BILLING).unwrap();
    let templates = project.templates().unwrap();
    assert_eq!(Vec::from_iter(templates.iter().map(Template::name)), ["invoice", "reminder"]);
    assert_eq!(mismatches(&templates[1], &json!({ "name": "Bo" })), ["invoices is missing"]);
    assert_eq!(templates[0].mock().project, "billing");
    assert!(project.template("receipt").unwrap_err().message().contains("lists no template"));

    let folder = tempfile::tempdir().unwrap();
    fs::create_dir_all(folder.path().join("templates/a")).unwrap();
    for (slug, file, text, expected) in [
        ("p", "a.html", "", "has no mock file"),
        ("p", "m.json", "[]", "templates/a/m.json: template data must be a JSON object"),
        ("p", "m.json", r#"{"locale": 1, "data": {}}"#, "`locale` must be a string"),
        ("", "m.json", "{}", "has no slug"),
    ] {
        let templates = json!([{ "name": "a", "mock": "m.json" }]);
        let manifest = json!({ "project": { "name": "P" }, "cloud": { "projectSlug": slug }, "templates": templates });
        fs::write(folder.path().join("poli-page.json"), manifest.to_string()).unwrap();
        fs::write(folder.path().join("templates/a").join(file), text).unwrap();
        let error = Project::read(folder.path()).unwrap().templates().unwrap_err();
        assert!(error.message().contains(expected), "{error}");
    }
}
