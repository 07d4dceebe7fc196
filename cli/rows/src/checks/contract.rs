//! Checks each document against the caller's rules, and finds the line of each mismatch.

use anyhow::{Error, Result, anyhow};
use indexmap::IndexMap;

use crate::values::tree::Node;
use crate::words::shell_quote;

/// The data that a template requires.
pub trait Contract {
    /// Returns valid sample data, as a JSON object. Each cell is converted to the type of its field.
    fn sample(&self) -> &str;

    /// Returns the places where a JSON object does not match the contract.
    fn mismatches(&self, json: &str) -> Result<Vec<Mismatch>>;
}

/// One place where data does not match the contract.
#[derive(Debug)]
pub struct Mismatch {
    /// The path of the field, such as `items[2].price`.
    pub path: String,
    /// The text that follows the path in a message, such as `is blank`.
    pub problem: String,
    /// Whether the field has no value, and `--optional` would let it pass.
    pub is_absent: bool,
}

impl Mismatch {
    /// Describes the problem and its fix, calling the field `name`.
    pub fn describe(&self, name: &str) -> String {
        let fix = format!(": give it a value, or pass --optional {}", shell_quote(&self.field()));
        format!("`{name}` {}{}", self.problem, if self.is_absent { &fix } else { "" })
    }

    /// Returns the path without its indexes, which is how flags name a field.
    fn field(&self) -> String {
        let mut parts = self.path.split('[');
        let start = parts.next().unwrap_or_default().to_owned();
        parts.fold(start, |field, part| field + "[" + part.trim_start_matches(char::is_numeric))
    }

    /// Returns the line of the list element that contains the mismatch, if there is one.
    fn line(&self, data: &Node) -> Option<u64> {
        let (list, rest) = self.path.split_once('[')?;
        let Node::List(elements) = data.get(list.split('.'))? else { return None };
        elements.get(rest.split_once(']')?.0.parse::<usize>().ok()?)?.first_line()
    }
}

/// The mismatches of a file. An unmapped column is reported once, however many rows there are.
#[derive(Default)]
pub(crate) struct Mismatches {
    /// The first few lines and the total count for each message.
    lines: IndexMap<String, (Vec<u64>, u64)>,
}

impl Mismatches {
    const LINES_SHOWN: usize = 10;

    /// Records a mismatch in the document that starts at `line`.
    pub(crate) fn add(&mut self, mismatch: &Mismatch, data: &Node, line: u64) {
        let (first, count) = self.lines.entry(mismatch.describe(&mismatch.field())).or_default();
        if first.len() < Self::LINES_SHOWN {
            first.push(mismatch.line(data).unwrap_or(line));
        }
        *count += 1;
    }

    pub(crate) fn into_errors(self) -> impl Iterator<Item = Error> {
        self.lines.into_iter().map(|(message, (mut first, count))| {
            first.sort_unstable();
            let more = Some(count - first.len() as u64).filter(|more| *more > 0);
            first.dedup();
            let lines = first.iter().map(|line| format!("line {line}"));
            let lines = lines.chain(more.map(|more| format!("and {more} more")));
            anyhow!("{}: {message}", Vec::from_iter(lines).join(", "))
        })
    }
}
