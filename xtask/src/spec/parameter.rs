//! Converts parameters and response headers to normal form.
//!
//! Each gets a `schema`, and an explicit `style` and `explode`. One whose `content` is JSON gets
//! the style `json`.

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::json::{members, overlaid, text_of, without};
use super::keys::{Findings, Keys};
use super::media;
use super::normalizer::Normalizer;
use super::vocabulary::Kind;

/// The styles of a query parameter, with the default first.
pub(super) const QUERY_STYLES: [&str; 4] =
    ["form", "spaceDelimited", "pipeDelimited", "deepObject"];

/// Normalizes a parameter. `owner` is the prefix of its type's name, if it needs one.
pub(super) fn read(
    source: &Value,
    owner: &str,
    normalizer: &mut Normalizer,
    findings: &mut Findings,
) -> Result<Value> {
    let source = normalizer.document.resolve(source).context("parameters")?;
    let mut keys = Keys::of(Kind::Parameter, source);
    let name = keys.take("name").as_str().context("a parameter has no `name`")?;
    let place = text_of(keys.take("in"));
    let styles: &[&str] = match place {
        "query" => &QUERY_STYLES,
        "cookie" => &["form"],
        "header" | "path" => &["simple"],
        _ => bail!("parameter {name:?}: `in` must be path, query, header or cookie"),
    };
    if place == "header" {
        check_header_name(name, &mut keys.findings);
    }

    let mut normal = read_value(&mut keys, styles, place, &format!("{owner} {name}"), normalizer);
    normal["required"] = (keys.take("required") == true || place == "path").into();
    normal["allowReserved"] = (place == "query" && keys.take("allowReserved") == true).into();
    keys.note("allowReserved", "has no effect outside a query");
    keys.take("x-rust-name");
    if normal["schema"]["nullable"] == true {
        keys.findings
            .note("`nullable` is not generated: the parameter has a value, or is left out");
    }
    findings.add(format!("parameter {name:?}"), keys.finish());
    Ok(overlaid(source, &normal))
}

pub(super) fn read_header(
    name: &str,
    source: &Value,
    owner: &str,
    normalizer: &mut Normalizer,
    findings: &mut Findings,
) -> Result<Value> {
    let source = normalizer.document.resolve(source)?;
    let mut keys = Keys::of(Kind::Header, source);
    check_header_name(name, &mut keys.findings);
    let mut normal =
        read_value(&mut keys, &["simple"], "header", &format!("{owner} {name}"), normalizer);
    let expand = |schema| normalizer.composer.expand(schema).unwrap_or_default();
    if normal["style"] != "json" && expand(&source["schema"])["type"] == "object" {
        keys.findings.note("an object in a header is not generated: it is read as text");
        normal["schema"] = json!({ "type": "string" });
    }
    // Each header is read as an `Option`, so that a missing one never loses a paid response.
    keys.take("required");
    keys.take("x-rust-name");
    keys.note("allowReserved", "has no effect outside a query");
    findings.add(format!("header `{name}`"), keys.finish());
    Ok(overlaid(source, &normal))
}

/// Takes the `schema` and its style, or else the `content`.
fn read_value(
    keys: &mut Keys,
    styles: &[&str],
    place: &str,
    type_name: &str,
    normalizer: &mut Normalizer,
) -> Value {
    let offers: Vec<_> = members(keys.take("content")).collect();
    let [(media, entry), others @ ..] = &offers[..] else {
        let mut normal = read_style(keys, styles, &format!("a {place}"));
        let source = keys.take("schema");
        normal["schema"] = normalizer.schema(source, type_name);
        normal["$written"] = source.clone();
        return normal;
    };
    if !others.is_empty() {
        keys.findings.problems.push("content: give it one media type".to_owned());
    }
    keys.refuse("schema", "write it or `content`, and not both");
    keys.note("style", "has no effect beside `content`");
    keys.note("explode", "has no effect beside `content`");

    let content = json!({ *media: without(entry, &["schema"]) });
    let mut entry = Keys::of(Kind::MediaType, entry);
    let source = entry.take("schema");
    let (mut schema, mut style) = (normalizer.schema(source, type_name), "json");
    if !media::is_json(&media::canonicalize(media)) {
        style = styles[0];
        let kind = normalizer.composer.expand(source).unwrap_or_default()["type"].clone();
        if ["object", "array", ""].contains(&text_of(&kind)) {
            entry.findings.note("`schema` is not generated: the value is text");
            schema = json!({ "type": "string" });
        }
    }
    entry.note("encoding", "has no effect: the SDK writes no form here");
    keys.findings.add(media, entry.finish());
    json!({ "schema": schema, "$written": source, "style": style, "explode": false, "content": content })
}

/// Takes `style` and `explode`. The first of `styles` is the default.
pub(super) fn read_style(keys: &mut Keys, styles: &[&str], place: &str) -> Value {
    let style = keys.take("style").as_str().unwrap_or(styles[0]);
    if !styles.contains(&style) {
        keys.findings.problems.push(format!("in {place}, use the style {}", styles.join(" or ")));
    }
    json!({ "style": style, "explode": keys.take("explode").as_bool().unwrap_or(style == "form") })
}

pub(super) fn check_header_name(name: &str, findings: &mut Findings) {
    let is_token = |c: char| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c);
    if name.is_empty() || !name.chars().all(is_token) {
        findings.problems.push("write a header's name in letters, digits and `-`".to_owned());
    }
}
