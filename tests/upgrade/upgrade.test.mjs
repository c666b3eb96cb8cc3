// A home folder and host configs as release 0.1.0 left them. The sample never changes: every later build must open it.
// protected.json holds the text files, unprotected.json the configs before protection, and events.jsonl that release's
// `log --json`. In each, @HOME@ stands for the home folder.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

import { serveDashboard } from "../control/support.mjs";
import { Peer, RECORDER, textOf } from "../support/peer.mjs";
import { CLI, jsonLines, ROOT, scratch, until } from "../support/scratch.mjs";

const SAMPLE = path.join(ROOT, "tests/upgrade/samples/0.1.0");

function upgraded(t) {
  const box = scratch(t);
  box.sample = (file) => fs.readFileSync(path.join(SAMPLE, file), "utf8").replaceAll("@HOME@", box.home);
  for (const [file, text] of Object.entries(JSON.parse(box.sample("protected.json")))) box.write(file, text);
  for (const file of ["firewall.db", "firewall.db-wal"]) {
    box.write(`.agent-firewall/${file}`, fs.readFileSync(path.join(SAMPLE, file)));
  }
  fs.copyFileSync(RECORDER, box.path("recorder.mjs"));
  fs.mkdirSync(box.path(".agent-firewall/bin"));
  fs.copyFileSync(CLI, box.path(".agent-firewall/bin/agent-firewall"));
  return box;
}

function assertUnprotects(box) {
  assert.equal(box.run(["hosts", "unprotect"]).status, 0);
  for (const [file, text] of Object.entries(JSON.parse(box.sample("unprotected.json")))) assert.equal(box.read(file), text, file);
}

test("the log and the settings open whole", (t) => {
  const box = upgraded(t);
  assert.deepEqual(box.events(), jsonLines(box.sample("events.jsonl")));
  assert.equal(box.run(["mode", "observe"]).status, 0);
  const { retention, policy_history, presets } = JSON.parse(box.read(".agent-firewall/settings.json"));
  assert.deepEqual([retention.max_events, policy_history, presets[0].name], [5000, 7, "Blocks"]);
});

test("a wrapped server keeps its rules, and a withheld tool stays withheld", async (t) => {
  const box = upgraded(t);
  const { command, args } = JSON.parse(box.read(".cursor/mcp.json")).mcpServers.db;
  const peer = new Peer(box.spawn(command, args));
  assert.deepEqual((await peer.request("tools/list", {})).result.tools.map((tool) => tool.name), ["read"]);
  assert.equal(textOf(await peer.call("read", { path: "a" })), '{"path":"a"}');
  for (const tool of ["wipe", "drop", "query"]) assert.match(textOf(await peer.call(tool)), /^firewall BLOCK/, tool);
});

test("the installed hook blocks, and honours a stored exception", (t) => {
  const box = upgraded(t);
  const hook = JSON.parse(box.read(".claude/settings.json")).hooks.PreToolUse[0].hooks[0].command;
  const decision = (command) => {
    const call = { session_id: "s", cwd: box.home, hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command } };
    const { stdout } = spawnSync("sh", ["-c", hook], { env: box.env, input: JSON.stringify(call), encoding: "utf8" });
    return stdout ? JSON.parse(stdout).hookSpecificOutput.permissionDecision : "none";
  };
  assert.deepEqual(["rm -rf ~", "git push origin main", "git push origin docs"].map(decision), ["deny", "ask", "none"]);
});

test("every server still shows as protected, and gets its config back", (t) => {
  const box = upgraded(t);
  const { hosts } = JSON.parse(box.run(["hosts", "scan", "--json"]).stdout);
  const servers = hosts.flatMap((host) => host.files.flatMap((file) => file.servers));
  const protectedNames = servers.filter((server) => server.status === "protected").map((server) => server.name);
  assert.deepEqual(protectedNames.sort(), ["db", "docs", "files", "notes", "web"]);
  assertUnprotects(box);
});

test("protecting again with this build still leads back to the first configs", (t) => {
  const box = upgraded(t);
  assert.equal(box.run(["hosts", "protect"]).status, 0);
  assertUnprotects(box);
});

test("a host that has only the hook before a tool shows as partly protected, until the app adds the others", async (t) => {
  const box = upgraded(t);
  const hookOf = (id) => JSON.parse(box.run(["hosts", "scan", "--json"]).stdout).hosts.find((host) => host.id === id).hook;
  assert.deepEqual(["claude-code", "cursor"].map((id) => [hookOf(id).status, hookOf(id).state]), Array(2).fill(["outdated", "partial"]));
  await serveDashboard(box);
  await until(() => ["claude-code", "cursor"].every((id) => hookOf(id).status === "active"));
  assertUnprotects(box);
});
