// Starting, ending, framing and load.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { Peer, RECORDER, textOf, toolCall, wrapRecorder } from "../support/peer.mjs";
import { CLI, isRunning, scratch, until } from "../support/scratch.mjs";

test("replies in flight arrive after stdin closes", async (t) => {
  const peer = wrapRecorder(scratch(t), { script: { slow: { delay: 3500 } } });
  peer.send(toolCall(1, "slow", { late: true }));
  assert.equal(await peer.end(), 0);
  assert.equal(textOf(peer.messages[0]), '{"late":true}');
});

test("when the server dies, pending calls get an error and its exit code is ours", async (t) => {
  const peer = wrapRecorder(scratch(t), { script: { hang: { silent: true }, crash: { exit: 42 } } });
  peer.send(toolCall("1", "hang"));
  peer.send(toolCall(0, "crash"));
  assert.equal(await peer.exited, 42);
  assert.deepEqual(new Set(peer.messages.map((reply) => reply.id)), new Set(["1", 0]));
  peer.messages.forEach((reply) => assert.match(reply.error.message, /exited with code 42/));
});

test("a server that cannot be started is named", (t) => {
  const { status, stderr } = scratch(t).run(["wrap", "--", "no-such-server"]);
  assert.equal(status, 1);
  assert.match(stderr, /cannot start no-such-server: No such file/);
});

// It ignores both the end of its input and SIGTERM, and so does its child.
const STUBBORN = 'trap "" TERM; sleep 300 & echo "$$ $!" > pids.tmp; mv pids.tmp pids; wait';
const ENDINGS = {
  "the end of input": (child) => child.stdin.end(),
  SIGTERM: (child) => child.kill("SIGTERM"),
  SIGINT: (child) => child.kill("SIGINT"),
  SIGHUP: (child) => child.kill("SIGHUP"),
  "kill -9": (child) => child.kill("SIGKILL"),
};

for (const [ending, end] of Object.entries(ENDINGS)) {
  test(`${ending} leaves no process behind`, async (t) => {
    const box = scratch(t);
    const peer = new Peer(box.spawn(CLI, ["wrap", "--", "sh", "-c", STUBBORN]));
    await peer.call("read", { path: "~/.ssh/id_rsa" });
    await until(() => fs.existsSync(box.path("pids")));
    const pids = [peer.child.pid, ...box.read("pids").trim().split(" ")];
    assert.ok(pids.every(isRunning));
    end(peer.child);
    await until(() => !pids.some(isRunning));
    assert.equal(box.events().at(-1).reason, "secret_leak");
  });
}

test("the server inherits the environment, less the scorers' keys", (t) => {
  const env = { ITS_OWN: "kept", TYPESAFE_API_KEY: "ours", TYPESAFE_BASE_URL: "http://127.0.0.1:1", EVALUATOR_API_KEY: "ours" };
  const { stderr } = scratch(t).run(["wrap", "--", "sh", "-c", "env >&2"], { env });
  assert.match(stderr, /^ITS_OWN=kept$/m);
  assert.doesNotMatch(stderr, /ours/);
});

test("1,000 pipelined calls, allowed, denied and held, each get one intact reply and one event", async (t) => {
  const box = scratch(t);
  box.policy("tools: {deny: [no], ask: [maybe]}");
  const peer = wrapRecorder(box);
  const calls = Array.from({ length: 1000 }, (_, id) => toolCall(id, ["yes", "no", "yes", "maybe"][id % 4], { id }));
  peer.send(calls.map((call) => JSON.stringify(call)).join("\n"));
  await peer.end();
  assert.equal(peer.lines.length, 1000);
  for (const [id, reply] of peer.messages.sort((one, other) => one.id - other.id).entries()) {
    assert.equal(reply.id, id);
    assert.match(textOf(reply), id % 2 ? /^firewall BLOCK \[policy\]/ : new RegExp(`^{"id":${id}}$`));
  }
  assert.equal(new Set(box.events().map((event) => event.id)).size, 1000);
});

test("LSP framing on request, towards either side", (t) => {
  const box = scratch(t);
  const frame = (body) => `Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`;
  const [pretty, record] = [JSON.stringify(toolCall(1, "é"), null, 1), box.path("record")];
  const lspClient = ["wrap", "--client-framing", "lsp", "--"];
  const reply = frame('{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"{}"}]}}');
  assert.equal(box.run([...lspClient, process.execPath, RECORDER, record], { input: frame(pretty) }).stdout, reply);

  const chain = ["wrap", "--server-framing", "lsp", "--", CLI, ...lspClient, process.execPath, RECORDER, record];
  assert.equal(textOf(JSON.parse(box.run(chain, { input: JSON.stringify(toolCall(1, "a")) }).stdout)), "{}");
});
