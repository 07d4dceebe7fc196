//! Summarizes what happened to a file's lines.

use std::fmt;

use serde::Serialize;

use crate::words::counted;

/// A summary of a file's lines. Scripts read these fields, so add new ones but change none.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ReadSummary {
    /// The number of non-blank lines below the header.
    pub(crate) lines: u64,
    pub(crate) left_out: Vec<LeftOut>,
    /// The first few lines that `--skip-totals` left out, not counting subtotals.
    pub(crate) totals: Vec<u64>,
    /// The number of cells beside the table, which were not read.
    pub(crate) remarks: u64,
    pub(crate) documents: u64,
    /// The user's checks that passed.
    pub(crate) checks: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct LeftOut {
    rule: String,
    lines: u64,
}

impl ReadSummary {
    /// Counts `lines` as left out by `rule`. A rule with 0 is still listed, since it may be misspelt.
    pub(crate) fn leave_out(&mut self, rule: &str, lines: u64) {
        match self.left_out.iter_mut().find(|it| it.rule == rule) {
            Some(known) => known.lines += lines,
            None => self.left_out.push(LeftOut { rule: rule.to_owned(), lines }),
        }
    }

    /// Formats the summary as a run prints it.
    pub fn text(&self, file: &str) -> String {
        let checks = self.checks.iter().map(|check| format!("\nChecked: {check}."));
        let totals = self.totals.iter().map(|line| format!("\nLeft out as a total: line {line}."));
        let remarks = (self.remarks > 0).then(|| {
            format!("\nLeft out: {} in columns with no name.", counted(self.remarks, "cell"))
        });
        format!("{file}: {self}.{}", String::from_iter(totals.chain(remarks).chain(checks)))
    }
}

impl fmt::Display for ReadSummary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let left_out: u64 = self.left_out.iter().map(|it| it.lines).sum();
        write!(formatter, "{} read, {left_out} left out", counted(self.lines, "line"))?;
        if !self.left_out.is_empty() {
            let rules = self.left_out.iter().map(|it| format!("{} by {}", it.lines, it.rule));
            write!(formatter, " ({})", Vec::from_iter(rules).join(", "))?;
        }
        write!(formatter, ", {}", counted(self.documents, "document"))
    }
}
