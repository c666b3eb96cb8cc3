// @ts-check
// `wrap` beside a bare relay, and beside any wrapper given as --wrapper NAME=PREFIX.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

import { BIN, ROOT, rounded, scratchHome } from "./lib/bench.mjs";

const { home, env } = scratchHome();
// The wrapper starts in a project with secrets, so that there are values to look for in every result.
const project = path.join(home, "shop");
fs.mkdirSync(path.join(project, ".git"), { recursive: true });
fs.writeFileSync(path.join(project, ".env"), "DB_PASSWORD=amber-Kettle-9042-willow\nPAY_KEY=5be07d1c94a3f6280c7e1d4b\n");
const wrappers = [`relay=sh -c 'cat | "$@" | cat' --`, `default policy='${BIN}' wrap --`];
const args = [...wrappers.flatMap((wrapper) => ["--wrapper", wrapper]), "--rounds", "61", "--seconds", "45", "--json"];
const bench = [path.join(ROOT, "tests/bench/stdio_bench.py"), ...args, ...process.argv.slice(2)];
const output = execFileSync(path.join(ROOT, ".venv/bin/python"), bench, { env, cwd: project, encoding: "utf8" });

/** @typedef {Record<"p50_ms" | "1MiB_ms" | "calls_per_s" | "start_ms" | "rss_MiB", number>} Figures */
/** @type {{ rounds: number, results: Record<string, Figures> & { relay: Figures } }} */
const { rounds, results } = JSON.parse(output);
const { relay, ...others } = results;
console.log(`${rounds} interleaved rounds`);
console.table(results);

/** @param {Figures} figures */
const besideRelay = (figures) => ({
  "small call, µs more (at most 40)": rounded((figures.p50_ms - relay.p50_ms) * 1000),
  "1 MiB result (at most 1.6)": rounded(figures["1MiB_ms"] / relay["1MiB_ms"]),
  "calls a second": rounded(figures.calls_per_s / relay.calls_per_s),
  "start, ms more": rounded(figures.start_ms - relay.start_ms),
  "peak RSS, MiB": rounded(figures.rss_MiB),
});
console.log("Beside the relay:");
console.table(Object.fromEntries(Object.entries(others).map(([name, figures]) => [name, besideRelay(figures)])));
