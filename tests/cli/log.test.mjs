// log, and what reaches the terminal.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import test from "node:test";

import { Peer, wrapRecorder } from "../support/peer.mjs";
import { CLI, jsonLines, PYTHON, scratch, until } from "../support/scratch.mjs";

const ACTIVE = "\u001b[2J\u001b]0;title\u0007\u009b\r\n\u202e";
const isInert = (text) => !/[\p{Cc}\p{Cf}]/u.test(text.replaceAll("\n", ""));

async function logged(t, calls) {
  const box = scratch(t);
  box.policy("tools: {deny: ['wipe*']}\n");
  const peer = wrapRecorder(box, { flags: ["--name", "files", "--host", "cursor"] });
  for (const [name, args] of calls) await peer.call(name, args);
  await peer.end();
  return box;
}

test("log prints a line for each event, oldest first, and filters", async (t) => {
  const box = await logged(t, [["read", { path: "/srv/Café_1.txt" }], ["wipe"], ["list"], ["wipe_all"]]);
  const lines = box.run(["log"]).stdout.trimEnd().split("\n");
  assert.equal(lines.length, 4);
  assert.match(lines[1], /^\S+Z +blocked +cursor\/files +tools\/call +wipe +\[policy\] matched deny list/);
  const names = (...flags) => jsonLines(box.run(["log", "--json", ...flags]).stdout).map((event) => event.name);
  assert.deepEqual(names("--decision", "blocked"), ["wipe", "wipe_all"]);
  assert.deepEqual(names("-n", "1", "--decision", "allowed"), ["list"]);
  assert.deepEqual(names("--search", "café_ SRV"), ["read"]);
  assert.deepEqual([names("--server", "other"), names("--host", "' OR 1=1 --"), names("-n", "0")], [[], [], []]);
});

test("text from an agent stays text in the terminal, in JSON and in a spreadsheet", async (t) => {
  const [formula, active] = ['=HYPERLINK("x","y")', `wipe${ACTIVE}x`];
  const box = await logged(t, [[formula], [active], ["read", { note: `a","b${ACTIVE}` }]]);
  for (const [flags, lines] of [[[], 3], [["--json"], 3], [["--csv"], 4]]) {
    const { stdout } = box.run(["log", ...flags]);
    assert.deepEqual([isInert(stdout), stdout.trimEnd().split("\n").length], [true, lines], stdout);
  }
  assert.equal(box.events()[1].name, active);

  const reader = "import csv, json, sys; print(json.dumps(list(csv.DictReader(sys.stdin))))";
  const rows = JSON.parse(spawnSync(PYTHON, ["-c", reader], { input: box.run(["log", "--csv"]).stdout }).stdout);
  assert.deepEqual([rows[0].name, rows[1].decision, rows[2].name], [`'${formula}`, "blocked", "read"]);
});

test("text from a host's file or the policy stays text in status and doctor", (t) => {
  const box = scratch(t);
  box.env.DBUS_SESSION_BUS_ADDRESS = `unix:path=${box.path("no-bus")}`;
  box.write(".cursor/mcp.json", JSON.stringify({ mcpServers: { [`odd${ACTIVE}`]: { command: "serve" } } }));
  box.policy('"odd\\e[2J\\u009b\\u202e": 1\n');
  for (const args of [["status"], ["status", "--json"], ["doctor"], ["doctor", "--json"]]) {
    const { stdout } = box.run(args);
    assert.ok(stdout.includes("odd") && isInert(stdout), `${args}: ${JSON.stringify(stdout)}`);
  }
});

test("log --follow prints new events, also after the log is deleted", async (t) => {
  const box = await logged(t, [["wipe_before"]]);
  const [follower, peer] = [new Peer(box.spawn(CLI, ["log", "--follow", "--json"])), wrapRecorder(box)];
  const shown = (count) => until(() => follower.messages.length === count, `${count} events`);
  await shown(1);
  await peer.call("wipe_live");
  await shown(2);
  fs.rmSync(box.path(".agent-firewall/firewall.db"));
  await peer.call("wipe_anew");
  await shown(3);
  assert.deepEqual(follower.messages.map((event) => event.name), ["wipe_before", "wipe_live", "wipe_anew"]);
});

test("a reader that has gone is no failure", async (t) => {
  const box = await logged(t, [["read"]]);
  const reader = new Peer(box.spawn(CLI, ["log", "--follow"]));
  reader.child.stdout.destroy();
  await until(() => box.run(["enable"]) && reader.child.exitCode !== null);
  assert.deepEqual([await reader.exited, reader.stderr], [0, ""]);
});
