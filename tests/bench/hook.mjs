// @ts-check
// A hook's whole process, log write included, beside a process that only reads its input.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

import { BIN, scratchHome } from "./lib/bench.mjs";

const [WARM_UP, RUNS, TARGET_MS] = [20, 300, 5];
const { home, env } = scratchHome();

/** @param {string} command @param {string[]} args @param {string} input */
function run(command, args, input = "") {
  const started = performance.now();
  const { status, stdout, stderr } = spawnSync(command, args, { env, input, encoding: "utf8", maxBuffer: 1 << 26 });
  if (status !== 0) throw new Error(`${command} failed: ${stderr}`);
  return { ms: performance.now() - started, stdout };
}

/** @param {string} command @param {string[]} args @param {string} input @param {RegExp} expected */
function measure(command, args, input, expected) {
  const runs = Array.from({ length: WARM_UP + RUNS }, () => run(command, args, input)).slice(WARM_UP);
  const wrong = runs.find(({ stdout }) => !expected.test(stdout));
  if (wrong) throw new Error(`unexpected reply: ${wrong.stdout}`);
  const times = runs.map(({ ms }) => ms).sort((a, b) => a - b);
  const at = (/** @type {number} */ share) => Number(times[Math.floor(times.length * share)]?.toFixed(2));
  return { "p50 ms": at(0.5), "p95 ms": at(0.95) };
}

/** @type {[string, string, object, RegExp][]} */
const CASES = [
  ["allowed command", "Bash", { command: "cargo test --workspace 2>&1 | tail -20" }, /^$/],
  ["denied command", "Bash", { command: "cat ~/.ssh/id_rsa" }, /"deny"/],
  ["file write, 10 KB", "Write", { file_path: "/srv/a.rs", content: "fn main() {}\n".repeat(800) }, /^$/],
  ["MCP call", "mcp__db__query", { sql: "SELECT name FROM users" }, /^$/],
];

fs.writeFileSync(path.join(home, ".claude.json"), JSON.stringify({ mcpServers: { db: { command: "db" } } }));
/** @type {Record<string, object>} */
const table = { "cat (baseline)": measure("cat", [], "{}", /{}/) };
for (const [name, tool_name, tool_input, expected] of CASES) {
  const input = JSON.stringify({ hook_event_name: "PreToolUse", cwd: home, tool_name, tool_input });
  const result = measure(BIN, ["hook", "claude-code"], input, expected);
  table[name] = { ...result, [`within ${TARGET_MS} ms`]: result["p50 ms"] <= TARGET_MS };
}
const logged = run(BIN, ["log", "--json"]).stdout.trim().split("\n");
if (!logged.at(-1)?.includes("SELECT name")) throw new Error("the hook's events are not in the log");
console.log("Hook: the whole process, as its parent sees it");
console.table(table);
