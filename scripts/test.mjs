// @ts-check
// npm test [-- lint | rust | black-box ...]: runs every step of the named groups, or of all, and then sums up.
// OTELCOL, the path of an OpenTelemetry Collector, adds the black-box tests that send to it.
import { ensurePython, ensureTools, pythonTool } from "./lib/prerequisites.mjs";
import { attempt, buildUi, fail, filesUnder, nodeTool, run } from "./lib/run.mjs";

// One selection for every cargo command, so that dependencies are built with one set of features.
const EVERYTHING = ["--locked", "--workspace", "--all-targets"];

/** @type {Record<string, () => Record<string, string[]>>} */
const GROUPS = {
  lint: () => ({
    rustfmt: ["cargo", "fmt", "--all", "--check"],
    eslint: [...nodeTool("eslint"), "--max-warnings", "0", "."],
    "svelte-check": [...nodeTool("svelte-check"), "--workspace", "ui", "--fail-on-warnings"],
    tsc: [...nodeTool("typescript", "tsc"), "--project", "scripts"],
    ruff: [pythonTool("ruff"), "check"],
    mypy: [pythonTool("mypy")],
    clippy: ["cargo", "clippy", ...EVERYTHING, "--", "-D", "warnings"],
  }),
  rust: () => ({ "Rust tests": ["cargo", "test", "--locked", "--workspace", "--no-fail-fast"] }),
  "black-box": () => {
    run(["cargo", "build", ...EVERYTHING]);
    const options = ["--test", "--test-concurrency=2", "--test-reporter=spec", "--test-timeout=600000"];
    // All but the main story need Linux.
    const files = filesUnder(process.platform === "linux" ? "tests" : "tests/story", ".test.mjs");
    const onRequest = process.env.OTELCOL ? filesUnder("tests", ".otelcol.mjs") : [];
    return { "black-box tests": [process.execPath, ...options, ...files, ...onRequest] };
  },
};

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(GROUPS);
if (!chosen.every((group) => group in GROUPS)) fail(`usage: npm test [-- ${Object.keys(GROUPS).join(" | ")} ...]`);
if (chosen.includes("black-box")) ensureTools("cli", "app", "tests");
else ensureTools("cli", "app");
ensurePython();
buildUi();

const results = chosen.flatMap((group) =>
  Object.entries(GROUPS[group]()).map(([step, command]) => {
    console.log(`\n== ${step}`);
    const started = Date.now();
    return { step, passed: attempt(command), seconds: Math.round((Date.now() - started) / 1000) };
  }),
);
console.table(results);
process.exitCode = results.every((result) => result.passed) ? 0 : 1;
