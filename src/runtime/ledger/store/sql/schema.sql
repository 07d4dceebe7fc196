CREATE TABLE IF NOT EXISTS polipage_ledger_version (version BIGINT PRIMARY KEY);
INSERT INTO polipage_ledger_version
    SELECT 3 WHERE NOT EXISTS (SELECT 1 FROM polipage_ledger_version);

CREATE TABLE IF NOT EXISTS polipage_ledger (
    scope           TEXT   NOT NULL, -- JSON: [base URL, environment, namespace or tenant]. Empty for a marker.
    idempotency_key TEXT   NOT NULL,
    facts           TEXT,            -- JSON
    document_id     TEXT,            -- This and the next follow from the facts, and serve only queries.
    doubts          BIGINT NOT NULL,
    holder          BIGINT,
    lease           BIGINT,          -- Times are in milliseconds, by the database's clock.
    lease_until     BIGINT NOT NULL,
    updated_at      BIGINT NOT NULL,
    revision        BIGINT NOT NULL,
    PRIMARY KEY (scope, idempotency_key)
);
CREATE INDEX IF NOT EXISTS polipage_ledger_unfinished
    ON polipage_ledger (holder) WHERE document_id IS NULL;
