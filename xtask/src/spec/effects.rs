//! What the spec tells the policy: whether an operation stores, how its result is fetched again,
//! and what each error code shows.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::keys::Keys;
use super::vocabulary::Kind;
use super::{Api, ERROR_CODE, Operation, formerly, is_required, list, members, text_of, texts};

const FROM_BODY: &str = "$response.body#/";

/// An operation's `replay` link.
pub(crate) struct Replay<'a> {
    /// The GET that fetches the result.
    pub(crate) target: &'a Operation,
    /// Its one path parameter.
    pub(crate) parameter: &'a str,
    /// The members that lead to the result's id in the answer.
    pub(crate) id: Vec<Member>,
    /// The members that lead to the hash of the stored file: `x-sha256`.
    pub(crate) sha256: Option<Vec<Member>>,
    /// Whether a ledger tells inputs apart by the body alone: `x-input: body`.
    pub(crate) is_known_by_body: bool,
}

/// The names that one member of an answer is read by: its own, and then any former one.
pub(crate) type Member = Vec<String>;

/// An operation's `x-effect`. The later ones are the graver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effect {
    None,
    Deduplicates,
    Stores,
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::None => "none",
            Self::Deduplicates => "deduplicates",
            Self::Stores => "stores",
        })
    }
}

/// What `x-values` says of an error code.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct CodeFacts {
    pub(crate) is_never_retried: bool,
    /// Its statuses, if it is marked `beforeAnyWork`.
    pub(crate) before_any_work: Vec<u16>,
    pub(crate) stops_batch: bool,
    pub(crate) is_per_document: bool,
}

impl CodeFacts {
    fn of(details: &Value) -> Self {
        let statuses = list(&details["statuses"]).filter(|_| details["beforeAnyWork"] == true);
        let statuses = statuses.filter_map(|status| u16::try_from(status.as_u64()?).ok());
        Self {
            is_never_retried: details["neverRetried"] == true,
            before_any_work: statuses.collect(),
            stops_batch: details["stopsBatch"] == true,
            is_per_document: details["perDocument"] == true,
        }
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

    /// Whether it may store, and bill.
    pub(crate) fn stores(&self) -> Result<bool> {
        Ok(self.effect()? != Effect::None)
    }

    /// Its `replay` link as written, if it has one.
    pub(crate) fn replay_link(&self) -> Option<&Value> {
        self.successes().find_map(|(_, response)| response["links"].get("replay"))
    }
}

impl Api {
    /// Every value of `ErrorCode`.
    pub(crate) fn error_codes(&self) -> BTreeMap<&str, CodeFacts> {
        let schema = self.schemas.get(ERROR_CODE).unwrap_or(&Value::Null);
        let codes = texts(&schema["enum"]);
        codes.map(|code| (code, CodeFacts::of(&schema["x-values"][code]))).collect()
    }

    pub(crate) fn replay<'a>(&'a self, source: &'a Operation) -> Result<Option<Replay<'a>>> {
        let link = source.replay_link().map(|link| self.read_link(source, link));
        link.transpose().context("links.replay")
    }

    fn read_link<'a>(&'a self, source: &Operation, link: &'a Value) -> Result<Replay<'a>> {
        ensure!(source.stores()?, "the operation stores nothing: leave the link out");
        let mut links = source.successes().filter_map(|(_, answer)| answer["links"].get("replay"));
        ensure!(links.all(|other| other == link), "each success that has it must have the same");
        let mut keys = Keys::of(Kind::Link, link);
        let id = keys.take("operationId").as_str().context("name the GET by its `operationId`")?;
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
            target,
            parameter,
            id: self.members_of(source, expression)?,
            sha256: sha256.transpose().context("x-sha256")?,
            is_known_by_body,
        })
    }

    /// The members that a runtime expression names in the operation's answer.
    fn members_of(&self, source: &Operation, expression: &Value) -> Result<Vec<Member>> {
        let pointer = text_of(expression).strip_prefix(FROM_BODY);
        let pointer =
            pointer.with_context(|| format!("write `{FROM_BODY}FIELD`, not {expression}"))?;
        let mut members = Vec::new();
        let mut schema = source.outputs().next().unwrap_or(&Value::Null);
        for name in pointer.split('/').map(|name| name.replace("~1", "/").replace("~0", "~")) {
            let property = self.target(schema)["properties"].get(&name);
            schema = property.with_context(|| format!("the answer has no field `{name}`"))?;
            members.push([name].into_iter().chain(formerly(schema).map(str::to_owned)).collect());
        }
        ensure!(
            ["string", "integer"].contains(&text_of(&self.target(schema)["type"])),
            "{expression} must be a string or an integer"
        );
        Ok(members)
    }
}
