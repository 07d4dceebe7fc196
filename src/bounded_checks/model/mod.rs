//! A model check of the real policy: three callers on one key, an operator, and a ledger with a backup.
//!
//! The model supplies only the server, the store and their faults. Every decision is made by
//! `effect`, `after`, `on_drop`, `apply` or `Facts::merge`. The command line uses the same merge.

mod action;
mod call;
mod calls;
mod case;
mod operator;
mod scenario;
mod world;

use stateright::{Checker, Model, Property};

use crate::runtime::policy::Phase;
use action::Action;
use case::{CASES, DISTINCT_CASES};
use operator::DecisionKind;
use scenario::{Input, Scenario};
use world::World;

struct OneKey(Vec<Scenario>);

impl Model for OneKey {
    type State = World;
    type Action = Action;

    fn init_states(&self) -> Vec<World> {
        self.0.iter().map(World::new).collect()
    }

    fn actions(&self, _: &World, actions: &mut Vec<Action>) {
        for caller in 0..3 {
            actions.extend((0..CASES.len()).map(|case| Action::Send { caller, case }));
            actions.extend((0..DISTINCT_CASES).map(|case| Action::SendAndDrop { caller, case }));
            actions.extend([
                Action::Claim { caller },
                Action::GiveUp { caller },
                Action::Write { caller },
                Action::WriteThatSeemsToFail { caller },
                Action::Crash { caller },
            ]);
        }
        actions.extend([
            Action::LeaseRunsOut,
            Action::LeaseIsRenewed,
            Action::BackUp,
            Action::RollBack,
            Action::Read,
        ]);
        actions.extend(DecisionKind::ALL.map(Action::Decide));
    }

    fn next_state(&self, world: &World, action: Action) -> Option<World> {
        world.after(action)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        type Rule = Property<OneKey>;
        vec![
            Rule::always(
                "a call reports every document that was stored before its claim",
                |_, world| !world.has_unreported_document,
            ),
            Rule::always(
                "only a call that allows duplicates sends an input that has a document",
                |_, world| !world.has_forbidden_send,
            ),
            Rule::always("the entry counts every attempt that may have stored", |_, world| {
                world.risks_to_count() <= world.counted_by_entry()
            }),
            Rule::always("an id that was written is never dropped", |_, world| {
                world.has_every_written_id()
            }),
            Rule::always("an erased key stays so until an operator reissues it", |_, world| {
                !world.is_erased || world.merged_entry().state().is_erased
            }),
            Rule::always("calls that did nothing leave the key free", |_, world| {
                world.has_risked || !world.is_quiescent() || world.phase() == Phase::Free
            }),
            Rule::always("a deduplicated retry is allowed, and counts no duplicate", |_, world| {
                !world.has_needless_caution
            }),
            Rule::always("a dropped call records its response, and sends no more", |_, world| {
                !world.has_mishandled_a_drop
            }),
            Rule::always("each reissue and each accepted doubt allows one render", |_, world| {
                !world.has_overspent
            }),
            // Without these properties, a model in which nothing happens would pass.
            Rule::sometimes("a duplicate is stored", |_, world| world.stored_for(Input::Old) > 2),
            Rule::sometimes("a key is left in doubt", |_, world| {
                world.is_quiescent() && world.phase() == Phase::InDoubt
            }),
            Rule::sometimes("a reissued key renders", |_, world| {
                [Input::Old, Input::New].iter().all(|input| world.stored_for(*input) > 0)
            }),
            Rule::sometimes("a call stores after a manual decision", |_, world| {
                world.risks.iter().any(|risk| risk.stores && risk.is_overruled)
            }),
            Rule::sometimes("the same input is reissued", |_, world| {
                world.risks.iter().any(|risk| risk.is_reissued && risk.input == Input::Old)
                    && world.stored_for(Input::Old) > 0
            }),
            Rule::sometimes("a call renders in spite of a doubt that was seen", |_, world| {
                world.has_retried_a_doubt
            }),
            Rule::sometimes("a ledger forgets a document", |_, world| world.has_forgotten()),
        ]
    }
}

#[test]
#[ignore = "it is slow; .ci/run runs it"]
fn no_order_of_steps_pays_twice_unreported() {
    let checker = OneKey(Scenario::all()).checker().threads(2).spawn_dfs().join();
    println!("{} states", checker.unique_state_count());
    checker.assert_properties();
}
