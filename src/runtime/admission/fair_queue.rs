//! A fair queue of waiting calls: round-robin between lanes, and FIFO within each lane.

use std::collections::{BTreeMap, HashMap};

/// A sequence number that records the order of arrival.
pub(in crate::runtime) type Ticket = u64;

/// The id of a group of calls that share one round-robin turn.
pub(in crate::runtime) type Lane = u64;

/// A lane's position in the round-robin order. The lowest rank goes first.
type Rank = u64;

pub(super) struct FairQueue<T> {
    /// The waiting calls of each lane. A lane is removed as soon as it is empty.
    lanes: BTreeMap<Rank, BTreeMap<Ticket, T>>,
    ranks: HashMap<Lane, Rank>,
    last_rank: Rank,
    len: usize,
}

impl<T> Default for FairQueue<T> {
    fn default() -> Self {
        Self { lanes: BTreeMap::new(), ranks: HashMap::new(), last_rank: 0, len: 0 }
    }
}

impl<T> FairQueue<T> {
    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn first(&self) -> Option<(&Ticket, &T)> {
        self.lanes.values().next()?.first_key_value()
    }

    /// Returns all waiting values, lane by lane.
    pub(super) fn values(&self) -> impl Iterator<Item = &T> {
        self.lanes.values().flat_map(BTreeMap::values)
    }

    /// Adds a call, unless it is already queued. A lane that was empty starts at the back.
    pub(super) fn join(&mut self, lane: Lane, ticket: Ticket, value: T) {
        let rank = *self.ranks.entry(lane).or_insert_with(|| {
            self.last_rank += 1;
            self.last_rank
        });
        let is_new = self.lanes.entry(rank).or_default().insert(ticket, value).is_none();
        self.len += usize::from(is_new);
    }

    /// Removes a call. Its lane keeps its position, so a call that gives up costs the lane no turn.
    pub(super) fn leave(&mut self, lane: Lane, ticket: Ticket) {
        let Some(&rank) = self.ranks.get(&lane) else { return };
        let Some(calls) = self.lanes.get_mut(&rank) else { return };
        self.len -= usize::from(calls.remove(&ticket).is_some());
        if calls.is_empty() {
            self.lanes.remove(&rank);
            self.ranks.remove(&lane);
        }
    }

    pub(super) fn move_to_back(&mut self, lane: Lane) {
        let Some(rank) = self.ranks.get_mut(&lane) else { return };
        let Some(calls) = self.lanes.remove(rank) else { return };
        self.last_rank += 1;
        *rank = self.last_rank;
        self.lanes.insert(*rank, calls);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lanes_take_turns_and_a_call_that_gives_up_spends_none() {
        let mut waiters = FairQueue::default();
        for (ticket, lane) in [(0, 7), (1, 7), (2, 7), (3, 7), (4, 2), (5, 9), (6, 2), (1, 7)] {
            waiters.join(lane, ticket, lane);
        }
        waiters.leave(7, 0);
        assert_eq!(waiters.len(), 6);

        let mut order = Vec::new();
        while let Some((&ticket, &lane)) = waiters.first() {
            order.push(ticket);
            waiters.move_to_back(lane);
            waiters.leave(lane, ticket);
        }
        assert_eq!(order, [1, 4, 5, 2, 6, 3]);
        assert_eq!((waiters.len(), waiters.ranks.len()), (0, 0));
    }
}
