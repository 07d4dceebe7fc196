//! Formats a report as Markdown for a pull request.

use std::fmt::{self, Formatter};

use super::report::row_text;
use super::{Billing, Change, Report, Verdict};

impl fmt::Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "## API changes\n")?;
        if !self.obstacles.is_empty() {
            writeln!(f, "**The new spec cannot be generated.**\n")?;
            self.obstacles.iter().try_for_each(|obstacle| writeln!(f, "- {obstacle}"))?;
            writeln!(f)?;
        }
        let rows = self.rows();
        if !rows.is_empty() {
            writeln!(f, "| Change | Deployed programs | Users' source |\n| --- | --- | --- |")?;
            rows.iter().try_for_each(|changes| row(f, changes))?;
            writeln!(f)?;
        }
        writeln!(f, "{}", conclusion(self))?;
        if self.obstacles.is_empty() && !rows.is_empty() {
            self.write_order(f)?;
        }

        for changes in &rows {
            details(f, changes[0])?;
            if changes.len() > 1 {
                writeln!(
                    f,
                    "\n<details><summary>\n\n{}\n\n</summary>\n",
                    one_line(&row_text(changes))
                )?;
                changes
                    .iter()
                    .try_for_each(|change| writeln!(f, "- {}", one_line(&change.text)))?;
                changes[1..].iter().try_for_each(|change| details(f, change))?;
                writeln!(f, "\n</details>")?;
            }
        }
        Ok(())
    }
}

fn row(f: &mut Formatter, changes: &[&Change]) -> fmt::Result {
    let Change { deployed, source, accepted, upgrade, billing, .. } = changes[0];
    let deployed = match (deployed, accepted.is_some()) {
        (Verdict::Safe, _) => "keep working",
        (Verdict::Undecided, false) => "**review by hand**",
        (Verdict::Undecided, true) => "reviewed by hand: accepted",
        (Verdict::Breaks, false) => "**fail**",
        (Verdict::Breaks, true) => "fail: accepted",
    };
    let source = match source {
        Verdict::Safe => "compiles",
        Verdict::Undecided => "not known",
        Verdict::Breaks if upgrade.is_some() => "breaks: has an upgrade step",
        Verdict::Breaks => "**breaks**",
    };
    let mark = match (billing, accepted.is_some()) {
        (None, _) => "",
        (Some(Billing::NoRiskier), _) => "Billing. ",
        (Some(Billing::Riskier), false) => "**Billing: needs a reason.** ",
        (Some(Billing::Riskier), true) => "Billing: accepted. ",
    };
    let text = one_line(&row_text(changes)).replace('|', "\\|");
    writeln!(f, "| {mark}{text} | {deployed} | {source} |")
}

fn conclusion(report: &Report) -> &'static str {
    match report.verdicts() {
        _ if !report.obstacles.is_empty() => "**Not decided**: fix the spec first.",
        _ if report.changes.is_empty() => "None, other than wording. Version bump: **none**.",
        (Verdict::Breaks, Verdict::Breaks) => {
            "**Breaking**, for deployed programs and for source. Version bump: **major**."
        }
        (_, Verdict::Breaks) => "**Breaking**, for source. Version bump: **major**.",
        (Verdict::Breaks, _) => {
            "**Breaking**, for deployed programs. Version bump: **minor**, so that `cargo update` delivers the fix."
        }
        (Verdict::Undecided, _) if report.passes() => {
            "**Reviewed by hand**: nothing else breaks. Version bump: **minor**."
        }
        (Verdict::Undecided, _) => {
            "**Not decided**: review each undecided change. Version bump: at least **minor**."
        }
        _ if !report.passes() => {
            "**Not decided**: ask the vendor about each change of **billing** that needs a reason. Version bump: **minor**."
        }
        _ if report.changes.iter().any(|change| change.billing.is_some()) => {
            "Nothing breaks, if the spec is right about **billing**: check that with the vendor. Version bump: **minor**."
        }
        _ => "**Purely additive**: nothing breaks. Version bump: **minor**.",
    }
}

/// Writes the section that explains why a change is not safe.
fn details(f: &mut Formatter, change: &Change) -> fmt::Result {
    let is_accepted = change.accepted.is_some() || change.upgrade.is_some();
    if change.proof.is_none() && change.rust.is_empty() && !is_accepted {
        return Ok(());
    }
    writeln!(f, "\n### {}", one_line(&change.text))?;
    if let Some(proof) = &change.proof {
        if let Some(example) = &proof.example {
            writeln!(f, "\n```http\n{example}\n```")?;
        }
        writeln!(f, "\n{}", proof.reason)?;
    }
    if let Some(reason) = &change.accepted {
        writeln!(f, "\nAccepted: {reason}")?;
    }
    if let Some(step) = &change.upgrade {
        writeln!(f, "\nUpgrade: {step}")?;
    }
    if !change.rust.is_empty() {
        writeln!(f, "\nIn Rust:\n")?;
    }
    change.rust.iter().try_for_each(|loss| writeln!(f, "- {loss}"))
}

pub(super) fn one_line(text: &str) -> String {
    text.replace(['\n', '\r'], " ")
}
