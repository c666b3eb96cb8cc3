// How long a command takes to judge, and whether that grows in step with its length. All through `check --batch`.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

import { BIN, median, ROOT, rounded, scratchHome } from "./lib/bench.mjs";

const CASES = path.join(ROOT, "src-tauri/crates/engine/tests/rules/cases");
const [RUNS, ROWS, SMALL] = [5, 10_000, 50_000];
const { home, env } = scratchHome();

/** Milliseconds to judge the commands, the start of the process included. */
function time(commands, runs = RUNS) {
  const file = path.join(home, "rows.jsonl");
  fs.writeFileSync(file, commands.map((command) => `${JSON.stringify({ command })}\n`).join(""));
  const samples = Array.from({ length: runs }, () => {
    const begun = performance.now();
    const options = { cwd: home, env, encoding: "utf8", maxBuffer: 1 << 28, timeout: 300_000 };
    const { status, stdout, stderr } = spawnSync(BIN, ["check", "--batch", file], options);
    const elapsed = performance.now() - begun;
    if (status !== 0 || stdout.split("\n").length !== commands.length + 1) throw new Error(`check failed: ${stderr}`);
    return elapsed;
  });
  return median(samples);
}

function table(name) {
  const lines = fs.readFileSync(path.join(CASES, name), "utf8").split("\n");
  return lines.filter((line) => line && !line.startsWith("#")).map((line) => line.replaceAll("⏎", "\n"));
}

const start = time([]);
const mixes = {
  "empty command (baseline)": [""],
  "everyday and look-alike": table("harmless.txt"),
  dangerous: table("dangers.txt"),
  disguised: table("disguises.txt"),
  "PowerShell and cmd.exe": table("windows.txt"),
};
const each = (commands) => {
  const rows = Array.from({ length: ROWS }, (_, index) => commands[index % commands.length]);
  return { "mean µs (target: typical under 50)": rounded(((time(rows) - start) * 1000) / ROWS) };
};
console.table(Object.fromEntries(Object.entries(mixes).map(([name, commands]) => [name, each(commands)])));

const shapes = JSON.parse(fs.readFileSync(path.join(CASES, "shapes.json"), "utf8")).map(([head, part, tail]) => {
  const [small, large] = [SMALL, SMALL * 10].map((bytes) => time([head + part.repeat(bytes / part.length) + tail], 3));
  const shape = `${head}${part}${part}…${tail}`.replaceAll("\n", "⏎");
  return { shape, "50 kB, ms": rounded(small), "500 kB, ms": rounded(large), ratio: rounded(large / small) };
});
const worst = (key) => shapes.toSorted((one, other) => other[key] - one[key]).slice(0, 5);
console.log(`\nThe slowest and the steepest of ${shapes.length} hostile shapes. Linear is a ratio of 10, quadratic 100.`);
console.log(`Each time includes ${rounded(start)} ms to start.`);
console.table([...new Set([...worst("500 kB, ms"), ...worst("ratio")])]);

const moves = (bytes) => ({ "mv a b lines, kB": bytes / 1000, ms: rounded(time(["mv a b\n".repeat(bytes / 7)], 3)) });
console.log("\nCommands up to the limits and past them, where they are refused.");
console.table([5_000, 500_000, 5_000_000].map(moves));
