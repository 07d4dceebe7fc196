-- The polipage ledger, format 2. This makes a new one, or brings one of format 1 up to date.
-- Run it in one transaction, with the ledger's schema first on the search_path. Then:
--   GRANT SELECT ON polipage_ledger_version, polipage_ledger_format TO <role>;
--   GRANT SELECT, INSERT, UPDATE, DELETE ON polipage_ledger TO <role>;

-- The oldest format whose clients can use this ledger.
CREATE TABLE IF NOT EXISTS polipage_ledger_version (version BIGINT NOT NULL);
-- Logical replication needs a key on every table.
ALTER TABLE polipage_ledger_version
    DROP CONSTRAINT IF EXISTS polipage_ledger_version_pkey,
    ADD PRIMARY KEY (version);
INSERT INTO polipage_ledger_version
    SELECT 1 WHERE NOT EXISTS (SELECT FROM polipage_ledger_version);

CREATE TABLE IF NOT EXISTS polipage_ledger (
    scope           TEXT   NOT NULL, -- JSON: [base URL, environment, namespace or tenant]
    idempotency_key TEXT   NOT NULL,
    input_hash      TEXT   NOT NULL,
    document_id     TEXT,
    pdf_sha256      TEXT,
    doubts          BIGINT NOT NULL, -- attempts that may have stored a document of unknown id
    holder          BIGINT,
    lease_until     BIGINT NOT NULL, -- times are in milliseconds since 1970, by the database's clock
    updated_at      BIGINT NOT NULL,
    revision        BIGINT NOT NULL,
    PRIMARY KEY (scope, idempotency_key)
);
ALTER TABLE polipage_ledger ADD COLUMN IF NOT EXISTS history TEXT; -- JSON
CREATE INDEX IF NOT EXISTS polipage_ledger_unfinished
    ON polipage_ledger (holder) WHERE document_id IS NULL;

-- The formats that this ledger has been brought to.
CREATE TABLE IF NOT EXISTS polipage_ledger_format (format BIGINT PRIMARY KEY);
INSERT INTO polipage_ledger_format VALUES (2) ON CONFLICT DO NOTHING;
