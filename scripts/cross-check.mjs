// @ts-check
// npm run cross-check [-- TARGET...]: type-checks every crate for macOS and Windows. It links and runs nothing.
import path from "node:path";

import { ensureRustTargets, ensureTools } from "./lib/prerequisites.mjs";
import { attempt, buildUi, fail, ROOT } from "./lib/run.mjs";

const targets = process.argv.length > 2 ? process.argv.slice(2) : ["aarch64-apple-darwin", "x86_64-pc-windows-msvc"];

ensureTools("cli");
ensureRustTargets(targets);
buildUi();

// Build scripts compile C and resources for the target. A type check needs only their output files to exist.
const stub = path.join(ROOT, "scripts/lib/touch-output.sh");
const env = { ...process.env, TARGET_CC: "true", TARGET_CXX: "true", TARGET_AR: stub, RC: stub };
const clippy = ["cargo", "clippy", "--locked", "--workspace", "--all-targets", "--keep-going", "--target-dir", "target/cross"];
const failed = targets.filter((target) => !attempt([...clippy, "--target", target, "--", "-D", "warnings"], { env }));
if (failed.length > 0) fail(`Failed: ${failed.join(", ")}`);
