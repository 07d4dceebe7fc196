-- Format 2. It only adds, so `polipage_ledger_version` stays 1, and clients of format 1 go on working.

ALTER TABLE polipage_ledger ADD COLUMN history TEXT; -- JSON

CREATE TABLE polipage_ledger_format (format BIGINT PRIMARY KEY);
INSERT INTO polipage_ledger_format VALUES (2);
UPDATE polipage_ledger_version SET version = 1;
