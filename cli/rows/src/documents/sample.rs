//! `--like`: a template's sample says which fields are numbers, booleans and dates.
//!
//! Only its shape is used. No value of it ever reaches a document.

use anyhow::Result;
use indexmap::IndexMap;
use serde_json::Value;

use crate::values::columns::Columns;
use crate::values::date;

pub(crate) enum Shape {
    Any,
    Text,
    Number,
    Bool,
    Date,
    DateAndTime,
    /// The fields, and an index of their names to find one in any letter case.
    Object(IndexMap<String, Shape>, Box<Columns>),
    List(Box<Shape>),
}

impl Shape {
    pub(crate) fn of_json(json: &str) -> Result<Self> {
        Ok(Self::of(&[&serde_json::from_str(json)?]))
    }

    pub(crate) fn field(&self, name: &str) -> &Self {
        let Self::Object(fields, _) = self else { return &Self::Any };
        fields.get(name).unwrap_or(&Self::Any)
    }

    pub(crate) fn element(&self) -> &Self {
        if let Self::List(element) = self { element } else { &Self::Any }
    }

    /// Returns the path of the field that a dotted column name refers to, in any letter case.
    pub(crate) fn path_of(&self, column: &str) -> Option<Vec<String>> {
        let (mut shape, mut path) = (self, Vec::new());
        for part in column.split('.') {
            let Self::Object(fields, names) = shape else { return None };
            let (name, inner) = fields.get_index(names.position(part)?)?;
            path.push(name.clone());
            shape = inner;
        }
        Some(path)
    }

    /// Infers one field's shape from several samples of it, such as the elements of a list.
    fn of(samples: &[&Value]) -> Self {
        match samples.iter().find(|sample| !sample.is_null()) {
            Some(Value::Bool(_)) => Self::Bool,
            Some(Value::Number(_)) => Self::Number,
            Some(Value::String(text)) => match date::split_iso(text) {
                Some((_, "")) => Self::Date,
                Some(_) => Self::DateAndTime,
                None => Self::Text,
            },
            Some(Value::Array(_)) => {
                let elements = samples.iter().filter_map(|sample| sample.as_array()).flatten();
                Self::List(Box::new(Self::of(&Vec::from_iter(elements))))
            }
            Some(Value::Object(_)) => {
                let mut fields: IndexMap<&String, Vec<&Value>> = IndexMap::new();
                for (name, value) in
                    samples.iter().filter_map(|sample| sample.as_object()).flatten()
                {
                    fields.entry(name).or_default().push(value);
                }
                let names = Columns::new(fields.keys().map(|name| (*name).clone()).collect());
                let fields = fields.into_iter().map(|(name, it)| (name.clone(), Self::of(&it)));
                Self::Object(fields.collect(), Box::new(names))
            }
            Some(Value::Null) | None => Self::Any,
        }
    }
}
