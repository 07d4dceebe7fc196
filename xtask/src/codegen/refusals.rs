//! Specs that progenitor takes, but whose code would not compile, or would misread an answer.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::spec::{
    Api, HANDWRITTEN, Operation, alternatives, is_nullable, members, named, required, text_of,
};

/// Names that generated code uses for something else.
const TAKEN_TYPES: [&str; 14] = [
    "BTreeMap",
    "Box",
    "Default",
    "Deserialize",
    "From",
    "Html",
    "Into",
    "IntoIterator",
    "Option",
    "Result",
    "Self",
    "Serialize",
    "String",
    "Vec",
];

/// The handwritten methods of `Client`, and what generated code defines or calls beside its own.
const TAKEN_METHODS: &[&str] = &[
    "account",
    "assemble",
    "batch",
    "blocking",
    "builder",
    "call_options",
    "clone",
    "default_base_url",
    "download",
    "exec",
    "from_env",
    "ledger",
    "new",
    "post",
    "pre",
    "render_and_save",
    "render_pdf",
    "render_to_file",
    "set_api_key",
    "shutdown",
    "tenant",
    "verify",
    "verify_bytes",
    "verify_file",
    "verify_hash",
];

pub(super) fn check(api: &Api) -> Result<()> {
    let server = text_of(&api.rest["servers"][0]["url"]);
    ensure!(
        server.starts_with("https://") && !server.contains('{'),
        "servers: the first is the default base URL, so it must be https, with no variables"
    );
    for source in &api.operations {
        operation(source).context(source.route())?;
    }
    let received = api.received_types();
    for name in &api.sent_types() | &received {
        let (place, schema) = (format!("components.schemas.{name}"), &api.schemas[name]);
        any_type(name, schema).context(place.clone())?;
        if received.contains(name) {
            received_type(api, schema).context(place)?;
        }
    }
    Ok(())
}

fn is_identifier(name: &str) -> bool {
    syn::parse_str::<syn::Ident>(name).is_ok()
}

fn operation(source: &Operation) -> Result<()> {
    let name = source.name();
    ensure!(is_identifier(&name), "operationId: `{name}` cannot be the name of a method");
    ensure!(!TAKEN_METHODS.contains(&name.as_str()), "operationId: the SDK itself uses `{name}`");
    ensure!(source.rest.get("servers").is_none(), "servers: a client has one base URL for all");
    Ok(())
}

fn any_type(name: &str, schema: &Value) -> Result<()> {
    let has = |key: &&str| schema.get(key).is_some();
    ensure!(
        is_identifier(name) && !TAKEN_TYPES.contains(&name),
        "`{name}` cannot be the name of a generated type"
    );
    ensure!(
        !HANDWRITTEN.contains(&name) || !["properties", "enum"].iter().any(has),
        "`{name}` stands for a handwritten type, which has no properties and no enum"
    );
    let shapes: Vec<_> = ["properties", "oneOf", "anyOf"].into_iter().filter(has).collect();
    ensure!(shapes.len() <= 1, "{} cannot stand side by side", shapes.join(" and "));
    Ok(())
}

fn received_type(api: &Api, schema: &Value) -> Result<()> {
    for field in required(schema) {
        let is_withheld = schema["properties"][field]["writeOnly"] == true;
        ensure!(!is_withheld, "`{field}` is required, but being writeOnly it is in no answer");
    }
    let variants: Vec<_> = alternatives(schema).collect();
    for (index, later) in variants.iter().enumerate() {
        if let Some(earlier) = variants[..index].iter().position(|it| swallows(api, it, later)) {
            let [earlier, later] = [earlier, index].map(|index| {
                named(variants[index])
                    .map_or(format!("alternative {}", index + 1), |name| format!("`{name}`"))
            });
            bail!(
                "an answer takes the first alternative that fits, so {later} would be read as \
                 {earlier}: give that a required property of its own, or make the two one object"
            );
        }
    }
    Ok(())
}

/// Whether the struct for `first` reads a value of `second`, and drops what it doesn't know.
/// A discriminator is no help: enums are open, so its every value fits.
fn swallows(api: &Api, first: &Value, second: &Value) -> bool {
    if first["type"] == "array" && second["type"] == "array" {
        return swallows(api, &first["items"], &second["items"]);
    }
    let (first, second) = (api.target(first), api.target(second));
    let has_fields = |schema: &Value| members(&schema["properties"]).next().is_some();
    let is_missed = |field: &str| {
        let property = &first["properties"][field];
        // As `types` reads them, a nullable field and a map may be left out.
        let may_be_absent = is_nullable(property) || property["type"] == "object";
        !may_be_absent && second["properties"].get(field).is_none()
    };
    has_fields(first)
        && (has_fields(second) || second["type"] == "object")
        && !required(first).any(is_missed)
}
