// A scan, `status` and `doctor` call a server protected only when it is.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { json } from "node:stream/consumers";
import { test } from "node:test";

import { echo, serve, upstream } from "../http/support.mjs";
import { classifier, evaluator, saveSettings, typesafe } from "../scorers/mocks.mjs";
import { Peer, RECORDER, textOf, wrapRecorder } from "../support/peer.mjs";
import { CLI, freePort, reloaded } from "../support/scratch.mjs";
import { config, CURSOR, DESKTOP, machine, SETTINGS } from "./support.mjs";

async function withServer(t, entry) {
  const box = machine(t);
  box.write(DESKTOP, config({ db: entry ?? { command: process.execPath, args: [RECORDER, box.write("record", "")] } }));
  await box.hosts("protect");
  return box;
}

/** Checks that all three agree. */
async function assertState(box, expected, health, why = /(?:)/) {
  const said = await box.says();
  assert.deepEqual([said.state, said.health], [expected, health], said.reason);
  assert.match(said.reason, why);
  assert.equal(said.status.concerns.length === 0, health === "ok", JSON.stringify(said.status.concerns));
  return said;
}

test("a server is protected from its next start, and then for real", async (t) => {
  const box = await withServer(t);
  await assertState(box, "ready", "ok");
  await (await box.start(DESKTOP, "db")).end();
  await assertState(box, "protected", "ok");
});

test("a server whose program is missing", async (t) => {
  for (const command of ["no-such-server", "/no/such/server"]) {
    const { status } = await assertState(await withServer(t, { command }), "failing", "failed", /was not found/);
    assert.equal(status.coverage.protectedServers, 0);
  }
});

test("our own program, when it cannot be run", async (t) => {
  const box = await withServer(t);
  box.write(".claude/settings.json", "{}");
  await box.hosts("protect");
  fs.chmodSync(box.path(".agent-firewall/bin/agent-firewall"), 0o644);
  const { status } = await assertState(box, "failing", "failed", /cannot be run/);
  assert.equal(status.state, "unprotected");
  assert.match(await box.hosts("scan"), /broken +\(built-in tools\)/);
  await box.hosts("protect");
  await assertState(box, "ready", "ok");
});

test("a server that exits without answering, until it next works", async (t) => {
  const box = machine(t);
  box.write(DESKTOP, config({ db: { command: process.execPath, args: [box.path("server.mjs"), box.write("record", "")] } }));
  await box.hosts("protect");
  await (await box.start(DESKTOP, "db")).exited;
  const { status } = await assertState(box, "failing", "failed", /exited with code 1 without answering/);
  assert.equal(status.coverage.protectedServers, 0);
  box.write("server.mjs", `import ${JSON.stringify(RECORDER)};\nprocess.on("exit", () => (process.exitCode = 3));`);
  const peer = await box.start(DESKTOP, "db");
  await assertState(box, "protected", "ok");
  assert.equal(await peer.end(), 3);
  await assertState(box, "protected", "ok");
});

test("a bridge that cannot connect, until it next works", async (t) => {
  const box = machine(t);
  const port = await freePort();
  box.write(CURSOR, config({ docs: { url: `http://127.0.0.1:${port}/mcp?key=canary`, headers: { Authorization: "Bearer a" } } }));
  await box.hosts("protect");
  await (await box.start(CURSOR, "docs")).end();
  const { reason } = await assertState(box, "failing", "failed", /Its last connection failed/);
  assert.doesNotMatch(reason, /canary/);

  const server = http.createServer(async (request, response) => echo(Object.assign(request, { json: await json(request).catch(() => {}) }), response));
  t.after(() => server.close().closeAllConnections());
  await once(server.listen(port, "127.0.0.1"), "listening");
  const peer = await box.start(CURSOR, "docs");
  await assertState(box, "protected", "ok");
  server.close().closeAllConnections();
  await peer.request("ping");
  await peer.request("ping");
  await assertState(box, "failing", "failed");
  await once(server.listen(port, "127.0.0.1"), "listening");
  await peer.request("ping");
  await assertState(box, "protected", "ok");
});

test("a server that a broken policy keeps from starting", async (t) => {
  const box = await withServer(t);
  box.policy("tools: {denny: []}");
  const { status } = await assertState(box, "failing", "failed", /policy is broken/);
  assert.deepEqual(status.concerns.map(({ kind }) => kind), ["policy"]);
});

test("a container that Contain refuses to start", async (t) => {
  const box = machine(t);
  const docker = box.write("bin/docker", "#!/bin/sh\n");
  fs.chmodSync(docker, 0o755);
  box.write(DESKTOP, config({ db: { command: docker, args: ["run", "-i", "db"] } }));
  await box.hosts("protect");
  await assertState(box, "ready", "ok");
  saveSettings(box, { mode: "contain" });
  await assertState(box, "failing", "failed", /Contain mode refuses to start it/);
  box.policy("servers: {claude-desktop/db: {containment: {best_effort: true}}}");
  await assertState(box, "ready", "ok");
});

test("a server that was started while it was unprotected", async (t) => {
  const box = await withServer(t);
  await (await box.start(DESKTOP, "db")).end();
  await box.hosts("unprotect", "--server", "db");
  const bare = await box.start(DESKTOP, "db");
  await box.hosts("protect");
  await assertState(box, "bypassed", "warning", new RegExp(`as process ${bare.child.pid}\\b`));
  const wrapped = await box.start(DESKTOP, "db");
  await assertState(box, "bypassed", "warning");
  await bare.end();
  await assertState(box, "protected", "ok");

  // Where its process cannot be seen, as for a remote server, only a start through us shows the change.
  await wrapped.end();
  await box.hosts("unprotect");
  await box.hosts("protect");
  await assertState(box, "bypassed", "warning", /since it was protected again/);
});

test("a scorer or classifier that is dead", async (t) => {
  const url = `http://127.0.0.1:${await freePort()}/`;
  for (const settings of [{ scorer: { kind: "generic", url } }, { classifier: { url } }]) {
    const box = await withServer(t);
    saveSettings(box, settings);
    const { status, doctor } = await assertState(box, "failing", "failed", /gives no score/);
    assert.match(status.sentence, /^Blocking calls/);
    assert.equal(doctor.find(({ check }) => check === "scorer").health, "failed");
  }
});

test("a key that is rejected, until a call is scored again", async (t) => {
  const box = await withServer(t);
  const mock = await typesafe(t);
  const { command, args } = JSON.parse(box.read(DESKTOP)).mcpServers.db;
  const peer = new Peer(box.spawn(command, args, { env: mock.env }));
  const right = mock.key;
  mock.key = "another";
  assert.match(textOf(await peer.call("run", { command: "ls" })), /^firewall BLOCK \[semantic\]/);
  await assertState(box, "failing", "failed", /scorer gives no score/);
  mock.key = right;
  await reloaded();
  assert.doesNotMatch(textOf(await peer.call("run", { command: "pwd" })), /BLOCK/);
  await peer.end();
  await assertState(box, "protected", "ok");
});

test("a scorer's failure outlasts other settings, and ends with its own", async (t) => {
  const box = await withServer(t);
  const mock = await evaluator(t);
  mock.intercept = () => ({ status: 401 });
  const url = mock.env.EVALUATOR_API_URL;
  const isBlocking = async () => /^Blocking calls/.test((await box.says()).status.sentence);
  for (const mend of [() => fs.rmSync(box.path(SETTINGS)), () => saveSettings(box, { scorer: { kind: "generic", url: `${url}&b` } })]) {
    saveSettings(box, { scorer: { kind: "generic", url } });
    const peer = await box.start(DESKTOP, "db");
    assert.match(textOf(await peer.call("run", { command: "ls" })), /^firewall BLOCK/);
    await peer.end();
    for (const args of [["pause", "10m"], ["enable"], ["mode", "enforce"]]) assert.equal((await box.cli(...args)).status, 0);
    assert.equal(await isBlocking(), true);
    mend();
    assert.equal(await isBlocking(), false);
  }
});

test("a classifier that answers with errors", async (t) => {
  const box = await withServer(t);
  const mock = await classifier(t);
  mock.intercept = () => ({ status: 500 });
  saveSettings(box, { classifier: { url: mock.url } });
  const peer = await box.start(DESKTOP, "db");
  assert.match(textOf(await peer.call("read", { note: "some words" })), /^firewall BLOCK/);
  await peer.end();
  await assertState(box, "failing", "failed", /classifier gives no score/);
});

test("what runs outside any config counts in the mode that it really has", async (t) => {
  const box = machine(t);
  const state = async () => (await box.says()).status.state;
  const observer = wrapRecorder(box, { flags: ["--mode", "observe"] });
  await observer.request("ping");
  assert.equal(await state(), "observing");
  await observer.end();
  assert.equal(await state(), "unprotected");
  const switchedOff = new Peer(box.spawn(CLI, ["--enabled-file", "absent", "--", process.execPath, RECORDER, "record"]));
  await switchedOff.request("ping");
  assert.equal(await state(), "observing");
  await switchedOff.end();
  await serve(box, ["--upstream", (await upstream(t)).url]);
  assert.equal(await state(), "enforcing");
});

test("with protection off or only observing, nothing is called protected", async (t) => {
  const box = await withServer(t);
  for (const [args, expected] of [[["mode", "observe"], "observing"], [["disable"], "off"]]) {
    await box.cli(...args);
    const { state, health } = await box.says();
    assert.deepEqual([state, health], [expected, "warning"]);
    assert.match(await box.hosts("scan"), new RegExp(`^ +${expected} +db `, "m"));
  }
});

test("a scan calls a server that its host bans disabled, not off", async (t) => {
  const box = machine(t);
  box.write(".claude.json", config({ db: { command: "db" } }));
  box.write(".claude/settings.json", JSON.stringify({ deniedMcpServers: [{ serverCommand: ["db"] }] }));
  assert.match(await box.hosts("scan"), /^ +disabled +db /m);
});
