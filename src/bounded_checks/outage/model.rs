//! A model check of three jobs in an outage. It tries every order of the policy's steps and of time.

use std::time::Duration;

use stateright::{Checker, Model, Property};

use super::OUTAGE_TIMEOUT;
use crate::runtime::policy::health::{self, Health, Step};
use crate::runtime::policy::outage::{Admission, CircuitBreaker};

/// The model's time step. Two steps just exceed the outage timeout.
const TICK: Duration = Duration::from_secs(160);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Stage {
    Waiting,
    Sent { is_trial: bool },
    Ended,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Jobs {
    breaker: CircuitBreaker,
    now: Duration,
    /// Each job's stage, and how many of its renders may have stored a document.
    jobs: [(Stage, u8); 3],
    /// When a step first failed, if no trial has ended the outage since.
    down_since: Option<Duration>,
    /// Whether a render has failed, and no trial render has succeeded since.
    are_renders_down: bool,
    /// Whether a trial has failed after the outage timeout expired.
    is_overdue: bool,
    has_given_up: bool,
    has_sent_into_an_outage: bool,
    has_wrong_timing: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Action {
    Tick,
    Admit(usize),
    /// A job's step ends, with the API health that it shows and whether it may have stored.
    End(usize, Health, bool),
}

impl Jobs {
    fn admit(&mut self, job: usize) {
        let admission = self.breaker.admission(self.now);
        self.has_wrong_timing |= (admission == Admission::GiveUp) != self.is_overdue;
        match admission {
            Admission::Send => {
                self.has_sent_into_an_outage |= self.down_since.is_some() || self.are_renders_down
            }
            Admission::Trial { pause, time_left } => self.has_wrong_timing |= pause > time_left,
            Admission::GiveUp => return self.has_given_up = true,
        }
        self.jobs[job].0 = Stage::Sent { is_trial: admission != Admission::Send };
    }

    fn end(&mut self, job: usize, health: Health, stores: bool) {
        let (stage, stored) = &mut self.jobs[job];
        let is_trial = *stage == Stage::Sent { is_trial: true };
        _ = self.breaker.after_step(health, is_trial, self.now);
        match health {
            Health::Down(step) => {
                let since = *self.down_since.get_or_insert(self.now);
                self.are_renders_down |= step == Step::Render;
                self.is_overdue |= is_trial && self.now >= since + OUTAGE_TIMEOUT;
            }
            Health::Healthy(step)
                if is_trial && (step == Step::Render || !self.are_renders_down) =>
            {
                (self.down_since, self.are_renders_down) = (None, false);
            }
            _ => {}
        }
        *stored += u8::from(stores);
        *stage = if health::should_repeat(health, stores) { Stage::Waiting } else { Stage::Ended };
    }
}

struct EveryOrder;

impl Model for EveryOrder {
    type State = Jobs;
    type Action = Action;

    fn init_states(&self) -> Vec<Jobs> {
        vec![Jobs {
            breaker: CircuitBreaker::new(OUTAGE_TIMEOUT, 3),
            now: Duration::ZERO,
            jobs: [(Stage::Waiting, 0); 3],
            down_since: None,
            are_renders_down: false,
            is_overdue: false,
            has_given_up: false,
            has_sent_into_an_outage: false,
            has_wrong_timing: false,
        }]
    }

    fn actions(&self, state: &Jobs, actions: &mut Vec<Action>) {
        actions.extend((state.now < TICK * 3).then_some(Action::Tick));
        let has_trial = state.jobs.iter().any(|job| job.0 == Stage::Sent { is_trial: true });
        for (job, (stage, _)) in state.jobs.iter().enumerate() {
            match stage {
                Stage::Waiting if !has_trial && !state.has_given_up => {
                    actions.push(Action::Admit(job))
                }
                Stage::Sent { .. } => {
                    let (render, fetch) = (Step::Render, Step::Fetch);
                    for health in [Health::Healthy(render), Health::Down(render), Health::Unknown] {
                        actions
                            .extend([true, false].map(|stores| Action::End(job, health, stores)));
                    }
                    actions.extend(
                        [Health::Healthy(fetch), Health::Down(fetch)]
                            .map(|health| Action::End(job, health, false)),
                    );
                }
                _ => {}
            }
        }
    }

    fn next_state(&self, state: &Jobs, action: Action) -> Option<Jobs> {
        let mut next = state.clone();
        match action {
            Action::Tick => next.now += TICK,
            Action::Admit(job) => next.admit(job),
            Action::End(job, health, stores) => next.end(job, health, stores),
        }
        let is_in_bounds = next.breaker.outage.is_none_or(|outage| outage.failed_trials <= 3);
        (is_in_bounds && next.jobs.iter().all(|job| job.1 <= 2)).then_some(next)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        type Rule = Property<EveryOrder>;
        vec![
            Rule::always("no job stores twice", |_, it| it.jobs.iter().all(|job| job.1 <= 1)),
            Rule::always("only a trial is sent", |_, it| !it.has_sent_into_an_outage),
            Rule::always(
                "it gives up once a trial fails past the timeout, and no sooner",
                |_, it| !it.has_wrong_timing,
            ),
            Rule::sometimes("a trial fails", |_, it| {
                it.breaker.outage.is_some_and(|outage| outage.failed_trials == 1)
            }),
            Rule::sometimes("it gives up", |_, it| it.has_given_up),
        ]
    }
}

#[test]
fn no_order_of_jobs_stores_twice_or_sends_into_a_known_outage() {
    EveryOrder.checker().spawn_bfs().join().assert_properties();
}
