//! The scope that keeps one organization's keys apart from all others in a store.
//!
//! Ledgers store it, so it must never change. As JSON, no part can run into the next.

use std::sync::Arc;

use super::store::Key;

pub(crate) struct Namespace {
    pub(crate) base_url: String,
    /// The one that the user gave the ledger, or empty.
    pub(crate) name: String,
}

/// Whose a scope is.
pub(crate) struct Owner {
    pub(crate) environment: String,
    pub(crate) tenant: Option<String>,
}

impl Namespace {
    pub(super) fn scope(&self, environment: &str, tenant: Option<&str>) -> Arc<str> {
        let parts = match (self.name.as_str(), tenant) {
            // So a client with a namespace can become a tenant of that name, and keep its entries.
            ("", Some(name)) | (name, None) => vec![&self.base_url, environment, name],
            (name, Some(tenant)) => vec![&self.base_url, environment, name, tenant],
        };
        serde_json::json!(parts).to_string().into()
    }

    /// Reads a scope back. `None` if it is of another base URL or namespace.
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

/// A row with no facts, in a scope of its own. With a base URL as its text, it says that the ledger
/// was created for that. With two, and a space between, that the keys of the first have moved to the second.
pub(crate) fn marker(text: &str) -> Key {
    Key { scope: "".into(), text: text.to_owned() }
}

/// The parts of a scope, unless it is of the `unbilled` environment.
fn billed(scope: &str, unbilled: Option<&str>) -> Option<Vec<String>> {
    let parts: Vec<String> = serde_json::from_str(scope).ok()?;
    (Some(parts.get(1)?.as_str()) != unbilled).then_some(parts)
}

/// The marker that has to be there for a key of this scope to be rendered, if one has to.
pub(super) fn marker_for(scope: &str, unbilled: Option<&str>) -> Option<Key> {
    billed(scope, unbilled).map(|parts| marker(&parts[0]))
}

/// What a scope becomes when the API moves. `None` if it stays.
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
