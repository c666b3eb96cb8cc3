// @ts-check
// `wrap` beside a bare relay, and beside any wrapper given as --wrapper NAME=PREFIX.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

import { BIN, ROOT, rounded, scratchHome } from "./lib/bench.mjs";

const { home, env } = scratchHome();
// By default a result is inspected just after it is passed on, since it can only be flagged. Here it must wait.
const blocking = path.join(home, "blocking.yaml");
fs.writeFileSync(blocking, "inspection: {action: block}");
const wrappers = [
  `relay=sh -c 'cat | "$@" | cat' --`,
  `default policy='${BIN}' wrap --`,
  `inspection blocks='${BIN}' wrap --policy '${blocking}' --`,
];
const args = [...wrappers.flatMap((wrapper) => ["--wrapper", wrapper]), "--rounds", "61", "--seconds", "45", "--json"];
const bench = [path.join(ROOT, "tests/bench/stdio_bench.py"), ...args, ...process.argv.slice(2)];
const output = execFileSync(path.join(ROOT, ".venv/bin/python"), bench, { env, encoding: "utf8" });

/** @typedef {Record<"p50_ms" | "1MiB_ms" | "calls_per_s" | "start_ms" | "rss_MiB", number>} Figures */
/** @type {{ rounds: number, results: Record<string, Figures> & { relay: Figures } }} */
const { rounds, results } = JSON.parse(output);
const { relay, ...others } = results;
console.log(`${rounds} interleaved rounds`);
console.table(results);

/** @param {Figures} figures */
const besideRelay = (figures) => ({
  "small call": rounded(figures.p50_ms / relay.p50_ms),
  "1 MiB result": rounded(figures["1MiB_ms"] / relay["1MiB_ms"]),
  "calls a second": rounded(figures.calls_per_s / relay.calls_per_s),
  "start, ms more": rounded(figures.start_ms - relay.start_ms),
  "peak RSS, MiB": rounded(figures.rss_MiB),
});
console.log("As a ratio to the relay:");
console.table(Object.fromEntries(Object.entries(others).map(([name, figures]) => [name, besideRelay(figures)])));
