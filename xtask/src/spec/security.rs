//! Reads `security`, which says how an operation sends the API key.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::document::Document;
use super::json::{list, members, text_of};
use super::keys::{Findings, Keys};
use super::parameter::check_header_name;
use super::vocabulary::Kind;
use crate::model::Credentials;

/// Returns the credentials for the first requirement that a single API key can meet.
pub(super) fn read(
    requirements: &Value,
    document: &Document,
    findings: &mut Findings,
) -> Credentials {
    // An empty requirement makes the key optional. A client always has a key, so it is still sent.
    let is_optional = list(requirements).any(|it| *it == serde_json::json!({}));
    let requirements: Vec<_> =
        list(requirements).filter(|it| members(it).count() > 0 || !it.is_object()).collect();
    let mut obstacles = Vec::new();
    for requirement in &requirements {
        match meet(requirement, document) {
            Ok((name, credentials, own_findings)) => {
                findings.add(format!("security: `{name}`"), own_findings);
                if requirements.len() > 1 {
                    findings.note(format!(
                        "security: of several requirements, only `{name}` is generated"
                    ));
                }
                return credentials;
            }
            Err(obstacle) => obstacles.push(format!("security: {obstacle:#}")),
        }
    }
    if is_optional {
        findings.note_all(obstacles);
    } else {
        findings.problems.extend(obstacles);
    }
    Credentials::None
}

/// Returns how the SDK would send the key under one requirement, if it can meet that requirement.
pub(crate) fn credentials_for(requirement: &Value, document: &Document) -> Option<Credentials> {
    meet(requirement, document).ok().map(|(_, credentials, _)| credentials)
}

fn meet<'a>(
    requirement: &'a Value,
    document: &Document,
) -> Result<(&'a str, Credentials, Findings)> {
    // The scopes of a scheme are ignored, because the server checks them.
    let names: Vec<_> = members(requirement).map(|(name, _)| name).collect();
    let [name] = names[..] else { bail!("a client has one key, so name one scheme at a time") };
    let scheme = document.root["components"]["securitySchemes"].get(name);
    let scheme =
        scheme.with_context(|| format!("`{name}` is not in `components.securitySchemes`"))?;

    let mut keys = Keys::of(Kind::SecurityScheme, document.resolve(scheme)?);
    let credentials = match text_of(keys.take("type")) {
        "http" => match text_of(keys.take("scheme")).to_lowercase().as_str() {
            "bearer" => Credentials::Bearer,
            "basic" => Credentials::Basic,
            other => bail!("`{name}` has the scheme `{other}`: use bearer or basic"),
        },
        "apiKey" => {
            ensure!(
                keys.take("in") == "header",
                "`{name}` must be in a header, which no log shows"
            );
            let header = text_of(keys.take("name"));
            check_header_name(header, &mut keys.findings);
            Credentials::Header(header.to_lowercase())
        }
        "oauth2" | "openIdConnect" => {
            for key in ["flows", "openIdConnectUrl"] {
                keys.note(key, "is not generated: give the client an access token as its key");
            }
            Credentials::Bearer
        }
        other => {
            bail!("`{name}` has the type `{other}`: use http, apiKey, oauth2 or openIdConnect")
        }
    };
    for key in ["name", "in", "scheme", "flows", "openIdConnectUrl"] {
        keys.note(key, "has no effect on a scheme of this type");
    }
    Ok((name, credentials, keys.finish()))
}
