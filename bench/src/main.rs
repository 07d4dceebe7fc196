//! The benchmarks of docs/performance.md. It prints Markdown, and needs Linux, valgrind and GNU time.
//!
//! The program starts itself in a separate process for the server and for each measured client.

mod batch;
mod calls;
mod clients;
mod crates;
mod downloads;
mod duplicates;
mod exports;
mod floor;
mod job;
mod ledger;
mod link;
mod load;
mod pacing;
mod process;
mod server;
mod settings;
mod waiting;
#[path = "../../tests/sdk/support/window.rs"]
mod window;

use std::{env, fs};

use anyhow::{Result, bail};

const SECTIONS: [&str; 11] = [
    "duplicates",
    "calls",
    "waiting",
    "downloads",
    "load",
    "pacing",
    "real-limit",
    "ledger",
    "batch",
    "exports",
    "crates",
];

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    let sections = match arguments[..] {
        ["--server", config, certificate] => {
            return server::serve(serde_json::from_str(config)?, certificate.as_ref()).await;
        }
        ["--guard"] => return calls::guard(),
        ["--client", job] => return clients::run(serde_json::from_str(job)?).await,
        [] => &SECTIONS[..],
        _ => &arguments,
    };
    fs::create_dir_all(settings::DISK)?;
    for section in sections {
        println!("\n## {section}\n");
        match *section {
            "duplicates" => duplicates::run().await?,
            "calls" => calls::run()?,
            "downloads" => downloads::run()?,
            "load" => load::run().await?,
            "waiting" => waiting::run().await?,
            "pacing" => pacing::run().await?,
            "real-limit" => pacing::run_at_the_real_limit()?,
            "ledger" => ledger::run().await?,
            "batch" => batch::run().await?,
            "exports" => exports::run()?,
            "crates" => crates::run()?,
            other => bail!("unknown section `{other}`: expected one of {}", SECTIONS.join(", ")),
        }
    }
    Ok(())
}
