//! How the pages of a list follow each other: `x-pagination`.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::keys::Keys;
use super::vocabulary::Kind;
use super::{Api, Operation, is_nullable, is_required, named, text_of};

pub(crate) struct Pagination<'a> {
    /// The answer's type, and its field for the items. `None` if the answer is the list itself.
    pub(crate) items: Option<(&'a str, &'a str)>,
    /// The parameter that chooses the page.
    pub(crate) parameter: &'a Value,
    pub(crate) by: Paging<'a>,
    /// The field that says how many items the whole list has.
    pub(crate) total: Option<&'a str>,
}

#[derive(Clone, Copy)]
pub(crate) enum Paging<'a> {
    /// With the field that has the next one.
    Cursor(&'a str),
    /// With the number of the first page.
    Number(i64),
    /// With the place of the first item.
    Offset(i64),
}

impl Api {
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
        let mut keys = Keys::of(Kind::Pagination, marks);
        let answer = source.answer().and_then(|body| body.typed()).filter(|it| !is_nullable(it));
        let answer = answer.context("the answer must be JSON, and never null")?;
        let fields = &self.target(answer)["properties"];
        let type_of = |schema: &'a Value| text_of(&self.target(schema)["type"]);

        let items = match (named(answer), keys.take("items").as_str()) {
            (Some(page), Some(items)) if fields[items]["type"] == "array" => Some((page, items)),
            (None, None) if answer["type"] == "array" => None,
            _ => bail!("`items` must name a list in the answer, unless the answer is the list"),
        };
        let name = keys.take("parameter");
        let parameter = source.arguments().find(|it| it["name"] == *name && !is_required(it));
        let parameter = parameter.context("`parameter` must name an optional parameter")?;
        let first =
            parameter["schema"]["default"].as_i64().or(parameter["schema"]["minimum"].as_i64());

        let by = match keys.take("by").as_str() {
            said @ (None | Some("cursor")) => {
                let next = text_of(keys.take("next"));
                let kind = type_of(&fields[next]);
                ensure!(
                    ["string", "integer"].contains(&kind),
                    "`next` must name a string or an integer in the answer, or write `by: page` or `by: offset`"
                );
                // Such a number is most often the page's own, and would fetch that page again.
                ensure!(
                    said.is_some() || kind == "string" || next.to_lowercase().contains("next"),
                    "write `by: page` or `by: offset`, or `by: cursor` if `{next}` is that of the next page"
                );
                Paging::Cursor(next)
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
            "`total` must name an integer in the answer"
        );
        let left = keys.finish().problems;
        ensure!(left.is_empty(), "{}", left.join("; "));
        Ok(Pagination { items, parameter, by, total })
    }
}
