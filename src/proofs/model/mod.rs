//! A model check of the real policy: three callers on one key, and a person.
//!
//! The model supplies only the world: the server, the store, and what can go wrong. Every decision
//! in it is made by `effect`, `after` or `apply`.

mod fate;
mod world;

use stateright::{Checker, Model, Property};

use crate::runtime::policy::State;
use fate::FATES;
use world::{Action, Cast, Input, World};

struct OneKey(Vec<Cast>);

impl Model for OneKey {
    type State = World;
    type Action = Action;

    fn init_states(&self) -> Vec<World> {
        self.0.iter().map(World::new).collect()
    }

    fn actions(&self, _: &World, actions: &mut Vec<Action>) {
        for caller in 0..3 {
            actions.extend((0..FATES.len()).map(|fate| Action::Attempt { caller, fate }));
            actions.extend([
                Action::GiveUp { caller },
                Action::GiveUpWhileClaiming { caller },
                Action::Write { caller },
                Action::WriteThatSeemsToFail { caller },
                Action::Crash { caller },
            ]);
        }
        actions.extend([
            Action::LeaseRunsOut,
            Action::LeaseIsRenewed,
            Action::ResolveAsNothing,
            Action::ResolveAsDocument,
            Action::Reissue,
        ]);
    }

    fn next_state(&self, world: &World, action: Action) -> Option<World> {
        world.after(action)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        type Rule = Property<OneKey>;
        vec![
            Rule::always("a call reports every document that is stored", |_, world| {
                !world.has_unreported_document
            }),
            Rule::always("at most once stores no second document", |_, world| {
                !world.has_forbidden_document
            }),
            Rule::always("the entry counts every document that is stored", |_, world| {
                world.stored_for_entry() <= world.counted_by_entry()
            }),
            Rule::always("a doubt ends only by an id or by a person's word", |_, world| {
                world.doubts_raised == 0 || world.state() != State::Free
            }),
            Rule::always("an id that was written is never dropped", |_, world| {
                world.has_every_written_id()
            }),
            Rule::always("calls that did nothing leave the key free", |_, world| {
                world.doubts_raised > 0 || !world.is_at_rest() || world.state() == State::Free
            }),
            // Without these, a model in which nothing happens would pass.
            Rule::sometimes("a duplicate is stored", |_, world| world.stored.len() > 2),
            Rule::sometimes("a key is left in doubt", |_, world| {
                world.is_at_rest() && world.state() == State::InDoubt
            }),
            Rule::sometimes("a reissued key renders", |_, world| {
                Input::BOTH.iter().all(|input| world.stored_for(*input) > 0)
            }),
        ]
    }
}

#[test]
fn no_order_of_steps_pays_twice_unreported() {
    let checker = OneKey(Cast::all()).checker().threads(2).spawn_dfs().join();
    println!("{} states", checker.unique_state_count());
    checker.assert_properties();
}
