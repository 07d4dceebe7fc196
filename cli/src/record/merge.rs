//! How a newer line of a key takes over from an older one without losing anything.

use super::line::{Earlier, Line, Mark, Status};

impl Line {
    /// This line in place of `old`, with every id and every doubt of both.
    #[must_use]
    pub(crate) fn after(mut self, old: Self) -> Self {
        let undoes = self.undoes.take();
        if undoes.is_some()
            && old.outcome == Status::InDoubt
            && old.attempts.last() == undoes.as_ref()
        {
            return self;
        }
        self.undeleted =
            self.undeleted.or(old.undeleted).filter(|_| self.outcome == Status::Erased);
        let is_same_entry = old.place().zip(self.place()).is_none_or(|(one, other)| one.is(&other))
            && old.template.iter().zip(&self.template).all(|(one, other)| one == other);
        // A run that stalled may tell of a doubt that another run's document has ended since.
        let is_stale = self.document_id.is_none()
            && old.document_id.is_some()
            && self.attempts.last().is_some_and(|last| old.attempts.contains(last));
        let has_no_news = (is_stale || !self.is_paid())
            && self.mark != Some(Mark::Resolved)
            && self.outcome != Status::Erased;
        let is_erased = old.outcome == Status::Erased && self.mark != Some(Mark::Reissued);

        let (mut kept, other) = if is_erased && self.outcome != Status::Erased {
            let counted_by = if self.mark == Some(Mark::Resolved) { &self } else { &old };
            let possible_duplicates = counted_by.possible_duplicates;
            (Self { line: self.line, possible_duplicates, ..old }, self)
        } else if is_same_entry && has_no_news && old.is_paid() {
            (old.clone().failed_as(&self), Self { earlier: self.earlier, ..old })
        } else {
            (self.with_facts_of(&old, is_same_entry), old)
        };

        // The same entry's ledger knows best what became of a doubt.
        let is_superseded = match &other.document_id {
            Some(_) => other.document_id != kept.document_id,
            None => other.outcome == Status::InDoubt && !is_same_entry,
        };
        let superseded = is_superseded.then(|| other.as_earlier());
        for earlier in other.earlier.into_iter().chain(superseded) {
            let is_it = |known: &Earlier| match &known.document_id {
                Some(_) => known.document_id == earlier.document_id,
                None => *known == earlier,
            };
            if !kept.earlier.iter().any(is_it) {
                kept.earlier.push(earlier);
            }
        }
        kept.earlier.retain(|it| it.document_id.is_none() || it.document_id != kept.document_id);
        kept
    }

    /// A paid line, after a run that could do nothing for its row. A doubt stays a doubt.
    fn failed_as(mut self, new: &Self) -> Self {
        self.line = new.line;
        if new.outcome == Status::Failed {
            (self.error_code, self.error, self.file) =
                (new.error_code.clone(), new.error.clone(), None);
            self.changed.clone_from(&new.changed);
            self.outcome = if self.document_id.is_some() { Status::Failed } else { self.outcome };
        }
        self
    }

    /// Keeps what only the run that rendered the document could know, and the PDF that it saved.
    fn with_facts_of(mut self, old: &Self, is_same_entry: bool) -> Self {
        if self.saved_as.is_none() && self.outcome != Status::Erased {
            (self.saved_as, self.sha256) = (old.saved_as.clone(), old.sha256.clone());
            self.planned_as = self.planned_as.or(old.planned_as.clone());
        }
        if self.is_paid() && old.is_paid() && self.document_id == old.document_id {
            if is_same_entry && self.input_hash.is_none() && self.outcome != Status::Erased {
                (self.input_hash, self.attempts) = (old.input_hash.clone(), old.attempts.clone());
                self.in_flight = old.in_flight;
            }
            if self.outcome != Status::Erased {
                if self.fields.is_empty() {
                    self.fields.clone_from(&old.fields);
                }
                if self.diagnostics.is_empty() {
                    self.diagnostics.clone_from(&old.diagnostics);
                }
                let newer = std::mem::replace(&mut self.carried, old.carried.clone());
                self.carried.extend(newer);
            }
            self.time = old.time.clone().or(self.time);
            self.request_id = old.request_id.clone().or(self.request_id);
            self.template_id = self.template_id.or(old.template_id.clone());
            self.template_version = self.template_version.or(old.template_version.clone());
        }
        self
    }

    pub(super) fn as_earlier(&self) -> Earlier {
        Earlier {
            document_id: self.document_id.clone(),
            possible_duplicates: self.possible_duplicates,
            time: self.time.clone(),
            environment: self.environment.clone(),
            template: self.template.clone(),
            request_id: self.request_id.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::record::Place;

    fn any_line() -> impl Strategy<Value = Line> {
        let outcomes = [Status::Done, Status::Failed, Status::InDoubt, Status::NotStarted];
        (proptest::sample::select(outcomes.to_vec()), 0..4, any::<bool>()).prop_map(
            |(outcome, id, is_live)| {
                let environment = if is_live { "live" } else { "sandbox" }.to_owned();
                let place = Place { environment, base_url: String::new(), ledger: String::new() };
                let has_id = outcome == Status::Done || (outcome == Status::Failed && id > 1);
                let document_id = has_id.then(|| format!("{}_{id}", place.environment));
                Line { outcome, document_id, ..Line::new(1, "k", &place, "p/t") }
            },
        )
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn no_run_loses_an_id_and_only_a_document_ends_a_doubt(lines in prop::collection::vec(any_line(), 1..7)) {
            let mut report = Line::default();
            for (index, line) in lines.iter().enumerate() {
                let (old, had_doubt) = (report.clone(), report.doubts() > 0);
                report = line.clone().after(old.clone());
                for id in lines[..=index].iter().filter_map(|line| line.document_id.as_deref()) {
                    prop_assert_eq!(report.documents().filter(|(known, _)| *known == id).count(), 1);
                }
                prop_assert!(!had_doubt || line.document_id.is_some() || report.doubts() > 0);
                // Reading the report again folds the old line into the new one.
                prop_assert_eq!(report.clone().after(old).documents().count(), report.documents().count());
            }
        }
    }
}
