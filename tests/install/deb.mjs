// node tests/install/deb.mjs PACKAGE.deb
// Installs the package on this machine, runs the main story on it, and removes it. So it is no part of `npm test`.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

import { NOTE, setUpHosts, startAgent } from "../app/agent.mjs";
import { scratch } from "../support/scratch.mjs";
import { APP, assertNotInstalled, assertStoryRuns, CLI, dpkg } from "./package.mjs";

test("the package installs, runs the story, and leaves servers working when it is removed", async (t) => {
  assert.ok(process.argv[2], "usage: node tests/install/deb.mjs PACKAGE.deb");
  assertNotInstalled();
  const box = scratch(t);
  const originals = setUpHosts(box);
  try {
    dpkg("--install", path.resolve(process.argv[2]));
    const files = execFileSync("dpkg", ["--listfiles", "agent-firewall"], { encoding: "utf8" }).split("\n");
    const entry = fs.readFileSync(files.find((file) => file.endsWith(".desktop")), "utf8");
    assert.match(entry, /^Exec=agent-firewall-app$/m);
    assert.ok(files.includes(`/usr/share/icons/hicolor/128x128/apps/${entry.match(/^Icon=(.+)/m)[1]}.png`));
    assert.match(fs.readFileSync("/usr/share/bash-completion/completions/agent-firewall", "utf8"), /unprotect/);

    assertStoryRuns();

    execFileSync("agent-firewall", ["hosts", "protect"], { cwd: box.home, env: box.env });
  } finally {
    dpkg("--purge", "agent-firewall");
  }

  assert.ok(!fs.existsSync(CLI) && !fs.existsSync(APP));
  const agent = await startAgent(t, box);
  assert.equal(await agent.read("notes.txt"), NOTE);
  assert.match(await agent.read(".ssh/id_rsa"), /^firewall BLOCK/);
  await agent.close();

  // The copy that the hosts run can still undo the protection.
  execFileSync(box.path(".agent-firewall/bin/agent-firewall"), ["hosts", "unprotect"], { cwd: box.home, env: box.env });
  for (const [file, text] of Object.entries(originals)) assert.equal(box.read(file), text);
});
