//! Reads `x-pagination`, which says how a list is paginated.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::keys::Keys;
use super::vocabulary::Kind;
use super::{Api, Operation, is_nullable, is_required, named, text_of};
use crate::model::{Pagination, Paging};

impl Api {
    pub(crate) fn pagination(&self, source: &Operation) -> Result<Option<Pagination>> {
        let extension = source
            .rest
            .get("x-pagination")
            .map(|extension| self.read_pagination(source, extension));
        extension.transpose().context("x-pagination")
    }

    fn read_pagination<'a>(
        &'a self,
        source: &'a Operation,
        extension: &'a Value,
    ) -> Result<Pagination> {
        let mut keys = Keys::of(Kind::Pagination, extension);
        let response =
            source.response().and_then(|body| body.typed()).filter(|it| !is_nullable(it));
        let response = response.context("the response must be JSON, and never null")?;
        let fields = &self.target(response)["properties"];
        let type_of = |schema: &'a Value| text_of(&self.target(schema)["type"]);

        let items = match (named(response), keys.take("items").as_str()) {
            (Some(_), Some(items)) if fields[items]["type"] == "array" => Some(items.to_owned()),
            (None, None) if response["type"] == "array" => None,
            _ => bail!("`items` must name a list in the response, unless the response is the list"),
        };
        let name = keys.take("parameter");
        let parameter = source.arguments().find(|it| it["name"] == *name && !is_required(it));
        let parameter = parameter.context("`parameter` must name an optional parameter")?;
        let first =
            parameter["schema"]["default"].as_i64().or(parameter["schema"]["minimum"].as_i64());

        let by = match keys.take("by").as_str() {
            declared @ (None | Some("cursor")) => {
                let next = text_of(keys.take("next"));
                let kind = type_of(&fields[next]);
                ensure!(
                    ["string", "integer"].contains(&kind),
                    "`next` must name a string or an integer in the response, or write `by: page` or `by: offset`"
                );
                // An integer is usually the current page's number, which would fetch that page again.
                ensure!(
                    declared.is_some() || kind == "string" || next.to_lowercase().contains("next"),
                    "write `by: page` or `by: offset`, or `by: cursor` if `{next}` is that of the next page"
                );
                Paging::Cursor(next.to_owned())
            }
            Some("page" | "offset") if type_of(&parameter["schema"]) != "integer" => {
                bail!("`parameter` must name an integer")
            }
            Some("page") => Paging::Number(
                first.context("give the parameter the first page's number as its `default`")?,
            ),
            Some("offset") => Paging::Offset(first.unwrap_or(0)),
            Some(other) => bail!("by: write `cursor`, `page` or `offset`, not `{other}`"),
        };
        let total = if let Paging::Cursor(_) = by { None } else { keys.take("total").as_str() };
        ensure!(
            total.is_none_or(|total| type_of(&fields[total]) == "integer"),
            "`total` must name an integer in the response"
        );
        let left = keys.finish().problems;
        ensure!(left.is_empty(), "{}", left.join("; "));
        Ok(Pagination {
            items,
            parameter: text_of(name).to_owned(),
            by,
            total: total.map(str::to_owned),
        })
    }
}
