//! What every document's data must fit. The caller knows the rule, and this finds the line of each misfit.

use anyhow::{Error, Result, anyhow};
use indexmap::IndexMap;

use crate::values::tree::Node;
use crate::words::shell_word;

/// What a template takes.
pub trait Contract {
    /// Data that fits, as a JSON object. A cell gets the type that its field has here.
    fn sample(&self) -> &str;

    /// Where a JSON object does not fit.
    fn misfits(&self, json: &str) -> Result<Vec<Misfit>>;
}

/// One place where data does not fit.
#[derive(Debug)]
pub struct Misfit {
    /// Such as `items[2].price`.
    pub path: String,
    /// It goes on from the path, as in `is blank`.
    pub problem: String,
    /// Whether the field has no value, and `--optional` would let it pass.
    pub is_absent: bool,
}

impl Misfit {
    /// The problem and its fix, for a field that is called `name`.
    pub fn describe(&self, name: &str) -> String {
        let fix = format!(": give it a value, or pass --optional {}", shell_word(&self.field()));
        format!("`{name}` {}{}", self.problem, if self.is_absent { &fix } else { "" })
    }

    /// The path without its indexes, as flags take it.
    fn field(&self) -> String {
        let mut parts = self.path.split('[');
        let start = parts.next().unwrap_or_default().to_owned();
        parts.fold(start, |field, part| field + "[" + part.trim_start_matches(char::is_numeric))
    }

    /// The line of the item that it is in.
    fn line(&self, data: &Node) -> Option<u64> {
        let (list, rest) = self.path.split_once('[')?;
        let Node::List(elements) = data.get(list.split('.'))? else { return None };
        elements.get(rest.split_once(']')?.0.parse::<usize>().ok()?)?.first_line()
    }
}

/// The misfits of a file. A column that is not mapped is one mistake, however many rows there are.
#[derive(Default)]
pub(crate) struct Misfits {
    /// By the message: its first lines, and how many there are in all.
    lines: IndexMap<String, (Vec<u64>, u64)>,
}

impl Misfits {
    const LINES_SHOWN: usize = 10;

    /// `line` is where the document starts.
    pub(crate) fn add(&mut self, misfit: &Misfit, data: &Node, line: u64) {
        let (first, count) = self.lines.entry(misfit.describe(&misfit.field())).or_default();
        if first.len() < Self::LINES_SHOWN {
            first.push(misfit.line(data).unwrap_or(line));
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
