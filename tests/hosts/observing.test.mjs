// Nothing is called protected under a policy that asks about nothing and blocks nothing. No command here is run.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { RECORDER, wrapRecorder } from "../support/peer.mjs";
import { project } from "../support/project.mjs";
import { administer } from "../team/support.mjs";
import { config, DESKTOP } from "./support.mjs";

const OBSERVE_ONLY = fs.readFileSync(new URL("../../policies/templates/observe-only.yaml", import.meta.url), "utf8");
const AS_SECTION = OBSERVE_ONLY.replace("version: 1", "").replaceAll(/^/gm, "    ");
const TIGHT = "rules: { rm_rf: block }\n";

/** A protected hook, the user's servers `a` and `b`, and the project's server `c`. */
function protectedMachine(t) {
  const box = project(t);
  box.env.DBUS_SESSION_BUS_ADDRESS = `unix:path=${box.path("no-bus")}`;
  const server = { command: process.execPath, args: [RECORDER, box.path("record")] };
  box.write(DESKTOP, config({ a: server, b: server }));
  box.write(".claude/settings.json", "{}");
  box.write(".claude.json", JSON.stringify({ projects: { [box.folder]: { hasTrustDialogAccepted: true, mcpServers: { c: server } } } }));
  assert.equal(box.run(["hosts", "protect"]).status, 0);
  const json = (...args) => JSON.parse(box.run([...args, "--json"]).stdout);
  const hook = () => json("hosts", "scan").hosts.find(({ id }) => id === "claude-code").hook;
  function observed() {
    const servers = json("hosts", "scan").hosts.flatMap(({ files }) => files.flatMap((file) => file.servers));
    const all = [...servers, { name: "hook", ...hook() }];
    return all.filter(({ state }) => state === "observing").map(({ name }) => name).sort().join(" ");
  }
  return Object.assign(box, { json, observed, hookReport: hook, status: () => json("status") });
}

test("the Observe only template is an observing state everywhere", (t) => {
  const box = protectedMachine(t);
  assert.deepEqual([box.status().state, box.observed()], ["enforcing", ""]);
  box.policy(OBSERVE_ONLY);
  assert.equal(box.hook("Bash", { command: "rm -rf ~" }).decision, "allow");
  const { state, sentence, concerns } = box.status();
  assert.deepEqual([state, concerns, box.observed()], ["observing", [], "a b c hook"]);
  assert.match(sentence, /^Observing 3 of 3 servers .* your policy blocks nothing/);
  assert.equal(box.json("doctor").find(({ check }) => check === "policy").health, "warning");
});

test("anything that can ask or block makes it enforcing", (t) => {
  const box = protectedMachine(t);
  for (const yaml of [
    `${OBSERVE_ONLY}tools: { ask: [drop] }`,
    `${OBSERVE_ONLY}kinds: { sends: ask }`,
    `${OBSERVE_ONLY}arguments: [{ id: own, match: drop }]`,
    OBSERVE_ONLY.replace("rm_rf: flag", "rm_rf: ask"),
    OBSERVE_ONLY.replace("action: flag", "action: block"),
    OBSERVE_ONLY.replace("rule: semantic", "rule: semantic\n    tool: run"),
  ]) {
    box.policy(yaml);
    assert.deepEqual([box.status().state, box.observed()], ["enforcing", ""], yaml);
  }
});

test("one server's section counts for that server, either way", (t) => {
  const box = protectedMachine(t);
  box.policy(`servers:\n  a:\n${AS_SECTION}`);
  const { state, coverage, concerns } = box.status();
  assert.deepEqual([state, coverage.protectedServers, box.observed()], ["enforcing", 2, "a"]);
  assert.match(concerns[0].message, /server a .* only flags/);
  box.policy(`${OBSERVE_ONLY}servers: { a: { ${TIGHT.trim()} } }`);
  assert.deepEqual([box.status().state, box.observed()], ["enforcing", "b c hook"]);
  assert.match(box.status().concerns.at(-1).message, /own shell: The policy only flags/);
});

test("an administrator's rule still blocks", (t) => {
  const box = protectedMachine(t);
  box.policy(OBSERVE_ONLY);
  const deliver = administer(box, "lock: { forbid_off: true }");
  assert.equal(box.status().state, "observing");
  deliver(TIGHT);
  assert.deepEqual([box.status().state, box.observed()], ["enforcing", ""]);
});

test("a project's policy counts in that project, and loosens only once it is trusted", (t) => {
  const box = protectedMachine(t);
  box.policy(OBSERVE_ONLY);
  box.writeFiles({ ".agent-firewall.yaml": TIGHT });
  box.hook("Bash", { command: "ls" });
  assert.equal(box.observed(), "a b hook");
  assert.ok(box.hookReport().note.includes(`outside ${box.folder}`));

  box.policy("version: 1");
  box.writeFiles({ ".agent-firewall.yaml": OBSERVE_ONLY });
  assert.deepEqual([box.observed(), box.hookReport().state], ["", "protected"]);
  assert.equal(box.run(["trust", box.folder]).status, 0);
  assert.deepEqual([box.observed(), box.hookReport().state], ["c", "partial"]);
  assert.match(box.status().concerns.at(-1).message, /Nothing is blocked in/);
});

test("a wrapper goes by the policy that it was given", async (t) => {
  const box = project(t);
  for (const [users, own, expected] of [[TIGHT, OBSERVE_ONLY, "observing"], [OBSERVE_ONLY, TIGHT, "enforcing"]]) {
    box.policy(users);
    const peer = wrapRecorder(box, { flags: ["--policy", box.write("own.yaml", own)] });
    await peer.request("ping");
    assert.equal(JSON.parse(box.run(["status", "--json"]).stdout).state, expected);
    await peer.end();
  }
});
