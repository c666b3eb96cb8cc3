// The home folder when things go wrong: a locked database, a full disk, damaged settings. And what a dry run shows.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import test from "node:test";

import { CLI, PYTHON, scratch } from "../support/scratch.mjs";

test("a hook's block is logged although the database was locked", async (t) => {
  const box = scratch(t);
  box.run(["log"]);
  const hold = "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute('BEGIN IMMEDIATE'); print(flush=True); input()";
  const holder = box.spawn(PYTHON, ["-c", hold, box.path(".agent-firewall/firewall.db")]);
  await once(holder.stdout, "data");
  const call = { hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command: "DB_PASS=hunter2 rm -rf ~" } };
  assert.match(box.run(["hook", "claude-code"], { input: JSON.stringify(call) }).stdout, /"deny"/);
  assert.doesNotMatch(box.read(".agent-firewall/waiting-events-1.jsonl"), /hunter2/);

  holder.stdin.end("\n");
  await once(holder, "exit");
  assert.deepEqual(box.events().map((event) => event.decision), ["blocked"]);
  assert.equal(box.events().length, 1);
});

test("doctor fails the log on a full disk", (t) => {
  const box = scratch(t);
  fs.mkdirSync(box.path("small"));
  // The follower keeps the database open, as a running wrapper does, so that opening it needs no room.
  const script = `mount -t tmpfs -o size=2m none small; export AGENT_FIREWALL_HOME=$HOME/small
    "$0" enable >/dev/null; mkfifo out; "$0" log --follow >out & exec 3<out; read -r line <&3
    "$0" doctor; cat /dev/zero >small/filler; "$0" doctor; kill $!`;
  const env = { ...box.env, DBUS_SESSION_BUS_ADDRESS: `unix:path=${box.path("no-bus")}` };
  const { stdout, stderr } = spawnSync("unshare", ["-rm", "sh", "-c", script, CLI], { cwd: box.home, env, encoding: "utf8" });
  const [before, after] = stdout.split("\n").filter((line) => /^\w+ +log /.test(line));
  assert.match(before ?? stderr, /^ok/);
  assert.match(after, /^FAIL.*No space left/);
});

test("damaged settings do not start a server outside its sandbox", (t) => {
  const box = scratch(t);
  assert.equal(box.run(["mode", "contain"]).status, 0);
  box.write(".agent-firewall/settings.json", "");
  assert.equal(JSON.parse(box.run(["status", "--json"]).stdout).mode, "contain");
  box.write(".ssh/id_test", "canary");
  const { stdout, stderr } = box.run(["wrap", "--", "sh", "-c", 'echo started >&2; cat "$HOME/.ssh/id_test" >&2']);
  assert.match(stderr, /started/);
  assert.doesNotMatch(stdout + stderr, /canary/);
  assert.ok(box.events().some((event) => /last good settings/.test(event.reason)));
});

test("a dry run and a scan show no secret of a config", (t) => {
  const box = scratch(t);
  const mcpServers = {
    a: { command: "serve", args: ["--pass", "SECRET1", "--verbose", "--db-password-prod=SECRET2"] },
    b: { command: "redis-cli", args: ["-a", "SECRET3"] },
    c: { command: "serve", args: ["postgres://app:a/SECRET4@db/app", "-e", "PASS=SECRET5"] },
    d: { command: "serve", args: ["--header", "Authorization: Custom SECRET6", "https://SECRET7a1b2c3@example.com"] },
    e: { command: "serve", settings: [{ name: "API_KEY", value: "SECRET8" }] },
  };
  box.write(".cursor/mcp.json", JSON.stringify({ mcpServers }));
  for (const args of [["protect", "--dry-run"], ["protect", "--dry-run", "--json"], ["scan", "--json"]]) {
    const { stdout } = box.run(["hosts", ...args]);
    assert.match(stdout, /--verbose/);
    assert.doesNotMatch(stdout, /SECRET\d/);
  }
});
