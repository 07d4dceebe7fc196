//! Reads the spec into one normal form for the API diff, and lowers that to the generator's model.
//!
//! Any valid OpenAPI 3.0 or 3.1 spec can be read, even one that cannot be generated.
//!
//! 1. `document` makes one JSON document from the files, using `yaml`, `bundle` and `overlay`.
//! 2. `spelling` checks each key against the `vocabulary`.
//! 3. `routes` and `webhooks` read the operations. They take each key as they use it, and `keys`
//!    reports what is left.
//! 4. A schema passes through `subtypes`, `dialect`, `compose`, `normalizer` and finally `account`.
//! 5. `refusals` removes what cannot be generated, and `lower` builds the typed model from the rest.

mod account;
mod api;
mod body;
mod bundle;
mod compose;
mod constants;
mod conventions;
mod dialect;
mod discriminator;
mod document;
mod effects;
mod encoding;
mod json;
mod keys;
mod limits;
mod lower;
mod media;
mod normalizer;
mod notes;
mod operation;
mod overlay;
pub(crate) mod own_spec;
mod pagination;
mod parameter;
mod prose;
mod refusals;
mod routes;
mod schema;
mod secrets;
mod security;
mod servers;
mod spelling;
mod subtypes;
mod unquoted;
mod unused;
mod vocabulary;
mod webhooks;
mod yaml;

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use crate::model::Credentials;
use crate::names::NameAllocator;
pub use api::Api;
pub(crate) use body::Body;
pub use bundle::Read;
pub use document::Document;
use json::pointer_to;
pub(crate) use json::{
    as_text, has_a_reference, keys_of, list, members, only, overlaid, text_of, texts, without,
};
pub use keys::ANNOTATIONS_AND_LIMITS;
pub(crate) use keys::Findings;
use keys::Keys;
pub(crate) use limits::{LOWER_BOUNDS, OTHER_LIMITS, UPPER_BOUNDS};
pub(crate) use media::is_json;
use normalizer::Normalizer;
pub use notes::Note;
pub(crate) use operation::Operation;
pub(crate) use overlay::overlay_of;
pub(crate) use prose::{DOC_KEYS, without_docs};
pub use refusals::Refusal;
pub(crate) use schema::{
    alternatives, children, chosen_name, empty_is_absent, formerly, has_format, is_any, is_enum,
    is_nullable, is_required, is_secret, named, required, requires, rust_format, tags, union_key,
};
pub(crate) use security::credentials_for;
use spelling::{KeyCheck, is_within};
use vocabulary::{Kind, METHODS};
pub(crate) use webhooks::Webhook;

/// The spec's path, relative to the project's root.
pub const SPEC: &str = "openapi/poli-page.yaml";

/// The handwritten methods of `Client`, and the other names that generated code defines or calls.
/// Never remove a name from this list: that would rename a released method.
const RESERVED_METHODS: &[&str] = &[
    "account",
    "assemble",
    "base_url",
    "batch",
    "blocking",
    "builder",
    "call_options",
    "clone",
    "default_base_url",
    "download",
    "environment",
    "from_env",
    "into",
    "ledger",
    "ledger_keys",
    "new",
    "publish_folder",
    "render_and_save",
    "render_pdf",
    "render_to_file",
    "request",
    "set_api_key",
    "shutdown",
    "tenant",
    "to_owned",
    "try_into",
    "verify",
    "verify_bytes",
    "verify_file",
    "verify_hash",
];

impl Api {
    /// Reads the spec of the project at `root`.
    pub fn load(root: &Path) -> Result<Self> {
        Ok(Self::of(Document::open(&root.join(SPEC))?))
    }

    /// Parses a spec from a single YAML or JSON string.
    pub fn parse(text: &str) -> Result<Self> {
        Ok(Self::of(Document::parse(text)?))
    }

    /// Converts a document to normal form.
    #[must_use]
    pub fn of(mut document: Document) -> Self {
        let spelling = KeyCheck::of(&document.root);
        subtypes::list_subtypes(&mut document);
        let mut keys = Keys::of(Kind::Root, &document.root);
        keys.take("openapi");
        keys.findings.extend(spelling.findings());
        let unused = unused::components(keys.take("components"), &document.root);
        keys.findings.notes.extend(unused);
        let base_url = servers::base_url(keys.take("servers"), &mut keys.findings);
        // The findings are discarded here, since each operation that inherits `security` reports them.
        let default_credentials =
            match security::read(keys.take("security"), &document, &mut Findings::default()) {
                Credentials::None => Credentials::Bearer,
                credentials => credentials,
            };
        let conventions = conventions::read(keys.take("x-conventions"), &mut keys.findings);

        let mut normalizer = Normalizer::new(&document);
        let found = routes::find(keys.take("paths"), &document, &mut keys.findings);
        let (mut operations, mut webhooks) = read_operations(found, &mut normalizer);
        for (name, item) in members(keys.take("webhooks")) {
            let blank = Webhook { name: name.clone(), ..Webhook::default() };
            webhooks.extend(webhooks::read(&blank, item, &mut normalizer));
        }
        let mut findings = keys.finish();
        assign_key_problems(&spelling, &mut operations, &mut findings);

        normalizer.define_pending();
        webhooks.iter_mut().for_each(|it| it.read_parameters_and_responses(&mut normalizer));
        findings.note_all(std::mem::take(&mut normalizer.names.rename_notes));
        let (schemas, written_alternatives) = normalizer.finish();
        let document = Arc::new(document);
        Self {
            operations,
            schemas,
            written_alternatives,
            webhooks,
            base_url,
            default_credentials,
            conventions,
            document,
            findings,
        }
    }
}

/// Returns the operations, sorted by route, and their callbacks.
fn read_operations(
    mut found: Vec<routes::UnreadOperation>,
    normalizer: &mut Normalizer,
) -> (Vec<Operation>, Vec<Webhook>) {
    // An explicit `operationId` gets its name first. After that, the earlier in the file wins.
    let document = normalizer.document;
    found.sort_by_key(|it| (it.operation.id.is_empty(), it.operation.place_in(document)));
    let mut names = NameAllocator::snake(RESERVED_METHODS, "operation");
    let (mut operations, mut callbacks) = (Vec::new(), Vec::new());
    for mut found in found {
        let (id, by_route) = (&found.operation.id, found.operation.route().replace('{', " by "));
        let words = if id.is_empty() { &by_route } else { id };
        found.operation.name = names.allocate(words, chosen_name(found.source));
        found.operation.findings.note_all(std::mem::take(&mut names.rename_notes));
        let (operation, own_callbacks) = found.read(normalizer);
        operations.push(operation);
        callbacks.extend(own_callbacks);
    }
    let rank = |method: &str| METHODS.iter().position(|it| it.eq_ignore_ascii_case(method));
    operations.sort_by_key(|operation| (operation.path.clone(), rank(&operation.method)));
    (operations, callbacks)
}

/// Moves each misspelling from the document's `findings` to the operations that can reach it.
fn assign_key_problems(spelling: &KeyCheck, operations: &mut [Operation], findings: &mut Findings) {
    for (problem, reach) in spelling.problems_with_referrers() {
        for operation in operations.iter_mut() {
            let path = pointer_to("/paths", &operation.path);
            let [own, shared] =
                [&operation.method.to_lowercase(), "parameters"].map(|key| pointer_to(&path, key));
            // A path that is a `$ref` affects all its operations. A misspelt method affects none.
            let is_reference = reach.len() > 1 && reach.contains(path.as_str());
            if is_reference || reach.iter().any(|at| is_within(at, &own) || is_within(at, &shared))
            {
                let within = problem.strip_prefix(&format!("{}: ", operation.route()));
                operation.findings.problems.push(within.unwrap_or(&problem).to_owned());
                findings.problems.retain(|other| *other != problem);
            }
        }
    }
}
