// Installing on this very machine, which is why these tests are no part of `npm test`.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

import { ROOT } from "../support/scratch.mjs";

export const [CLI, APP] = ["/usr/bin/agent-firewall", "/usr/bin/agent-firewall-app"];

export function dpkg(...args) {
  const [program, ...rest] = [...(process.getuid() === 0 ? [] : ["sudo"]), "dpkg", ...args];
  execFileSync(program, rest, { stdio: "inherit" });
}

export function assertNotInstalled() {
  assert.ok(!fs.existsSync(CLI), "Agent Firewall is installed already, and this test would remove it");
}

/** Runs the main story on the installed programs, away from the checkout. */
export function assertStoryRuns() {
  const env = { ...process.env, AGENT_FIREWALL_BIN: CLI, AGENT_FIREWALL_APP: APP };
  const story = [path.join(ROOT, "tests/app/story.test.mjs")];
  assert.equal(spawnSync(process.execPath, story, { cwd: os.tmpdir(), env, stdio: "inherit" }).status, 0);
}
