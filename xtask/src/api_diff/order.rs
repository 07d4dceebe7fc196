//! The deployment order. It follows from two verdicts: the old SDK against the new server, and the
//! new SDK against the old server.

use std::fmt::{self, Formatter};

use serde::Serialize;

use super::markdown::one_line;
use super::report::OldServer;
use super::{Change, Report, Verdict, rules};
use crate::spec::Api;

/// Which side has to change first, so that no call fails in between.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// Each SDK works with either server.
    Any,
    /// Only the new SDK works with both servers.
    SdkFirst,
    /// Only the old SDK works with both servers.
    ServerFirst,
    /// Each SDK fails against the other's server.
    None,
    /// A change needs a manual decision first.
    Undecided,
}

impl OldServer {
    pub(super) fn of(old: &Api, new: &Api) -> Self {
        let rows = rules::rows(new, old, false).into_iter();
        let unsafe_rows = rows.filter(|row| row.change.deployed != Verdict::Safe);
        let (failures, additions): (Vec<_>, Vec<_>) =
            unsafe_rows.partition(|row| row.is_unavoidable);
        let failures = failures.into_iter().map(|row| row.change).collect();
        Self { failures, has_additions: !additions.is_empty() }
    }
}

impl Report {
    /// Returns whether programs on the new SDK fail on the old server even if they use nothing new.
    pub fn new_sdk_on_old_server(&self) -> Verdict {
        self.worst(self.old_server.failures.iter().map(|change| change.deployed))
    }

    /// Returns the deployment order. An order is recommended only if it is proved safe.
    pub fn order(&self) -> Order {
        match (self.verdicts().0, self.new_sdk_on_old_server()) {
            (Verdict::Safe, Verdict::Safe) => Order::Any,
            (_, Verdict::Safe) => Order::SdkFirst,
            (Verdict::Safe, _) => Order::ServerFirst,
            (Verdict::Breaks, Verdict::Breaks) => Order::None,
            _ => Order::Undecided,
        }
    }

    pub(super) fn write_order(&self, f: &mut Formatter) -> fmt::Result {
        let (order, OldServer { failures, has_additions }) = (self.order(), &self.old_server);
        let advice = match order {
            Order::Any => "Deploy in **any order**.",
            Order::SdkFirst => {
                "Deploy **the SDK first**: every program needs it before the server changes."
            }
            Order::ServerFirst => "Deploy **the server first**: the new SDK needs it.",
            Order::None => "**No order is safe**: each SDK fails against the other's server.",
            Order::Undecided => {
                "The order to deploy in is **not decided**: review each undecided change."
            }
        };
        let caveat = match (order, has_additions) {
            (Order::Any, true) => " Use what is new only once the server has it.",
            (Order::SdkFirst, true) => {
                " Use what is new only once the server has it. Where that replaces something, the server must offer both for a while."
            }
            _ => "",
        };
        writeln!(f, "\n{advice}{caveat}")?;

        if order == Order::None {
            let fixes = Vec::from_iter(self.changes.iter().filter_map(|it| it.fix.as_deref()));
            let in_steps = "Ship it in steps: the server takes and sends both forms, then every program moves, then the old form goes.";
            writeln!(f, "\nTo make one safe:\n")?;
            for fix in fixes.iter().chain((fixes.len() < failures.len()).then_some(&in_steps)) {
                writeln!(f, "- {}", one_line(fix))?;
            }
        }
        if !failures.is_empty() {
            writeln!(f, "\n<details><summary>The old server, as the new SDK sees it</summary>")?;
            for Change { text, proof, .. } in failures {
                writeln!(f, "\n{}", one_line(text))?;
                let example = proof.as_ref().and_then(|proof| proof.example.as_ref());
                example.iter().try_for_each(|example| writeln!(f, "\n```http\n{example}\n```"))?;
            }
            writeln!(f, "\n</details>")?;
        }
        Ok(())
    }
}
