//! Creating the tables, and bringing those of an older format up to date.
//!
//! `polipage_ledger_version` has the oldest format whose clients can use the ledger.
//! `polipage_ledger_format`, from format 2 on, has the formats that it has been brought to.

use super::engine::Engine;

const FORMAT: i64 = 2;

pub(super) enum Found {
    Ledger {
        has_history: bool,
    },
    /// Why the database cannot be used. Nothing was written to it.
    Refused(String),
}

pub(super) async fn prepare(engine: &dyn Engine) -> sqlx::Result<Found> {
    let mut last_try = None;
    loop {
        let format = match format_of(engine).await? {
            Ok(FORMAT) => return Ok(Found::Ledger { has_history: true }),
            Ok(format) => format,
            Err(reason) => return Ok(Found::Refused(reason)),
        };
        // A migration also fails if another process was faster, but then the format has moved on.
        if let Some((_, outcome)) = last_try.take().filter(|(tried, _)| *tried == format) {
            return stuck_at(format, outcome, engine);
        }
        last_try = Some((format, engine.migrate(format).await));
    }
}

fn stuck_at(format: i64, migration: sqlx::Result<()>, engine: &dyn Engine) -> sqlx::Result<Found> {
    let Err(error) = migration else {
        return Ok(Found::Refused("its migration changed nothing".to_owned()));
    };
    let Some(refusal) = error.as_database_error().filter(|error| {
        error.code().is_some_and(|code| engine.dialect().not_allowed.contains(&&*code))
    }) else {
        return Err(error);
    };
    if format == 0 {
        return Ok(Found::Refused(format!(
            "its tables cannot be made ({}): on PostgreSQL, have an administrator run the SQL of \
             `Ledger::postgres_schema`",
            refusal.message()
        )));
    }
    // Such a session could use this ledger with a client of format 1, so it still can.
    tracing::warn!(%error, "the ledger stays at format 1, and keeps no history");
    Ok(Found::Ledger { has_history: false })
}

/// The format, 0 if there is no ledger yet, or the reason to refuse the database.
async fn format_of(engine: &dyn Engine) -> sqlx::Result<Result<i64, String>> {
    let tables = engine.tables().await?;
    let Some(some_table) = tables.first() else { return Ok(Ok(0)) };
    let has = |name: &str| tables.iter().any(|table| table == name);

    let mut version = None;
    if has("polipage_ledger_version") {
        let rows = engine.read("SELECT CAST(version AS TEXT) FROM polipage_ledger_version").await?;
        version = rows.first().and_then(|text| text.parse::<i64>().ok());
    }
    Ok(match version {
        Some(1..=FORMAT) if has("polipage_ledger_format") => Ok(FORMAT),
        Some(1) => Ok(1),
        Some(version) if version > FORMAT => Err(format!(
            "it has format {version}, and this polipage knows only up to {FORMAT}: upgrade polipage"
        )),
        _ => Err(format!(
            "it is not a polipage ledger: its table `{some_table}` is another program's"
        )),
    })
}
