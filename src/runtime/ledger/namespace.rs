//! The scope that keeps one organization's keys apart from all others in a store.
//!
//! Scopes are persisted, so their format must never change. JSON keeps their parts unambiguous.

use std::sync::Arc;

use super::store::Key;

pub(crate) struct Namespace {
    pub(crate) base_url: String,
    /// The namespace that the user set on the ledger, or an empty string.
    pub(crate) name: String,
}

/// The environment and tenant that a scope belongs to.
pub(crate) struct Owner {
    pub(crate) environment: String,
    pub(crate) tenant: Option<String>,
}

impl Namespace {
    pub(super) fn scope(&self, environment: &str, tenant: Option<&str>) -> Arc<str> {
        let parts = match (self.name.as_str(), tenant) {
            // Sharing a scope lets a namespaced client become a tenant of that name and keep its keys.
            ("", Some(name)) | (name, None) => vec![&self.base_url, environment, name],
            (name, Some(tenant)) => vec![&self.base_url, environment, name, tenant],
        };
        serde_json::json!(parts).to_string().into()
    }

    /// Parses a scope, or returns `None` if it belongs to another base URL or namespace.
    pub(crate) fn owner(&self, scope: &str) -> Option<Owner> {
        let parts: Vec<String> = serde_json::from_str(scope).ok()?;
        let [base_url, environment, names @ ..] = parts.as_slice() else { return None };
        let tenant = match names {
            [name] if *name == self.name => None,
            [tenant] if self.name.is_empty() => Some(tenant.clone()),
            [name, tenant] if *name == self.name => Some(tenant.clone()),
            _ => return None,
        };
        (*base_url == self.base_url).then(|| Owner { environment: environment.clone(), tenant })
    }
}

/// Returns the key of a marker: a row with no facts, in the empty scope. `text` is a base URL that
/// the ledger was created for, or `OLD NEW` to record that keys have moved between two base URLs.
pub(crate) fn marker(text: &str) -> Key {
    Key { scope: "".into(), text: text.to_owned() }
}

/// Returns the parts of a scope, unless it belongs to the `unbilled` environment.
fn billed(scope: &str, unbilled: Option<&str>) -> Option<Vec<String>> {
    let parts: Vec<String> = serde_json::from_str(scope).ok()?;
    (Some(parts.get(1)?.as_str()) != unbilled).then_some(parts)
}

/// Returns the marker that must exist before a key of this scope is rendered, if one is required.
pub(super) fn marker_for(scope: &str, unbilled: Option<&str>) -> Option<Key> {
    billed(scope, unbilled).map(|parts| marker(&parts[0]))
}

/// Returns the new scope after the API moves between base URLs, or `None` if it is unaffected.
pub(crate) fn moved_scope(
    scope: &str,
    from: &str,
    to: &str,
    unbilled: Option<&str>,
) -> Option<Arc<str>> {
    let mut parts = billed(scope, unbilled).filter(|parts| parts[0] == from)?;
    to.clone_into(&mut parts[0]);
    Some(serde_json::json!(parts).to_string().into())
}

#[cfg(test)]
mod tests {
    use super::Namespace;

    #[test]
    fn scope_is_the_one_that_released_ledgers_hold_and_reads_back() {
        for (name, tenant, scope) in [
            ("", None, r#"["u","live",""]"#),
            ("app", None, r#"["u","live","app"]"#),
            ("", Some("a\",\"b"), r#"["u","live","a\",\"b"]"#),
            ("app", Some("acme"), r#"["u","live","app","acme"]"#),
        ] {
            let namespace = Namespace { base_url: "u".into(), name: name.into() };
            assert_eq!(&*namespace.scope("live", tenant), scope);
            assert_eq!(namespace.owner(scope).unwrap().tenant.as_deref(), tenant);
            assert!(namespace.owner(r#"["u","live","other","acme"]"#).is_none());
            assert!(namespace.owner(&scope.replace("\"u\"", "\"v\"")).is_none());
        }
    }
}
