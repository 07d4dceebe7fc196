//! The person's steps in the model. They tell the truth, as it was when they looked.

use super::world::{World, receipt};
use crate::runtime::policy::{AttemptId, Entry, Event, Note, State, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Word {
    Resolve,
    Reissue,
    CancelReissue,
    Erase,
    Forget,
}

impl Word {
    pub(super) const ALL: [Self; 5] =
        [Self::Resolve, Self::Reissue, Self::CancelReissue, Self::Erase, Self::Forget];
}

/// An entry in doubt, and the document that the vendor then had for one of its attempts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Seen(Entry, Option<AttemptId>);

impl World {
    /// With a folder, the commands do this first.
    fn catch_up(&mut self) {
        if let Some(note) = self.note.clone() {
            let reported = note.attempts.last().filter(|_| !note.is_in_flight);
            self.risks.iter_mut().for_each(|risk| risk.is_heard |= Some(&risk.attempt) == reported);
            self.apply(&Event::Restore(note));
        }
    }

    pub(super) fn look(&mut self) -> Option<()> {
        self.catch_up();
        let entry = Some(self.settled())
            .filter(|entry| entry.state() == State::InDoubt && self.seen.is_none())?;
        let attempts = entry.note().attempts;
        let found = self.risks.iter().find(|risk| risk.stores && attempts.contains(&risk.attempt));
        self.seen = Some(Seen(entry, found.map(|risk| risk.attempt)));
        Some(())
    }

    pub(super) fn say(&mut self, word: Word) -> Option<()> {
        self.catch_up();
        let before = self.settled();
        let event = match word {
            Word::Resolve => {
                let Seen(seen, found) = self.seen.take()?;
                Event::Resolve { seen, document: found.map(receipt) }
            }
            Word::Reissue => Event::Reissue,
            Word::CancelReissue => Event::CancelReissue,
            Word::Erase => Event::Erase,
            Word::Forget => Event::Forget,
        };
        if !matches!(self.apply(&event), Verdict::Decided { objection: None, .. })
            || self.settled() == before
        {
            return None;
        }
        self.words_left -= 1;
        if self.words_left == 0 {
            self.seen = None;
        }

        match event {
            Event::Resolve { document: None, .. } => {
                self.risks.retain(|risk| risk.stores || !risk.is_heard);
                self.overrule_the_unheard();
            }
            Event::Forget => {
                self.risks.retain(|risk| !risk.is_heard);
                self.overrule_the_unheard();
                (self.written, self.is_erased) = (Vec::new(), false);
            }
            Event::Reissue => {
                self.risks
                    .iter_mut()
                    .for_each(|risk| risk.is_reissued |= !before.is_for(risk.input.hash()));
                self.is_erased = false;
            }
            Event::Erase => self.is_erased = true,
            _ => {}
        }
        if self.note.is_some() {
            self.note = Some(self.entry.as_ref().map_or_else(Note::default, Entry::note));
            self.is_disturbed = true;
        }
        Some(())
    }

    fn overrule_the_unheard(&mut self) {
        self.risks.iter_mut().for_each(|risk| risk.is_overruled |= !risk.is_heard);
        self.calls
            .iter_mut()
            .flat_map(|call| &mut call.claimed)
            .for_each(|claimed| claimed.is_overruled = true);
    }
}
