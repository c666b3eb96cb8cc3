// @ts-check
// npm run cross-check [-- TARGET...]: type-checks every crate for macOS and Windows. It links and runs nothing.
import fs from "node:fs";
import path from "node:path";

import { ensureTools } from "./lib/prerequisites.mjs";
import { attempt, buildUi, fail, output, ROOT } from "./lib/run.mjs";

const targets = process.argv.length > 2 ? process.argv.slice(2) : ["aarch64-apple-darwin", "x86_64-pc-windows-msvc"];

ensureTools("cli");
const missing = targets.filter((name) => !fs.existsSync(output(["rustc", "--print", "target-libdir", "--target", name]) ?? ""));
if (missing.length > 0 && !attempt(["rustup", "target", "add", ...missing])) {
  const packages = ["rust", ...missing.map((name) => `rust-std-${name}`)].join(" ");
  fail(`Rust lacks these targets. Without rustup, install conda-forge's ${packages}, and put them first on PATH.`);
}
buildUi();

// Build scripts compile C and resources for the target. A type check needs only their output files to exist.
const stub = path.join(ROOT, "scripts/lib/touch-output.sh");
const env = { ...process.env, TARGET_CC: "true", TARGET_CXX: "true", TARGET_AR: stub, RC: stub };
const clippy = ["cargo", "clippy", "--locked", "--workspace", "--all-targets", "--keep-going", "--target-dir", "target/cross"];
const failed = targets.filter((target) => !attempt([...clippy, "--target", target, "--", "-D", "warnings"], { env }));
if (failed.length > 0) fail(`Failed: ${failed.join(", ")}`);
