//! Detects a database's ledger format, and creates or migrates the tables to the current one.

use super::engine::Engine;
use crate::runtime::ledger::store::IGNORED_IN_KEYS;

const FORMAT: i64 = 3;

/// Returns the SQL that creates the tables in either database. It is safe to run twice.
pub(super) fn tables() -> String {
    format!(
        "{}CREATE INDEX IF NOT EXISTS polipage_ledger_similar\n    ON polipage_ledger (({}));\n",
        include_str!("schema.sql"),
        similarity("scope", "idempotency_key")
    )
}

/// Returns an SQL expression that is equal for a scope's similar keys. A query must match it exactly to
/// use the index. It includes the scope, since SQLite would otherwise prefer the primary key.
pub(super) fn similarity(scope: &str, key: &str) -> String {
    let without = |inner, ignored: &&str| format!("replace({inner}, '{ignored}', '')");
    format!("{scope} || {}", IGNORED_IN_KEYS.iter().fold(format!("lower({key})"), without))
}

/// Creates or migrates the tables. If the database is unusable, writes nothing and returns why.
pub(super) async fn prepare(engine: &dyn Engine) -> sqlx::Result<Option<String>> {
    let mut last_try = None;
    loop {
        let format = match format_of(engine).await? {
            Ok(FORMAT) => return Ok(None),
            Ok(format) => format,
            Err(reason) => return Ok(Some(reason)),
        };
        // A migration also fails if another process ran it first, but then the format has changed.
        if let Some((_, outcome)) = last_try.take().filter(|(tried, _)| *tried == format) {
            return stuck_at(format, outcome, engine).map(Some);
        }
        last_try = Some((format, engine.migrate(format).await));
    }
}

fn stuck_at(format: i64, migration: sqlx::Result<()>, engine: &dyn Engine) -> sqlx::Result<String> {
    let Err(error) = migration else { return Ok("its migration changed nothing".to_owned()) };
    let Some(refusal) = error.as_database_error().filter(|error| {
        error.code().is_some_and(|code| engine.dialect().not_allowed.contains(&&*code))
    }) else {
        return Err(error);
    };
    let verb = if format == 0 { "made" } else { "upgraded" };
    let hint = engine.dialect().hint_if_not_allowed;
    Ok(format!("its tables cannot be {verb} ({}): {hint}", refusal.message()))
}

/// Returns the format, 0 if there is no ledger yet, or the reason to reject the database.
async fn format_of(engine: &dyn Engine) -> sqlx::Result<Result<i64, String>> {
    let tables = engine.tables().await?;
    let Some(some_table) = tables.first() else { return Ok(Ok(0)) };

    let mut version = None;
    if tables.iter().any(|table| table == "polipage_ledger_version") {
        let rows = engine.read("SELECT CAST(version AS TEXT) FROM polipage_ledger_version").await?;
        version = rows.first().and_then(|text| text.parse::<i64>().ok());
    }
    Ok(match version {
        Some(FORMAT) => Ok(FORMAT),
        Some(1..FORMAT) => Ok(super::upgrade::format_with(&tables)),
        Some(version) if version > FORMAT => Err(format!(
            "it has format {version}, and this polipage knows only up to {FORMAT}: upgrade polipage"
        )),
        _ => Err(format!(
            "it is not a polipage ledger: its table `{some_table}` is another program's"
        )),
    })
}
