//! The benchmarks of docs/performance.md. It prints Markdown, and needs Linux, valgrind and GNU time.
//!
//! The server, and each client that is measured, is this program again in another process.

mod batch;
mod calls;
mod clients;
mod ledger;
mod load;
mod process;
mod server;
#[path = "../../tests/sdk/support/window.rs"]
mod window;

use std::env;

use anyhow::{Result, bail};

const SECTIONS: [&str; 5] = ["calls", "downloads", "load", "ledger", "batch"];

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    let sections = match arguments[..] {
        ["--server", config] => return server::serve(serde_json::from_str(config)?).await,
        ["--client", job] => return clients::run(serde_json::from_str(job)?).await,
        [] => &SECTIONS[..],
        _ => &arguments,
    };
    for section in sections {
        println!("\n## {section}\n");
        match *section {
            "calls" => calls::per_call()?,
            "downloads" => calls::downloads()?,
            "load" => load::run().await?,
            "ledger" => ledger::run().await?,
            "batch" => batch::run().await?,
            other => bail!("no section `{other}`: there are {}", SECTIONS.join(", ")),
        }
    }
    Ok(())
}
