// @ts-check
// npm run bench [-- NAME...] [--wrapper NAME=PREFIX]...: runs tests/bench/NAME.mjs, or all, on a release build.
import fs from "node:fs";
import path from "node:path";
import { parseArgs } from "node:util";

import { ensurePython, ensureTools } from "./lib/prerequisites.mjs";
import { attempt, buildUi, built, fail, ROOT, run } from "./lib/run.mjs";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { wrapper: { type: "string", multiple: true, default: [] } },
});
const known = fs.readdirSync(path.join(ROOT, "tests/bench")).flatMap((file) => file.match(/^.+(?=\.mjs$)/) ?? []);
const chosen = positionals.length > 0 ? positionals : known;
if (!chosen.every((name) => known.includes(name))) fail(`The benchmarks are: ${known.join(", ")}`);

ensureTools("cli", "app", "tests");
ensurePython();
buildUi();
run(["cargo", "build", "--locked", "--release", "--workspace", "--bins", "--examples"]);

const env = {
  ...process.env,
  AGENT_FIREWALL_BIN: built("release", "agent-firewall"),
  AGENT_FIREWALL_APP: built("release", "agent-firewall-app"),
};
const wrappers = values.wrapper.flatMap((wrapper) => ["--wrapper", wrapper]);
const failed = chosen.filter((name) => {
  console.log(`\n== ${name}`);
  return !attempt([process.execPath, `tests/bench/${name}.mjs`, ...wrappers], { env });
});
if (failed.length > 0) fail(`\nFailed: ${failed.join(", ")}`);
