//! Validates render data against a template's mock file.

mod shape;
mod spelling;

use std::fmt;

use serde::Serialize;
use shape::{Mismatches, Shape};

use crate::error::Error;
use crate::types::RenderRequest;
use crate::wire::Data;

/// A project's template, which builds render requests only from data that matches its mock file.
///
/// The API renders and bills whatever data it gets. This check runs first, and sends nothing.
///
/// ```
/// use polipage::Template;
/// use serde_json::json;
///
/// let mock = r#"{ "name": "Ada", "note": "Thanks", "items": [{ "price": 9.5 }] }"#;
/// let invoice = Template::new("billing", "invoice", mock)?.optional("note");
/// invoice.request(&json!({ "name": "Bo", "items": [{ "price": 4 }] }))?;
///
/// let error = invoice.request(&json!({ "nmae": "Bo", "items": [{ "price": "4" }] })).unwrap_err();
/// assert_eq!(Vec::from_iter(error.issues().unwrap().keys()), ["items[0].price", "name", "nmae"]);
/// # Ok::<(), polipage::Error>(())
/// ```
#[derive(Clone)]
pub struct Template {
    mock: RenderRequest,
    shape: Shape,
    /// The fields that were marked optional but do not exist in the mock.
    unknown_fields: Vec<String>,
}

impl Template {
    /// Creates a template from `mock`, the text of its mock file. As in the vendor's tools, the
    /// sample data is the file's `data` field if that is an object, and otherwise the entire file.
    ///
    /// # Errors
    /// Returns `invalid_options` if `mock` is not a JSON object, or its `locale` is not a string.
    pub fn new(
        project: impl Into<String>,
        template: impl Into<String>,
        mock: impl AsRef<str>,
    ) -> Result<Self, Error> {
        let file = Data::from_json(mock.as_ref().trim_start_matches('\u{feff}'))?;
        let members = shape::members(file.as_json());
        let inner = members.get("data").and_then(|data| Data::from_json(data.get()).ok());
        let locale = inner.as_ref().and(members.get("locale")).map_or("null", |it| it.get());
        let locale = serde_json::from_str(locale)
            .map_err(|_| Error::invalid("the mock's `locale` must be a string"))?;

        let mut mock = RenderRequest::new(project, template, inner.unwrap_or(file));
        mock.locale = locale;
        Ok(Self { shape: Shape::of(mock.data.as_json()), mock, unknown_fields: Vec::new() })
    }

    /// Lets a field, such as `note`, `customer.zip` or `items[].discount`, be missing, null or blank.
    ///
    /// If the mock has no such field, [`request`](Self::request) returns an error.
    #[must_use]
    pub fn optional(mut self, field: &str) -> Self {
        if field.is_empty() || !self.shape.make_optional(field) {
            self.unknown_fields.push(field.to_owned());
        }
        self
    }

    /// Returns the template's slug.
    #[must_use]
    pub fn name(&self) -> &str {
        &self.mock.template
    }

    /// Validates `data` and returns the request to render it. No value is ever copied from the mock.
    ///
    /// # Errors
    /// Returns `invalid_options` if `data` is not valid [`Data`] or does not match. [`Error::issues`]
    /// then lists the first 100 mismatches by path, such as `items[2].price`, without their values:
    ///
    /// - A field of the mock is missing, null or a blank string, unless the mock shows that it may be,
    ///   as when only one of its items has a discount.
    /// - A value's type differs from the mock's. A number is accepted in place of a string.
    /// - A field that the mock lacks looks like a misspelling of one that is missing.
    pub fn request<T: Serialize + ?Sized>(&self, data: &T) -> Result<RenderRequest, Error> {
        let data = Data::new(data)?;
        let mut mismatches = Mismatches::default();
        for field in &self.unknown_fields {
            mismatches.add(field, "is marked optional, but the mock has no such field");
        }
        self.shape.check(data.as_json(), &mut String::new(), &mut mismatches);
        let RenderRequest { project, template, .. } = &self.mock;
        if mismatches.by_path.is_empty() {
            return Ok(RenderRequest::new(project, template, data));
        }
        let message = format!("the data does not match the mock of {project}/{template}");
        Err(Error::invalid(message).with(|details| details.issues = Some(mismatches.by_path)))
    }

    /// Returns the request that renders the mock's own data, in the mock's locale.
    #[must_use]
    pub fn mock(&self) -> &RenderRequest {
        &self.mock
    }
}

impl fmt::Debug for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Template")
            .field("project", &self.mock.project)
            .field("name", &self.name())
            .finish_non_exhaustive()
    }
}
