-- Format 1. A released migration never changes.

CREATE TABLE polipage_ledger_version (version BIGINT NOT NULL);
INSERT INTO polipage_ledger_version VALUES (0);

CREATE TABLE polipage_ledger (
    scope           TEXT   NOT NULL, -- JSON: [base URL, environment, namespace]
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

CREATE INDEX polipage_ledger_unfinished ON polipage_ledger (holder) WHERE document_id IS NULL;
