//! `--require`: the fields that every document must have.

use anyhow::{Result, bail};

use crate::options::mapping::Field;
use crate::values::tree::Node;
use crate::words::quoted;

/// Checks `--require` on the data as it would be sent. `line` is where the document starts.
pub(crate) fn require(field: &Field, data: &Node, key: &str, line: u64) -> Result<()> {
    fn filled<'a>(node: &'a Node, path: &[String]) -> Option<&'a Node> {
        node.get(path.iter().map(String::as_str)).filter(|node| !node.is_blank())
    }
    let line = match (filled(data, &field.path), &field.in_element) {
        (Some(_), None) => return Ok(()),
        (Some(Node::List(elements)), Some(inner)) => {
            match elements.iter().find(|element| filled(element, inner).is_none()) {
                Some(lacking) => lacking.first_line().unwrap_or(line),
                None => return Ok(()),
            }
        }
        _ => line,
    };
    bail!("line {line}, key {}: `{field}` has no value, and --require asks for one", quoted(key))
}
