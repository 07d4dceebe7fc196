//! The flags of `polipage batch`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::value_parser;
use polipage::Data;
use polipage::types::RenderRequest;
use polipage_rows::{CHECKS, ReadOptions, Row};

use crate::accept::Accepted;
use crate::like::MockArgs;
use crate::paid::{Merged, Reconciler};
use crate::record::{Hints, KeyRecord, Report, Target, names};
use crate::values::{TemplateArgs, duration, rate};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  polipage batch invoices.csv --project billing --template invoice --key number --out december
  polipage batch december.xlsx --job month-end.toml --out december --dry-run")]
pub(crate) struct Args {
    /// A workbook, CSV, tab-separated text, JSON Lines or a JSON array, or - for standard input
    pub(super) rows: PathBuf,
    #[command(flatten)]
    pub(super) template: TemplateArgs,
    /// The folder for the PDFs and report.jsonl
    #[arg(long, short, value_name = "DIR")]
    pub(super) out: PathBuf,
    /// A TOML file with any of these flags. Rules and checks on the command line add to its own
    #[arg(long, value_name = "FILE")]
    job: Option<PathBuf>,
    /// Check the file against the ledger, and print each document. It sends nothing
    #[arg(long)]
    pub(super) dry_run: bool,
    /// A dry run for scripts: prints only a summary, and exits with 1 on a conflict or a key in doubt
    #[arg(long)]
    pub(super) check: bool,
    /// Render only the first N documents, as a sample
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    pub(super) limit: Option<u64>,
    /// Render only the document with this key. It may be given more than once
    #[arg(long, value_name = "KEY", allow_hyphen_values = true)]
    pub(super) only: Vec<String>,
    /// How many documents to work on at once
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = value_parser!(u16).range(1..=1024))]
    pub(super) concurrency: u16,
    /// The most requests to send, such as 120/min [default: learn the limit]
    #[arg(long, value_parser = rate)]
    pub(super) rate: Option<(u32, Duration)>,
    /// How long one attempt may take. A render that times out is in doubt
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = duration)]
    pub(super) timeout: Duration,
    /// How long to wait for the API in an outage, or for a rate limit that does not lift
    #[arg(long, value_name = "TIME", default_value = "1m", value_parser = duration)]
    pub(super) wait_for_api: Duration,
    /// A ledger to share with other runs: sqlite://PATH or postgres://… [default: DIR/ledger.sqlite]
    #[arg(long, value_name = "URL")]
    pub(super) ledger: Option<String>,
    /// Render once more for each key that is in doubt now. This can pay twice, and the report says where
    #[arg(long)]
    pub(super) retry_in_doubt: bool,
    /// Render paid documents that the ledger has forgotten, as after pruning. This pays again
    #[arg(long)]
    pub(super) render_forgotten: bool,
    #[command(flatten, next_help_heading = "Fitting the template")]
    pub(super) like: MockArgs,
    #[command(flatten)]
    pub(super) reading: ReadOptions,
    #[command(flatten, next_help_heading = CHECKS)]
    pub(super) accepted: Accepted,
}

impl Args {
    pub(super) fn is_dry_run(&self) -> bool {
        self.dry_run || self.check
    }

    pub(super) fn request(&self, row: &Row) -> Result<RenderRequest> {
        let mut request = self.template.request(Data::from_json(row.data.as_str())?);
        request.locale = row.locale.clone().or(request.locale);
        Ok(request)
    }

    pub(super) fn hints(&self) -> Hints {
        Hints { ledger: self.ledger.clone(), template: Some(self.template.name()) }
    }

    /// Returns the row's record on this run's account. An erased key keeps its account and erasure.
    pub(super) fn record(&self, row: &Row, report: &Report, target: &Target) -> Result<KeyRecord> {
        let template = self.template.name();
        let blank = || KeyRecord::new(row.line, &row.key, target, &template);
        let mut record = report.get(&row.key)?.unwrap_or_else(blank);
        if !record.is_erased() {
            record.switch_to(target, &template);
        }
        Ok(KeyRecord { line: row.line, ..record })
    }

    /// Merges the ledger into `record`. If that lifts an erasure, it switches to this run's account.
    pub(super) async fn merged(
        &self,
        record: KeyRecord,
        reconciler: &Reconciler,
    ) -> Result<Merged> {
        let (mut merged, template) = (reconciler.merge(record).await?, self.template.name());
        if merged.record.is_erased() || merged.record.account.matches(&reconciler.target, &template)
        {
            return Ok(merged);
        }
        merged.record.switch_to(&reconciler.target, &template);
        reconciler.merge(merged.record).await
    }

    pub(super) fn ledger_key(&self, key: &str) -> String {
        names::ledger_key(&self.template.project, &self.template.template, key)
    }
}

/// Returns the file name of a row's PDF.
pub(super) fn pdf_name(row: &Row) -> String {
    names::file(row.name.as_ref().unwrap_or(&row.key))
}
