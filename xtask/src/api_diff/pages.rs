//! Rules for `x-pagination`.

use serde_json::json;

use super::differences::{changed, transition};
use super::operations::pair;
use super::{Diff, Finding};
use crate::codegen::Origin;
use crate::spec::{Operation, overlaid};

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
                        _ => Finding::over_time(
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
}
