//! Detects the headings and totals of a report's sections, which would pass for documents.
//!
//! Such a row has its own key, and `totals` cannot distinguish it using the rows above it. This
//! evidence is only enough to reject the file, never to leave the row out.

use anyhow::Result;

use super::features::{Features, Sums, has_digits, has_total_word};
use crate::options::accept::Risk;
use crate::options::pair::Pair;
use crate::options::read::ReadOptions;
use crate::values::record::Record;
use crate::values::spelling;

/// The shortest name to look for in a key. A shorter one may occur there by coincidence.
const SHORTEST_NAME: usize = 3;

#[derive(Default)]
pub(super) struct Sections {
    /// The latest row, and the sums of the rows that have its key.
    previous: Option<Features>,
    of_its_key: Sums,
    /// The latest row that may be a heading, and the sums of the rows below it.
    heading: Option<(Heading, Sums)>,
    /// The sums of the rows since the last section total, and of all rows except section totals.
    of_section: Sums,
    of_documents: Sums,
    /// The first row that sums a section, and the number of such rows.
    first_total: Option<Suspect>,
    totals: usize,
    suspect: Option<Suspect>,
}

struct Heading {
    row: Features,
    suspect: Suspect,
    /// The fewest rows that it must sum. One is too often a coincidence, unless the key is telling.
    fewest_rows: usize,
}

#[derive(Clone)]
struct Suspect {
    line: u64,
    what: &'static str,
    key: String,
    /// A column in which the row is blank.
    gap: Option<String>,
}

impl Sections {
    pub(super) fn add(&mut self, record: &Record, row: &Features) {
        if self.suspect.is_some() {
            return;
        }
        let as_total = || Suspect {
            line: row.line,
            what: "the total of a section",
            key: row.key.clone(),
            gap: None,
        };
        let mut is_total = false;
        if let Some(previous) = self.previous.take_if(|previous| previous.key != row.key) {
            let sums_several = self.of_section.rows > 1 && self.of_section.match_all(row);
            let sums_any = [&self.of_its_key, &self.of_section, &self.of_documents]
                .iter()
                .any(|it| it.match_all(row));
            if (sums_any && has_total_word(&row.key))
                || (sums_several && is_a_label(&row.key, &previous.key))
            {
                self.suspect = Some(as_total());
            }
            // Equalling one row is weak evidence, unless the key names it or totals came before.
            let sums_one = sums_any && (self.totals > 0 || mentions(&row.key, &previous.key));
            is_total = is_phrase(&row.key) && (sums_several || sums_one);
            if self.of_its_key.rows == 1 {
                self.look_for_a_heading(previous, record, row);
            }
            self.of_its_key.clear();
        }

        if let Some((heading, below)) = &mut self.heading {
            below.add(row);
            let has_no_amount = heading.row.amounts().next().is_none();
            if has_no_amount || (below.rows >= heading.fewest_rows && below.match_all(&heading.row))
            {
                self.suspect.get_or_insert_with(|| heading.suspect.clone());
            }
        }
        if is_total {
            self.first_total.get_or_insert_with(as_total);
            self.totals += 1;
            self.of_section.clear();
        } else {
            self.of_section.add(row);
            self.of_documents.add(row);
        }
        self.of_its_key.add(row);
        self.previous.get_or_insert_with(|| row.clone());
    }

    /// Suspects `above` as a heading if it has a gap, and its key is a label or a name in `row`.
    fn look_for_a_heading(&mut self, above: Features, record: &Record, row: &Features) {
        let gaps =
            || (0..row.is_filled.len()).filter(|it| row.is_filled[*it] && !above.is_filled[*it]);
        let Some(gap) = gaps().next() else { return };
        let is_labelled = is_a_label(&above.key, &row.key);
        let is_its_name = |text: &str| {
            text.len() >= SHORTEST_NAME && (above.key == text || mentions(&above.key, text))
        };
        let is_named =
            gaps().any(|it| row.is_text(it) && is_its_name(record.cells[it].shown().trim()));
        let has_amounts = above.amounts().next().is_some();
        // A report with groups starts with a heading, so less is needed to suspect the first row.
        let is_first_word =
            self.of_documents.rows == 1 && self.totals == 0 && !has_digits(&above.key);
        let is_odd = || spelling::char_classes(&above.key) != spelling::char_classes(&row.key);
        let is_bare = !above.has_text() && (is_first_word || (!has_amounts && is_odd()));
        if (is_labelled || is_named || is_bare) && row.amounts().next().is_some() {
            let (key, gap) = (above.key.clone(), Some(record.columns.names()[gap].clone()));
            let suspect = Suspect { line: above.line, what: "the heading of a group", key, gap };
            let fewest_rows = if is_labelled || is_named { 1 } else { 2 };
            self.heading = Some((Heading { row: above, suspect, fewest_rows }, Sums::default()));
        }
    }

    pub(super) fn finish(self, options: &ReadOptions) -> Result<()> {
        // One sum may be a coincidence, but not if there are several and the file ends in one.
        let is_a_pattern = self.totals > 1 && self.of_section.rows == 0;
        let suspect = self.suspect.or(self.first_total.filter(|_| is_a_pattern));
        let Some(Suspect { line, what, key, gap }) = suspect else { return Ok(()) };
        let skip = |column: &str, value| {
            Pair { column: column.trim().to_owned(), value }.to_flag("--skip")
        };
        let by_gap = gap.map(|gap| {
            format!(" or, if only such rows lack `{gap}`, with {}", skip(&gap, String::new()))
        });
        let by_key = skip(&options.key[0], key);
        let problem = format!(
            "line {line}: the row looks like {what}: leave it out with {by_key}{}",
            by_gap.unwrap_or_default()
        );
        options.accepted.require(Risk::Totals, problem)
    }
}

/// Returns whether `key` looks like words while `beside` looks like a code.
fn is_a_label(key: &str, beside: &str) -> bool {
    has_digits(beside) && (!has_digits(key) || (key.contains(' ') && !beside.contains(' ')))
}

fn is_phrase(key: &str) -> bool {
    key.contains(' ') || !has_digits(key)
}

/// Returns whether `text` is `name` with more words before it or after it.
fn mentions(text: &str, name: &str) -> bool {
    let after = text.strip_prefix(name).filter(|rest| rest.starts_with(' '));
    let before = text.trim_end_matches(':').strip_suffix(name).filter(|rest| rest.ends_with(' '));
    !name.is_empty() && after.or(before).is_some()
}
