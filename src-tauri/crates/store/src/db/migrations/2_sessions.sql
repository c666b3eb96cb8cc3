-- Generated columns take no value in an INSERT, so programs of format 1 can still write their eleven.
ALTER TABLE events ADD COLUMN session TEXT
  AS (iif(instr(rest, '"session":') AND json_valid(rest), rest ->> 'session', NULL));
ALTER TABLE events ADD COLUMN folder TEXT
  AS (iif(instr(rest, '"folder":') AND json_valid(rest), rest ->> 'folder', NULL));
CREATE INDEX events_by_session ON events (session) WHERE session IS NOT NULL;
CREATE INDEX events_by_folder ON events (folder) WHERE folder IS NOT NULL;

-- One row. `retention.rs` explains the times.
CREATE TABLE state (
  format INTEGER NOT NULL,
  trusted_time INTEGER NOT NULL,
  doubted_time INTEGER,
  checked_time INTEGER NOT NULL
);
INSERT INTO state
VALUES (2, ifnull((SELECT at FROM events ORDER BY seq DESC LIMIT 1), unixepoch() * 1000), NULL, 0);

CREATE TABLE server_pins (
  host TEXT NOT NULL,
  server TEXT NOT NULL,
  tool TEXT NOT NULL,
  definition TEXT,
  pending TEXT,
  reason TEXT NOT NULL,
  PRIMARY KEY (host, server, tool)
);
