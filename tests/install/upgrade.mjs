// node tests/install/upgrade.mjs LAST-RELEASE.deb PACKAGE.deb
// Installs the last release on this machine and uses it, installs the package over it, and removes that.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

import { NOTE, setUpHosts, startAgent } from "../app/agent.mjs";
import { jsonLines, until } from "../support/scratch.mjs";
import { desktop } from "../support/window.mjs";
import { APP, assertNotInstalled, assertStoryRuns, CLI, dpkg } from "./package.mjs";

const POLICY = "# Mine.\nversion: 1\narguments:\n  - { id: no-diary, match: '*diary*' }\n";

test("installed over the last release, it keeps the settings, the policy and the log, and runs the story", async (t) => {
  const [last, next] = process.argv.slice(2).map((file) => path.resolve(file));
  assert.ok(next, "usage: node tests/install/upgrade.mjs LAST-RELEASE.deb PACKAGE.deb");
  assertNotInstalled();
  t.after(() => dpkg("--purge", "agent-firewall"));
  const desk = await desktop(t, { policy_history: 7, retention: { max_events: 5000 } });
  const { box } = desk;
  function cli(...args) {
    const done = box.run(args, { program: CLI });
    assert.equal(done.status, 0, done.stderr);
    return done.stdout;
  }
  const log = () => jsonLines(cli("log", "--json"));
  async function assertGuards(agent) {
    assert.equal(await agent.read("notes.txt"), NOTE);
    assert.match(await agent.read(".ssh/id_rsa"), /^firewall BLOCK \[hard_rule\]/);
    assert.match(await agent.read("diary.txt"), /^firewall BLOCK \[policy\].*no-diary/s);
  }

  dpkg("--install", last);
  const originals = setUpHosts(box);
  box.policy(POLICY);
  cli("mode", "enforce");
  cli("hosts", "protect");
  const earlier = await startAgent(t, box);
  await assertGuards(earlier);
  const before = { version: cli("--version"), log: log(), settings: JSON.parse(box.read(".agent-firewall/settings.json")) };

  dpkg("--install", next);
  assert.notEqual(cli("--version"), before.version);
  const page = await desk.open({}, APP);
  const copy = box.path(".agent-firewall/bin/agent-firewall");
  await until(() => fs.readFileSync(copy).equals(fs.readFileSync(CLI)), "the app to renew the hosts' copy");
  await desk.tray.showsIcon("enforcing");
  await page.click('nav a[href="#/activity"]');
  await page.find('//*[@role="option"][@data-decision="blocked"][contains(., "diary.txt")]');

  // The server that the last release started goes on beside one of this release.
  await assertGuards(earlier);
  await assertGuards(await startAgent(t, box));
  assert.deepEqual(log().slice(0, before.log.length), before.log);
  assert.equal(log().filter(({ policyRule }) => policyRule === "no-diary").length, 3);
  assert.equal(box.read(".agent-firewall/policy.yaml"), POLICY);
  const settings = JSON.parse(box.read(".agent-firewall/settings.json"));
  for (const [key, value] of Object.entries(before.settings)) assert.deepEqual(settings[key], value, key);

  cli("hosts", "unprotect");
  for (const [file, text] of Object.entries(originals)) assert.equal(box.read(file), text);
  assertStoryRuns();
});
