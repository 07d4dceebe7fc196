//! A template as a contract: its mock file says which data it takes.

mod shape;
mod spelling;

use std::fmt;

use serde::Serialize;
use shape::{Misfits, Shape};

use crate::error::Error;
use crate::types::RenderRequest;
use crate::wire::Data;

/// A template of a project, which makes requests only of data that fits its mock file.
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
    /// The fields that were called optional, and that the mock does not have.
    unknown_fields: Vec<String>,
}

impl Template {
    /// `mock` is the text of the template's mock file. As for the vendor's tools, its `data` is the
    /// sample if that is an object. Otherwise the whole file is.
    ///
    /// # Errors
    /// `invalid_options` if it is not a JSON object, or has a `locale` that is not text.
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
            .map_err(|_| Error::invalid("the mock's `locale` must be text"))?;

        let mut mock = RenderRequest::new(project, template, inner.unwrap_or(file));
        mock.locale = locale;
        Ok(Self { shape: Shape::of(mock.data.as_json()), mock, unknown_fields: Vec::new() })
    }

    /// Lets a field be missing, null or blank. Write it as in `note`, `customer.zip` or `items[].discount`.
    ///
    /// If the mock has no such field, [`request`](Self::request) says so.
    #[must_use]
    pub fn optional(mut self, field: &str) -> Self {
        if field.is_empty() || !self.shape.make_optional(field) {
            self.unknown_fields.push(field.to_owned());
        }
        self
    }

    /// The template's slug.
    #[must_use]
    pub fn name(&self) -> &str {
        &self.mock.template
    }

    /// The request to render `data`. Nothing is ever filled in from the mock.
    ///
    /// # Errors
    /// `invalid_options` if `data` is no [`Data`], or does not fit. [`Error::issues`] then has the first
    /// 100 misfits by their paths, such as `items[2].price`, and none of their values.
    ///
    /// - A field of the mock is missing, null or blank text. The mock itself may show that it can be,
    ///   as when only one of its items has a discount.
    /// - A value is of another type than the mock's. A number may stand for text.
    /// - A field that the mock lacks looks like a misspelling of one that is missing.
    pub fn request<T: Serialize + ?Sized>(&self, data: &T) -> Result<RenderRequest, Error> {
        let data = Data::new(data)?;
        let mut misfits = Misfits::default();
        for field in &self.unknown_fields {
            misfits.add(field, "is called optional, but the mock has no such field");
        }
        self.shape.check(data.as_json(), &mut String::new(), &mut misfits);
        let RenderRequest { project, template, .. } = &self.mock;
        if misfits.by_path.is_empty() {
            return Ok(RenderRequest::new(project, template, data));
        }
        let message = format!("the data does not fit the mock of {project}/{template}");
        Err(Error::invalid(message).with(|details| details.issues = Some(misfits.by_path)))
    }

    /// The request to render the mock itself, in its locale.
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
