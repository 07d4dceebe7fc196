//! Infers the decimal mark and the date format from a file's values.

use super::job::Job;
use super::profile::ColumnProfile;
use crate::words::quoted;

pub(super) fn decimal_mark(job: &mut Job, columns: &[&ColumnProfile]) {
    let numbers = || columns.iter().filter(|column| column.has_only_numbers);
    let example = |mark: usize| numbers().find_map(|column| column.mark_examples[mark].as_deref());
    let ambiguous = numbers().find_map(|column| column.ambiguous_number.as_deref());
    match (example(0), example(1), ambiguous) {
        (Some(text), None, _) => {
            job.set(&format!("The file has {}.", quoted(text)), "decimal-mark", ".")
        }
        (None, Some(text), _) => {
            job.set(&format!("The file has {}.", quoted(text)), "decimal-mark", ",")
        }
        (_, _, Some(text)) => {
            job.ask(
                &format!("Which is the decimal mark of {}?", quoted(text)),
                "decimal-mark",
                &[".", ","],
            );
        }
        _ => {}
    }
    if numbers().any(|column| column.has_percentages) {
        job.ask("What does the template expect for 19%?", "percent", &["19", "0.19"]);
    }
}

pub(super) fn date_format(job: &mut Job, columns: &[&ColumnProfile]) {
    let of_dates =
        columns.iter().filter_map(|it| it.date_formats.as_ref()).filter(|it| !it.is_empty());
    let of_dates: Vec<_> = of_dates.collect();
    let Some(first) = of_dates.first() else { return };
    let formats = first.iter().filter(|format| of_dates.iter().all(|it| it.contains(format)));
    let formats: Vec<_> = formats.map(|format| format.replace("%y", "20%y")).collect();
    match &formats[..] {
        [] => {}
        [only] if only.contains("%Y") => {
            job.set("No other format fits all dates.", "date-format", only)
        }
        _ => job.ask(
            "How are dates written?",
            "date-format",
            &Vec::from_iter(formats.iter().map(String::as_str)),
        ),
    }
}
