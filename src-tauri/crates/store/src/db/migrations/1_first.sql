CREATE TABLE events (
  seq INTEGER PRIMARY KEY,
  at INTEGER NOT NULL,
  decision TEXT NOT NULL,
  host TEXT NOT NULL,
  server TEXT NOT NULL,
  method TEXT NOT NULL,
  name TEXT NOT NULL,
  rule TEXT NOT NULL,
  words TEXT NOT NULL,
  arguments TEXT NOT NULL,
  rest TEXT NOT NULL
);
CREATE TABLE policy_history (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  at INTEGER NOT NULL,
  reason TEXT NOT NULL,
  yaml TEXT NOT NULL
);
CREATE TABLE pins (
  server TEXT NOT NULL,
  tool TEXT NOT NULL,
  definition TEXT,
  pending TEXT,
  reason TEXT NOT NULL,
  PRIMARY KEY (server, tool)
);
PRAGMA user_version = 1;
