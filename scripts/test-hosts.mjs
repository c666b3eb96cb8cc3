// @ts-check
// npm run test:hosts [-- FILE | --test-name-pattern=P ...]: real agents with a scripted model, where there is only loopback.
// AGENT_CLIS names a folder that has them installed already, and AGENT_FIREWALL_BIN a binary to test.
import fs from "node:fs";
import path from "node:path";

import { ensureTools } from "./lib/prerequisites.mjs";
import { attempt, buildUi, fail, filesUnder, ROOT, run } from "./lib/run.mjs";

const AGENTS = ["@anthropic-ai/claude-code@2.1.358", "@openai/codex@0.177.3", "@google/gemini-cli@0.72.0"];

if (process.platform !== "linux") fail("These tests need Linux, for its network namespaces.");
if (!process.env.AGENT_FIREWALL_BIN) {
  ensureTools("cli", "agents");
  buildUi();
  run(["cargo", "build", "--locked"]);
}

const folder = process.env.AGENT_CLIS ?? path.join(ROOT, "target/agent-clis");
const stamp = path.join(folder, ".installed");
if (!process.env.AGENT_CLIS && !(fs.existsSync(stamp) && fs.readFileSync(stamp, "utf8") === AGENTS.join())) {
  console.log(`Installing ${AGENTS.join(", ")}`);
  fs.mkdirSync(folder, { recursive: true });
  run(["npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", ...AGENTS]);
  fs.writeFileSync(stamp, AGENTS.join());
}

const given = process.argv.slice(2);
const files = given.filter((word) => !word.startsWith("-"));
const options = ["--test", "--test-concurrency=1", "--test-reporter=spec", ...given.filter((word) => word.startsWith("-"))];
// Only a namespace's root can bring loopback up. The tests then run as the user again.
const asUser = `unshare --map-user=${process.getuid?.()} --map-group=${process.getgid?.()}`;
const offline = ["unshare", "--map-root-user", "--net", "sh", "-c", `PATH="$PATH:/usr/sbin" ip link set lo up && exec ${asUser} "$@"`, "--"];
const tests = [process.execPath, ...options, ...(files.length > 0 ? files : filesUnder("tests/agents", ".agent.mjs"))];
process.exitCode = attempt([...offline, ...tests], { env: { ...process.env, AGENT_CLIS: folder } }) ? 0 : 1;
