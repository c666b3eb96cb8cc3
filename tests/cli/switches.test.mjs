// status, enable, disable and mode.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import { wrapRecorder } from "../support/peer.mjs";
import { scratch, until } from "../support/scratch.mjs";

const status = (box, options) => JSON.parse(box.run(["status", "--json"], options).stdout);

test("an empty home is on and enforcing, claims no protection, and is private", (t) => {
  const box = scratch(t);
  assert.equal(box.run(["status"]).stdout, "No agent is protected yet.\nProtection: on\nMode: enforce\n");
  assert.equal(fs.statSync(box.path(".agent-firewall")).mode & 0o777, 0o700);
});

test("each switch reaches a running server, and is logged", async (t) => {
  const box = scratch(t);
  box.policy("tools: {deny: [wipe]}\n");
  const peer = wrapRecorder(box);
  for (const [args, state, blocked] of [
    [["disable"], "off", false],
    [["enable"], "enforcing", true],
    [["mode", "Observe"], "observing", false],
    [["mode", "enforce"], "enforcing", true],
  ]) {
    assert.equal(box.run(args).status, 0);
    await until(async () => ((await peer.call("wipe")).result.isError === true) === blocked, args.join(" "));
    assert.equal(status(box).state, state);
  }
  assert.deepEqual(
    box.events().flatMap((event) => (event.transport === "system" ? event.reason : [])),
    ["Protection turned off", "Protection turned on", "Mode set to observe", "Mode set to enforce"],
  );
});

test("--home wins over the variable, which wins over HOME", (t) => {
  const box = scratch(t);
  const env = { AGENT_FIREWALL_HOME: box.path("by-variable") };
  box.run(["disable"], { env });
  box.run(["mode", "observe", "--home", "by flag"], { env });
  const homes = [{}, { env }, { env: { AGENT_FIREWALL_HOME: box.path("by flag") } }];
  assert.deepEqual(
    homes.map((options) => status(box, options)).map(({ enabled, mode }) => `${enabled} ${mode}`),
    ["true enforce", "false enforce", "true observe"],
  );
});

test("corrupt settings mean on, say why, and are kept when a switch replaces them", (t) => {
  const box = scratch(t);
  box.write(".agent-firewall/settings.json", '{"enabled": false,}');
  assert.match(box.run(["status"]).stdout, /Protection: on\n[^]*! .*settings\.json cannot be read.*line 1/);
  const kept = /kept as (\S+)/.exec(box.run(["enable"]).stderr)[1];
  assert.deepEqual([fs.readFileSync(kept, "utf8"), status(box).concerns], ['{"enabled": false,}', []]);
});

test("a usage error exits 2, and a switch that cannot be saved exits 1", (t) => {
  const box = scratch(t);
  for (const args of [["mode", "off"], ["mode"], ["log", "--json", "--csv"], ["stauts"], ["completions", "dos"]]) {
    assert.equal(box.run(args).status, 2, args.join(" "));
  }
  const failed = box.run(["disable", "--home", box.write("a-file", "")]);
  assert.deepEqual([failed.status, failed.stdout, /a-file/.test(failed.stderr)], [1, "", true]);
});
