//! Reads the runtime's policy from the spec: whether an operation stores anything, how its result
//! is fetched again, and what each error code means.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::keys::Keys;
use super::vocabulary::Kind;
use super::{Api, Operation, formerly, is_required, keys_of, list, members, text_of, texts};
use crate::model::{CodeFacts, ERROR_CODE, Effect, Member, Replay};

const FROM_BODY: &str = "$response.body#/";

fn code_facts(details: &Value) -> CodeFacts {
    let statuses = list(&details["statuses"]).filter(|_| details["beforeAnyWork"] == true);
    let statuses = statuses.filter_map(|status| u16::try_from(status.as_u64()?).ok());
    CodeFacts {
        is_never_retried: details["neverRetried"] == true,
        before_any_work: statuses.collect(),
        stops_batch: details["stopsBatch"] == true,
        is_per_document: details["perDocument"] == true,
    }
}

impl Operation {
    pub(crate) fn effect(&self) -> Result<Effect> {
        match self.rest.get("x-effect") {
            None if ["POST", "PATCH"].contains(&self.method.as_str()) => Ok(Effect::Stores),
            None => Ok(Effect::None),
            Some(effect) if effect == "stores" => Ok(Effect::Stores),
            Some(effect) if effect == "deduplicates" => Ok(Effect::Deduplicates),
            Some(effect) if effect == "none" => Ok(Effect::None),
            Some(effect) => {
                bail!("x-effect: write `stores`, `deduplicates` or `none`, not {effect}")
            }
        }
    }

    /// Returns whether the operation may store something, and so be billed.
    pub(crate) fn stores(&self) -> Result<bool> {
        Ok(self.effect()? != Effect::None)
    }

    /// Returns the operation's `replay` link as written, if it has one.
    pub(crate) fn replay_link(&self) -> Option<&Value> {
        self.successes().find_map(|(_, response)| response["links"].get("replay"))
    }
}

impl Api {
    /// Returns every value of `ErrorCode`, with its properties.
    pub(crate) fn error_codes(&self) -> BTreeMap<&str, CodeFacts> {
        let schema = self.schemas.get(ERROR_CODE).unwrap_or(&Value::Null);
        let codes = texts(&schema["enum"]);
        codes.map(|code| (code, code_facts(&schema["x-values"][code]))).collect()
    }

    pub(crate) fn replay(&self, source: &Operation) -> Result<Option<Replay>> {
        let link = source.replay_link().map(|link| self.read_link(source, link));
        link.transpose().context("links.replay")
    }

    fn read_link(&self, source: &Operation, link: &Value) -> Result<Replay> {
        ensure!(source.stores()?, "the operation stores nothing: leave the link out");
        let mut links =
            source.successes().filter_map(|(_, response)| response["links"].get("replay"));
        ensure!(
            links.all(|other| other == link),
            "it must be the same in each response that has it"
        );
        let mut keys = Keys::of(Kind::Link, link);
        let id = keys.take("operationId").as_str().context("name the GET by its `operationId`")?;
        let target = self.operations.iter().find(|operation| operation.id == id);
        let target = target.with_context(|| format!("no operation has the id `{id}`"))?;
        ensure!(
            target.method == "GET" && !target.stores()?,
            "`{id}` must be a GET that stores nothing"
        );
        ensure!(
            target
                .response()
                .zip(source.response())
                .is_some_and(|(one, other)| one.is_like(&other)),
            "`{id}` must respond with the same schema as this operation"
        );

        let required: Vec<_> = target.arguments().filter(|it| is_required(it)).collect();
        let given: Vec<_> = members(keys.take("parameters")).collect();
        let ([required], [(name, expression)]) = (&required[..], &given[..]) else {
            bail!("`{id}` must require one parameter, the result's id, and the link must give it");
        };
        let parameter = name.strip_prefix("path.").unwrap_or(name);
        ensure!(
            required["in"] == "path" && required["name"] == parameter,
            "`{name}` is not the path parameter of `{id}`"
        );

        let is_known_by_body = match keys.take("x-input") {
            Value::Null => false,
            input if input == "body" && !source.path.contains(['{', '?']) => true,
            _ => bail!("x-input: it can only be `body`, on a path with no parameter"),
        };
        let sha256 =
            keys.take_if_given("x-sha256").map(|expression| self.members_of(source, expression));
        let left = keys.finish().problems;
        ensure!(left.is_empty(), "{}", left.join("; "));
        Ok(Replay {
            operation: target.name.clone(),
            path: target.path.clone(),
            parameter: parameter.to_owned(),
            id: self.members_of(source, expression)?,
            sha256: sha256.transpose().context("x-sha256")?,
            is_known_by_body,
        })
    }

    /// Returns the chain of response fields that an OpenAPI runtime expression refers to.
    fn members_of(&self, source: &Operation, expression: &Value) -> Result<Vec<Member>> {
        let pointer = text_of(expression).strip_prefix(FROM_BODY);
        let pointer =
            pointer.with_context(|| format!("write `{FROM_BODY}FIELD`, not {expression}"))?;
        let mut members = Vec::new();
        let mut schema = source.outputs().next().unwrap_or(&Value::Null);
        for name in keys_of(&format!("/{pointer}")) {
            let property = self.target(schema)["properties"].get(&name);
            schema = property.with_context(|| format!("the response has no field `{name}`"))?;
            members.push([name].into_iter().chain(formerly(schema).map(str::to_owned)).collect());
        }
        ensure!(
            ["string", "integer"].contains(&text_of(&self.target(schema)["type"])),
            "{expression} must be a string or an integer"
        );
        Ok(members)
    }
}
