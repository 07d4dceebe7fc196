//! What the spec tells the runtime: whether an operation stores, and how its result is fetched again.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::{Api, Operation, members, text_of};

const FROM_BODY: &str = "$response.body#/";

/// An operation's `replay` link.
pub(crate) struct Replay<'a> {
    /// The GET that fetches the result.
    pub(crate) target: &'a Operation,
    /// Its one path parameter.
    pub(crate) parameter: &'a str,
    /// The members that lead to the result's id in the answer.
    pub(crate) id: Vec<String>,
    /// The members that lead to the hash of the stored file: `x-sha256`.
    pub(crate) sha256: Option<Vec<String>>,
    /// Whether a ledger tells inputs apart by the body alone: `x-input: body`.
    pub(crate) is_known_by_body: bool,
}

impl Operation {
    /// Whether sending it twice may store, and bill, twice.
    pub(crate) fn stores(&self) -> Result<bool> {
        match self.rest.get("x-effect") {
            None => Ok(["POST", "PATCH"].contains(&self.method.as_str())),
            Some(effect) if effect == "stores" => Ok(true),
            Some(effect) if effect == "none" => Ok(false),
            Some(effect) => bail!("x-effect: write `stores` or `none`, not {effect}"),
        }
    }

    /// Its `replay` link as written, if it has one.
    pub(crate) fn replay_link(&self) -> Option<&Value> {
        self.successes().find_map(|(_, response)| response["links"].get("replay"))
    }
}

impl Api {
    pub(crate) fn replay<'a>(&'a self, source: &'a Operation) -> Result<Option<Replay<'a>>> {
        let link = source.replay_link().map(|link| self.read_link(source, link));
        link.transpose().context("links.replay")
    }

    fn read_link<'a>(&'a self, source: &Operation, link: &'a Value) -> Result<Replay<'a>> {
        ensure!(source.stores()?, "the operation stores nothing: leave the link out");
        let id = link["operationId"].as_str().context("name the GET by its `operationId`")?;
        let target = self.operations.iter().find(|operation| operation.id == id);
        let target = target.with_context(|| format!("no operation has the id `{id}`"))?;
        ensure!(
            target.method == "GET" && !target.stores()?,
            "`{id}` must be a GET that stores nothing"
        );
        ensure!(
            target.answer().is_some() && target.answer() == source.answer(),
            "`{id}` must answer with the same schema as this operation"
        );

        let required: Vec<_> = target.arguments().filter(|it| it["required"] == true).collect();
        let given: Vec<_> = members(&link["parameters"]).collect();
        let ([required], [(name, expression)]) = (&required[..], &given[..]) else {
            bail!("`{id}` must require one parameter, the result's id, and the link must give it");
        };
        let parameter = name.strip_prefix("path.").unwrap_or(name);
        ensure!(
            required["in"] == "path" && required["name"] == parameter,
            "`{name}` is not the path parameter of `{id}`"
        );

        let is_known_by_body = match link.get("x-input") {
            None => false,
            Some(input) if input == "body" && source.placeholders().next().is_none() => true,
            Some(_) => bail!("x-input: it can only be `body`, on a path with no parameter"),
        };
        let sha256 = link.get("x-sha256").map(|expression| self.members_of(source, expression));
        Ok(Replay {
            target,
            parameter,
            id: self.members_of(source, expression)?,
            sha256: sha256.transpose().context("x-sha256")?,
            is_known_by_body,
        })
    }

    /// The members that a runtime expression names in the operation's answer.
    fn members_of(&self, source: &Operation, expression: &Value) -> Result<Vec<String>> {
        let pointer = text_of(expression).strip_prefix(FROM_BODY);
        let pointer =
            pointer.with_context(|| format!("write `{FROM_BODY}FIELD`, not {expression}"))?;
        let names: Vec<_> =
            pointer.split('/').map(|name| name.replace("~1", "/").replace("~0", "~")).collect();
        let mut schema = source.output().unwrap_or(&Value::Null);
        for name in &names {
            let property = self.target(schema)["properties"].get(name);
            schema = property.with_context(|| format!("the answer has no field `{name}`"))?;
        }
        ensure!(
            ["string", "integer"].contains(&text_of(&self.target(schema)["type"])),
            "{expression} must be a string or an integer"
        );
        Ok(names)
    }
}
