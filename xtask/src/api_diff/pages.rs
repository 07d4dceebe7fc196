//! Rules for `x-pagination`.

use serde_json::{Value, json};

use super::differences::{changed, transition};
use super::operations::pair;
use super::{Diff, Finding};
use crate::codegen::Origin;
use crate::spec::{Operation, formerly, overlaid, text_of};

impl Diff<'_> {
    pub(super) fn pagination(&mut self, label: &str, old: &Operation, new: &Operation) {
        let origins = [pair(old, new, Origin::Pagination)];
        let spelt_out = |pages| overlaid(&json!({ "by": "cursor" }), pages);
        match [old, new].map(|it| it.rest.get("x-pagination").map(spelt_out)) {
            [None, None] => {}
            [Some(before), Some(after)] => {
                for (key, before, after) in changed(&before, &after) {
                    let finding = match key {
                        "total" => Finding::Safe,
                        "items" | "next" if self.is_still_read(old, before, after) => Finding::Safe,
                        _ => Finding::multi_request(
                            "Deployed programs go from page to page in the old way.",
                        ),
                    };
                    let text =
                        format!("{label}: `{key}` of `x-pagination` {}", transition(before, after));
                    self.record(text, finding, &origins);
                }
            }
            [before, after] => {
                let text = format!(
                    "{label}: `x-pagination` {}",
                    transition(before.as_ref(), after.as_ref())
                );
                self.record(text, Finding::Safe, &origins);
            }
        }
    }

    /// Returns whether deployed programs can read a field of the page under its new name.
    fn is_still_read(
        &self,
        old: &Operation,
        before: Option<&Value>,
        after: Option<&Value>,
    ) -> bool {
        let Some(((page, before), after)) = old.response().zip(before).zip(after) else {
            return false;
        };
        let field = &self.old.target(page.schema())["properties"][text_of(before)];
        formerly(field) == Some(text_of(after))
    }
}
