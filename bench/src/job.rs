//! The work that a client is given, and the measurements that it reports.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

pub const KEY: &str = "pp_sandbox_00000000000000000000000000000000";

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Who {
    /// A bare reqwest call.
    Floor,
    /// A reqwest call that also does what any client of this API has to.
    FullFloor,
    Peer,
    PeerWithRetries(u32),
    Ours,
    /// polipage, paced at this many requests per second, or at a learned rate if `None`.
    OursPaced(Option<u32>),
    OursWithBudget,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Work {
    Render,
    /// A render with a new idempotency key, recorded in the ledger at this URL.
    KeyedRender(String),
    Thumbnails,
    /// A render, followed by the download into memory of a PDF of this size.
    ToMemory(usize),
    ToFile(usize, PathBuf),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub who: Who,
    pub work: Work,
    pub url: String,
    pub certificate: PathBuf,
    pub data_bytes: usize,
    pub calls: usize,
    /// The number of concurrent calls. Above 1, a call may fail without failing the job.
    pub at_once: usize,
}

/// The totals for all of a job's calls. Times are in seconds.
#[derive(Serialize, Deserialize)]
pub struct Usage {
    pub succeeded: usize,
    pub allocations: usize,
    pub cpu: f64,
    pub time: f64,
    pub peak_mib: f64,
}

#[derive(Serialize)]
pub struct Invoice {
    pub number: &'static str,
    pub lines: Vec<InvoiceLine>,
}

#[derive(Serialize)]
pub struct InvoiceLine {
    pub sku: String,
    pub description: &'static str,
    pub quantity: usize,
    pub unit_price: f64,
    pub taxed: bool,
}

pub fn decoded_size<'a>(images: impl Iterator<Item = &'a String>) -> Result<usize> {
    let decoded =
        images.map(|image| BASE64_STANDARD.decode(image)).collect::<Result<Vec<_>, _>>()?;
    Ok(decoded.iter().map(Vec::len).sum())
}

pub fn size_on_disk(path: &Path) -> Result<usize> {
    Ok(fs::metadata(path)?.len() as usize)
}
