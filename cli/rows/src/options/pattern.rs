//! `--name`: a file's name, made of a document's fields.

/// The value of `--name`.
#[derive(Clone, Debug)]
pub struct Pattern {
    /// Each `{field}`, with the text before it.
    pub(crate) parts: Vec<(String, String)>,
    pub(crate) end: String,
}

impl Pattern {
    pub(crate) fn parse(text: &str) -> Result<Self, &'static str> {
        const FORM: &str = "write each field in braces, as in '{number} {customer.name}'";
        let (mut rest, mut parts) = (text.strip_suffix(".pdf").unwrap_or(text), Vec::new());
        while let Some((before, opened)) = rest.split_once('{') {
            let (field, after) = opened.split_once('}').ok_or(FORM)?;
            parts.push((before.to_owned(), field.trim().to_owned()));
            rest = after;
        }
        if parts.is_empty() || rest.contains('}') {
            return Err(FORM);
        }
        Ok(Self { parts, end: rest.to_owned() })
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().map(|(_, field)| field.as_str())
    }
}
