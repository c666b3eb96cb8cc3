// @ts-check
// Opening a session of 5,000 calls in a log of 200,000 events, and listing the sessions. Each time is of a whole run of
// the command line, from its start to the last byte of JSON.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import path from "node:path";

import { BIN, median, ROOT, rounded, scratchHome } from "./lib/bench.mjs";

const EVENTS = 200_000;
const SESSIONS = 40;
const { home, env } = scratchHome();

/** @param {string[]} args @param {string} [input] */
const run = (args, input) => execFileSync(BIN, args, { env, cwd: home, input, encoding: "utf8", maxBuffer: 1 << 28 });

// One real event for each session, copied in turn so that every session is spread over the whole file.
for (let number = 0; number < SESSIONS; number++) {
  const tool_input = { command: "curl -s https://example.com/status > status.json && npm test", description: "Run the tests" };
  const call = { hook_event_name: "PreToolUse", session_id: `session-${number}`, tool_use_id: "call", cwd: home, tool_name: "Bash", tool_input };
  run(["hook", "claude-code"], JSON.stringify(call));
}
const columns = "at, decision, host, server, method, name, rule, words, arguments, rest";
const copy = `WITH RECURSIVE round(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM round WHERE n < ${EVENTS / SESSIONS})
  INSERT INTO events (${columns}) SELECT ${columns} FROM round CROSS JOIN events`;
const execute = "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.executescript(sys.argv[2]); db.close()";
execFileSync(path.join(ROOT, ".venv/bin/python"), ["-c", execute, path.join(home, ".agent-firewall/firewall.db"), copy]);
assert.equal(JSON.parse(run(["sessions", "session-7", "--json"])).steps.length, EVENTS / SESSIONS);

/** @param {string[]} args */
function milliseconds(args) {
  const samples = Array.from({ length: 7 }, () => {
    const started = performance.now();
    run(args);
    return performance.now() - started;
  });
  return rounded(median(samples));
}

console.table({
  "open a session of 5,000 calls": { ms: milliseconds(["sessions", "session-7", "--json"]), target: 200 },
  "list all 40 sessions": { ms: milliseconds(["sessions", "--json"]) },
});
