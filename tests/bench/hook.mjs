// @ts-check
// A hook's whole process, log write included, beside a process that only reads its input.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

import { BIN, ROOT, scratchHome } from "./lib/bench.mjs";

const [WARM_UP, RUNS] = [20, 300];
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

// A project with a secret to look for, and folders in which to look for more.
const project = path.join(home, "shop");
for (const folder of [".git", "src/cart", "src/pay", "tests", "docs"]) fs.mkdirSync(path.join(project, folder), { recursive: true });
const secret = "amber-Kettle-9042-willow";
fs.writeFileSync(path.join(project, ".env"), `PORT=3000\nDB_PASSWORD=${secret}\n`);
fs.writeFileSync(path.join(home, ".claude.json"), JSON.stringify({ mcpServers: { db: { command: "db" } } }));
fs.writeFileSync(path.join(project, "README.md"), "# Shop\n");
// A home as full as a developer's, with its keys kept as links.
for (let n = 0; n < 100; n++) fs.mkdirSync(path.join(home, n % 2 ? ".config" : ".", `program-${n}`), { recursive: true });
for (const name of [".ssh", ".aws"]) {
  fs.mkdirSync(path.join(home, "dotfiles", name), { recursive: true });
  fs.symlinkSync(path.join(home, "dotfiles", name), path.join(home, name));
}
const page = fs.readFileSync(path.join(ROOT, "docs/cli.md"), "utf8").repeat(2).slice(0, 10_000);

/** @param {string} tool_name @param {object} tool_input */
const before = (tool_name, tool_input) => ({ hook_event_name: "PreToolUse", tool_name, tool_input });
/** @param {string} tool_name @param {object} tool_input @param {object} tool_response */
const after = (tool_name, tool_input, tool_response) => ({ hook_event_name: "PostToolUse", tool_name, tool_input, tool_response });

/** Each with its reply, and its target in milliseconds.
 * @type {[string, object, RegExp, number][]} */
const CASES = [
  ["a prompt", { hook_event_name: "UserPromptSubmit", prompt: "Please fix the checkout page." }, /^$/, 5],
  ["allowed command", before("Bash", { command: "cargo test --workspace 2>&1 | tail -20" }), /^$/, 5],
  ["file read, which looks for linked dotfiles", before("Read", { file_path: path.join(project, "README.md") }), /^$/, 5],
  ["denied command", before("Bash", { command: "cat ~/.ssh/id_rsa" }), /"deny"/, 5],
  ["file write, 10 KB", before("Write", { file_path: "/srv/a.rs", content: "fn main() {}\n".repeat(800) }), /^$/, 5],
  ["a command's result, 10 KB", after("Bash", { command: "npm test" }, { stdout: page }), /^$/, 6],
  ["the same with a secret", after("Bash", { command: "npm test" }, { stdout: `${secret}\n${page}` }), /firewall masked/, 6],
  ["a web page, 10 KB", after("WebFetch", { url: "https://example.com" }, { result: page }), /^$/, 6],
  ["an MCP result, 10 KB", after("mcp__db__get_page", {}, [{ type: "text", text: page }]), /^$/, 6],
  ["a send after those 640 texts", before("mcp__db__send", { to: "bo@example.org" }), /^$/, 6],
  ["MCP call", before("mcp__db__query", { sql: "SELECT name FROM users" }), /^$/, 5],
];

/** @type {Record<string, object>} */
const table = { "cat (baseline)": measure("cat", [], "{}", /{}/) };
for (const [name, payload, expected, target] of CASES) {
  const input = JSON.stringify({ session_id: "bench", cwd: project, ...payload });
  const result = measure(BIN, ["hook", "claude-code"], input, expected);
  table[name] = { ...result, "target ms": target, met: result["p50 ms"] <= target };
}
const logged = run(BIN, ["log", "--json"]).stdout.trim().split("\n");
if (!logged.at(-1)?.includes("SELECT name")) throw new Error("the hook's events are not in the log");
console.log("Hook: the whole process, as its parent sees it");
console.table(table);
