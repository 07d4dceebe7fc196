//! Reads the default base URL, which is the first of `servers`.

use serde_json::Value;

use super::document::Document;
use super::json::{as_text, list, members, text_of};
use super::keys::{Findings, Keys};
use super::vocabulary::Kind;

/// Returns the first server's URL with its variables' defaults, or an empty string if there is none.
pub(super) fn base_url(servers: &Value, findings: &mut Findings) -> String {
    let mut keys = Keys::of(Kind::Server, &servers[0]);
    let mut url = text_of(keys.take("url")).to_owned();
    for (name, variable) in members(keys.take("variables")) {
        let default = &variable["default"];
        if !default.is_null() {
            url = url.replace(&format!("{{{name}}}"), &as_text(default));
        }
    }
    findings.add("servers", keys.finish());
    for other in list(servers).skip(1) {
        findings.note(format!("servers: {} is not generated: `base_url` chooses it", other["url"]));
    }
    url
}

/// Rejects an operation's own `servers` if their base URL differs from the document's.
pub(super) fn check_own(servers: &Value, document: &Document, findings: &mut Findings) {
    let [own, usual] =
        [servers, &document.root["servers"]].map(|it| base_url(it, &mut Findings::default()));
    if list(servers).count() > 0 && own.trim_end_matches('/') != usual.trim_end_matches('/') {
        findings
            .problems
            .push("servers: a client has one base URL for all, so leave them out".to_owned());
    }
}
