//! What the spec tells the runtime: whether an operation stores, how its result is fetched again,
//! and how its pages follow each other.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::{Api, Operation, is_nullable, members, named, text_of};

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

/// An operation's `x-pagination`.
#[derive(PartialEq)]
pub(crate) struct Pagination<'a> {
    /// The answer's type, and its fields for the page's items and for the next cursor.
    pub(crate) page: &'a str,
    pub(crate) items: &'a str,
    pub(crate) next: &'a str,
    /// The parameter that takes the cursor.
    pub(crate) parameter: &'a Value,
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

    pub(crate) fn pagination<'a>(
        &'a self,
        source: &'a Operation,
    ) -> Result<Option<Pagination<'a>>> {
        let marks =
            source.rest.get("x-pagination").map(|marks| self.read_pagination(source, marks));
        marks.transpose().context("x-pagination")
    }

    fn read_pagination<'a>(
        &'a self,
        source: &'a Operation,
        marks: &'a Value,
    ) -> Result<Pagination<'a>> {
        let [items, next, name] = ["items", "next", "parameter"].map(|key| text_of(&marks[key]));
        let answer = source.answer().and_then(|body| body.typed()).filter(|it| !is_nullable(it));
        let page = answer.and_then(named).context("the answer must be one JSON object")?;
        let fields = &self.schemas[page]["properties"];
        ensure!(fields[items]["type"] == "array", "`items` must name a list in the answer");
        ensure!(
            ["string", "integer"].contains(&text_of(&self.target(&fields[next])["type"])),
            "`next` must name a string or an integer in the answer"
        );
        let parameter = source.arguments().find(|it| it["name"] == name && it["required"] == false);
        let parameter = parameter.context("`parameter` must name an optional parameter")?;
        Ok(Pagination { page, items, next, parameter })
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
            target.answer().zip(source.answer()).is_some_and(|(one, other)| one.is_like(&other)),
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
        let mut schema = source.outputs().next().unwrap_or(&Value::Null);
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
