//! What the generator would do in another way than a spec's reader expects is refused, or told.

use xtask::spec::Document;
use xtask::trial;

/// The Rust of a spec with these lines after its version, and all that is said of it.
fn generate(lines: &str) -> (String, String) {
    let (files, trial) =
        trial::generate(Document::parse(&format!("openapi: 3.1.0\n{lines}")).unwrap()).unwrap();
    let rust = files.iter().filter(|(path, _)| path.starts_with("src/") && path.ends_with(".rs"));
    (rust.map(|(_, text)| text).collect(), trial.to_string())
}

#[test]
fn notes_of_one_kind_fold_into_one_that_names_the_others() {
    let paths = (0..40).map(|n| {
        format!("/p{n:02}: {{ get: {{ x-vendor-{}: 1, responses: {{ 204: {{}} }} }} }}", n % 3)
    });
    let (_, said) = generate(&format!("paths: {{ {} }}", Vec::from_iter(paths).join(", ")));
    let note = "note: GET /p00: `x-vendor-0` is another tool's, and is not read (39 more like it, also of `x-vendor-1`, `x-vendor-2`)";
    assert_eq!(said, format!("40 of 40 operations came through\n{note}\n"));
}
