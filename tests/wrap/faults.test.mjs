// Each test backs a row of the table of faults in docs/security.md.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";

import { Peer, RECORDER, textOf, toolCall, wrapRecorder } from "../support/peer.mjs";
import { CLI, PYTHON, reloaded, scratch, until } from "../support/scratch.mjs";

const MIB = 1 << 20;
const peakMemory = (pid) => 1024 * /VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))[1];

/** Waits until every thread of these processes sleeps, and none has written since the last look. */
function standstill(pids) {
  const proc = (...parts) => fs.readFileSync(["/proc", ...parts].join("/"), "utf8");
  const isAsleep = (pid) => fs.readdirSync(`/proc/${pid}/task`).every((task) => /^State:\sS/m.test(proc(pid, "task", task, "status")));
  let written;
  return until(() => {
    const earlier = written;
    written = pids.map((pid) => /wchar: \d+/.exec(proc(pid, "io"))).join();
    return pids.every(isAsleep) && written === earlier;
  }, "the flood to stall");
}

async function assertEnforcing(peer) {
  assert.match(textOf(await peer.call("read", { path: "~/.ssh/id_rsa" })), /^firewall BLOCK \[hard_rule\]: secret_leak/);
  assert.equal(textOf(await peer.call("read", { path: "notes" })), '{"path":"notes"}');
}

/** Wraps the recorder in a mount namespace of its own, after `mount` has put something over our home folder. */
function wrapOnMount(box, mount) {
  fs.mkdirSync(box.path(".agent-firewall"));
  const wrap = [CLI, "wrap", "--", process.execPath, RECORDER, box.path("record")];
  return new Peer(box.spawn("unshare", ["--map-root-user", "--mount", "sh", "-c", `${mount} && exec "$@"`, "--", ...wrap]));
}

const MOUNTS = {
  "a full disk": "mount -t tmpfs -o size=4k none .agent-firewall && head -c 4096 /dev/zero > .agent-firewall/filler",
  "a read-only home": "mount -t tmpfs -o ro none .agent-firewall",
};

for (const [fault, mount] of Object.entries(MOUNTS)) {
  test(`${fault} raises a warning and stops no enforcement`, async (t) => {
    const peer = wrapOnMount(scratch(t), mount);
    await assertEnforcing(peer);
    assert.ok((await peer.request("tools/list")).result);
    assert.equal(await peer.end(), 0);
    assert.match(peer.stderr, /WARN.*log/);
  });
}

test("a corrupt database is set aside, and logging goes on", async (t) => {
  const box = scratch(t);
  box.write(".agent-firewall/firewall.db", "not a database ".repeat(1000));
  const peer = wrapRecorder(box);
  await assertEnforcing(peer);
  await peer.end();
  assert.match(peer.stderr, /WARN/);
  assert.deepEqual(box.events().filter((event) => event.name).map((event) => event.decision), ["blocked", "allowed"]);
});

test("a locked database stops no enforcement, and its events are stored when it is free", async (t) => {
  const box = scratch(t);
  const peer = wrapRecorder(box);
  await assertEnforcing(peer);
  const hold = "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute('BEGIN IMMEDIATE'); print(flush=True); input()";
  const locker = new Peer(box.spawn(PYTHON, ["-c", hold, box.path(".agent-firewall/firewall.db")]));
  await until(() => locker.lines.length);
  await assertEnforcing(peer);
  await until(() => /WARN.*log/.test(peer.stderr));
  locker.send("");
  await locker.end();
  await peer.end();
  assert.equal(box.events().filter((event) => event.name).length, 4);
});

test("corrupt settings mean enforce, with a warning, even if protection was off", async (t) => {
  const box = scratch(t);
  box.run(["disable"]);
  const peer = wrapRecorder(box);
  assert.ok(!(await peer.call("read", { path: "~/.ssh/id_rsa" })).result.isError);
  box.write(".agent-firewall/settings.json", '{"enabled": fal');
  await reloaded();
  await assertEnforcing(peer);
  await assertEnforcing(wrapRecorder(box));
  await until(() => /settings.*enforcing/.test(peer.stderr));
});

test("a policy broken or deleted while running leaves the last good one, and a new wrapper names the error", async (t) => {
  const box = scratch(t);
  const file = box.policy("tools: {deny: [bad]}");
  const peer = wrapRecorder(box);
  await peer.call("good");
  box.policy("tools:\n  denny: []");
  const { status, stderr } = box.run(["wrap", "--", "true"]);
  assert.equal(status, 1);
  assert.match(stderr, /line 2, column 3: tools: unknown field `denny`/);
  for (const [fault, warning] of [[() => {}, /denny/], [() => box.policy(""), /empty/], [() => fs.rmSync(file), /cannot read/]]) {
    fault();
    // The policy is reread when a call needs it.
    await until(async () => {
      assert.ok((await peer.call("bad")).result.isError);
      return box.events().some((event) => event.transport === "system" && warning.test(event.reason));
    }, `a warning like ${warning}`);
    assert.ok((await peer.call("bad")).result.isError);
  }
});

test("a flooding server and a stalled reader leave memory bounded, and nothing is lost", async (t) => {
  const box = scratch(t);
  const line = JSON.stringify({ jsonrpc: "2.0", method: "notifications/message", params: { data: "word ".repeat(200) } });
  box.write("flood", `${line}\n`.repeat(20_000));
  const server = "sh -c 'echo $$ > writer; exec cat flood'; touch sent; read -r _";
  const child = box.spawn(CLI, ["wrap", "--", "sh", "-c", server]);
  await until(() => child.stdout.read(0) === null && child.stdout.readableLength > 0);
  const before = peakMemory(child.pid);
  await standstill([child.pid, Number(box.read("writer"))]);
  assert.ok(!fs.existsSync(box.path("sent")), "the server waits for the reader");
  let size = 0;
  child.stdout.on("data", (data) => (size += data.length));
  await until(() => size === 20_000 * (line.length + 1), "the flood", 120_000);
  assert.ok(peakMemory(child.pid) - before < 8 * MIB);
});

test("20 wrappers log at once and lose no event", async (t) => {
  const box = scratch(t);
  box.policy("tools: {deny: [no]}");
  const answer = ["sed", "-u", "-E", 's/"method".*/"result":{}}/'];
  const calls = Array.from({ length: 100 }, (_, id) => JSON.stringify(toolCall(id, id % 5 ? "yes" : "no"))).join("\n");
  const peers = Array.from({ length: 20 }, (_, n) => new Peer(box.spawn(CLI, ["wrap", "--name", `s${n}`, "--", ...answer])));
  peers.forEach((peer) => peer.send(calls));
  await Promise.all(peers.map((peer) => peer.end()));
  const events = box.events();
  assert.equal(events.length, 2000);
  assert.equal(new Set(events.map((event) => `${event.server} ${event.id}`)).size, 2000);
});

test("a message past 64 MiB is refused in either direction, within a memory cap", async (t) => {
  const box = scratch(t);
  const huge = (before, after) => `printf '%s' '${before}'; head -c ${300 * MIB} /dev/zero | tr '\\0' x; echo '${after}'`;
  const server = `read -r _; ${huge('{"result":{"text":"', '"},"jsonrpc":"2.0","id":2}')}`;
  const client = `${huge('{"method":"tools/call","params":{"name":"', '"},"id":1}')}; echo '${JSON.stringify(toolCall(2, "a"))}'`;
  const pipeline = `(${client}) | prlimit --data=${200 * MIB} "$0" wrap -- sh -c "$1"`;
  const { stdout, stderr } = spawnSync("sh", ["-c", pipeline, CLI, server], { env: box.env, encoding: "utf8" });
  const replies = stdout.trim().split("\n");
  assert.deepEqual(replies.map((reply) => JSON.parse(reply).id), [1, 2], stderr);
  replies.forEach((reply) => assert.match(reply, /\[pipeline\]: the message is larger than the limit of 64 MiB/));
});
