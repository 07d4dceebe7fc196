//! May a batch send its next job, while the API seems to be down?
//!
//! Each render that meets an outage may be left in doubt. So the first failure stops them all. Once
//! a free route answers, one job goes alone, as a trial. Its success lets the rest go.

use std::time::Duration;

/// The pause after the first trial that fails. One lost answer in a row is no outage yet.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// The pauses grow steeply, since each failed trial may be one more doubt: 2 s, 16 s, 128 s.
const GROWTH: u32 = 8;

/// What a job's step has shown of the API.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Health {
    /// It answered a render, if only to refuse it.
    Well,
    /// It failed in a way that would hit any job.
    Ill,
    /// No render reached it.
    Unknown,
}

/// Times are counted from the start of the batch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Outage {
    #[default]
    Over,
    On {
        since: Duration,
        failed_trials: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Admission {
    Send,
    /// Pause, ask a free route until it answers or `time_left` is over, and then send alone.
    Trial {
        pause: Duration,
        time_left: Duration,
    },
    GiveUp,
}

impl Outage {
    /// What the next job does. `patience` is how long an outage is waited for.
    pub(crate) fn admission(self, now: Duration, patience: Duration) -> Admission {
        let Self::On { since, failed_trials } = self else { return Admission::Send };
        let time_left = since.saturating_add(patience).saturating_sub(now);
        if time_left.is_zero() {
            return Admission::GiveUp;
        }
        let pause = match failed_trials {
            0 => Duration::ZERO,
            count => FIRST_PAUSE.saturating_mul(GROWTH.saturating_pow(count - 1)),
        };
        Admission::Trial { pause: pause.min(time_left), time_left }
    }

    /// Only a trial ends an outage. Any other job was sent before it was known.
    #[must_use]
    pub(crate) fn after(self, health: Health, is_trial: bool, now: Duration) -> Self {
        match (self, health) {
            (Self::Over, Health::Ill) => Self::On { since: now, failed_trials: 0 },
            (Self::On { since, failed_trials }, Health::Ill) if is_trial => {
                Self::On { since, failed_trials: failed_trials.saturating_add(1) }
            }
            (Self::On { .. }, Health::Well) if is_trial => Self::Over,
            _ => self,
        }
    }
}

/// Whether a step that failed is made again once the API is back. A doubt never is.
pub(crate) fn is_repeated(health: Health, may_pay_twice: bool) -> bool {
    health == Health::Ill && !may_pay_twice
}
