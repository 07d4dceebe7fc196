//! The operator's steps in the model. Decisions are accurate as of when the operator looked.

use super::scenario::Input;
use super::world::{Seen, World, receipt};
use crate::runtime::policy::{Decision, Event, Id, Phase, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DecisionKind {
    Resolve,
    Reissue,
    ReissueUnchanged,
    CancelReissue,
    Keep,
    Erase,
    Forget,
}

impl DecisionKind {
    pub(super) const ALL: [Self; 7] = [
        Self::Resolve,
        Self::Reissue,
        Self::ReissueUnchanged,
        Self::CancelReissue,
        Self::Keep,
        Self::Erase,
        Self::Forget,
    ];
}

impl World {
    /// Restores the folder's record, if any, to the ledger, as the commands do before anything else.
    fn catch_up(&mut self) {
        if let Some(folder) = self.folder.clone() {
            self.apply(&Event::Restore(folder));
        }
    }

    pub(super) fn read_entry(&mut self) -> Option<()> {
        self.catch_up();
        let state = (self.phase() == Phase::InDoubt && self.seen.is_none())
            .then(|| self.merged_entry().state())?;
        let attempts = Vec::from_iter(state.current().map(|it| it.attempts[0]));
        let found =
            self.risks.iter().find(|risk| risk.stores && attempts.contains(&Id(risk.attempt)));
        self.seen =
            Some(Seen { doubts: state.doubts(), attempts, found: found.map(|risk| risk.attempt) });
        Some(())
    }

    pub(super) fn decide(&mut self, kind: DecisionKind) -> Option<()> {
        self.catch_up();
        let before = self.merged_entry();
        let input = before.state().document().and_then(|it| it.input_hash.clone());
        let decision = match kind {
            DecisionKind::Resolve => {
                let Seen { doubts, found, .. } = self.seen.take()?;
                let stored_at = found.and_then(|id| before.facts.get(Id(id))).map(|sent| sent.at);
                Decision::Resolve { seen: doubts, document: found.map(receipt), stored_at }
            }
            DecisionKind::Reissue => Decision::Reissue { input_hash: None },
            DecisionKind::ReissueUnchanged => Decision::Reissue { input_hash: input.clone() },
            DecisionKind::CancelReissue => Decision::CancelReissue,
            DecisionKind::Keep => Decision::Keep { input_hash: Input::New.hash().to_owned() },
            DecisionKind::Erase => Decision::Erase,
            DecisionKind::Forget => Decision::Forget,
        };
        let event = Event::Decide(Id(100 + i64::from(self.decisions_left)), decision.clone());
        let is_applied = matches!(self.apply(&event), Verdict::Decided { rejection: None, .. });
        let facts = self.entry.clone().unwrap_or_default().facts;
        if !is_applied || facts == before.facts {
            return None;
        }
        self.decisions_left -= 1;
        if self.decisions_left == 0 {
            self.seen = None;
        }

        match decision {
            Decision::Resolve { document: None, .. } => {
                self.risks.retain(|risk| risk.stores || !risk.is_reported);
                self.overrule_unreported();
            }
            Decision::Forget => {
                self.risks.retain(|risk| !risk.is_reported);
                self.overrule_unreported();
                (self.written, self.is_erased, self.reissued_at) = (Vec::new(), false, None);
                // Otherwise the folder would stop every later run.
                self.folder.iter_mut().for_each(|folder| *folder = facts.clone());
            }
            Decision::Reissue { input_hash } => {
                // An erased document is deleted, so its input may be sent again too.
                let allows_the_same = input_hash.is_some() || self.is_erased;
                for risk in &mut self.risks {
                    risk.is_reissued |=
                        allows_the_same || input.as_deref() != Some(risk.input.hash());
                }
                self.calls
                    .iter_mut()
                    .flat_map(|call| &mut call.claimed)
                    .for_each(|it| it.is_reissued = true);
                (self.is_erased, self.reissued_at) = (false, Some(self.attempts()));
            }
            Decision::CancelReissue => self.reissued_at = None,
            Decision::Erase => self.is_erased = true,
            Decision::Resolve { .. } | Decision::Keep { .. } => {}
        }
        self.folder.iter_mut().for_each(|folder| folder.merge(&facts));
        Some(())
    }

    fn overrule_unreported(&mut self) {
        self.risks.iter_mut().for_each(|risk| risk.is_overruled |= !risk.is_reported);
        self.calls
            .iter_mut()
            .flat_map(|call| &mut call.claimed)
            .for_each(|claimed| claimed.is_overruled = true);
    }
}
