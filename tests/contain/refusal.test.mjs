// What happens when a limit cannot be enforced, and what is recorded.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { until } from "../support/scratch.mjs";
import { CONTAIN, FIREWALL, SYSTEM_PYTHON, userBox, website } from "./support.mjs";

const holding = (report) => Object.fromEntries(report.limits.map(({ limit, holds }) => [limit, holds]));

for (const [without, flags, missing] of [
  ["landlock", CONTAIN, /files, processes \(Landlock is missing/],
  ["landlock", ["--allow-bin", "echo"], /programs \(Landlock is missing/],
  ["seccomp", ["--no-network"], /network \(seccomp/],
]) {
  test(`${flags.join(" ")} refuses to start without ${without}`, async (t) => {
    const box = userBox(t, without);
    const peer = box.wrap(flags, ["touch", "started"]);
    assert.equal(await peer.exited, 1);
    assert.match(peer.stderr, missing);
    assert.match(peer.stderr, /--best-effort/);
    assert.ok(!fs.existsSync(box.path("project/started")));
    assert.ok(box.events().some((event) => event.layer === "containment" && missing.test(event.detail)));
  });
}

test("best effort records exactly the limits that hold", async (t) => {
  const box = userBox(t, "landlock");
  const [site, secret] = [await website(t), box.write(".ssh/canary", "secret")];
  const peer = await box.stops([...CONTAIN, "--best-effort"], [["tcp", "127.0.0.1", site.port]]);
  await peer.can("read", secret);
  assert.deepEqual(holding(box.report(peer)), { network: true, files: false, processes: false });
  assert.match(peer.stderr, /files, processes \(Landlock is missing/);
});

test("a container engine is refused, or with best effort runs and is reported as not contained", async (t) => {
  const box = userBox(t);
  const docker = box.write("bin/docker", '#!/bin/sh\nread line\necho \'{"jsonrpc":"2.0","id":1000000,"result":{}}\'\nread line\n');
  fs.chmodSync(docker, 0o755);
  const refused = box.wrap(CONTAIN, [docker, "run", "-i", "image"]);
  assert.equal(await refused.exited, 1);
  assert.match(refused.stderr, /docker .* cannot be contained/);

  box.policy("servers: {probe: {containment: {best_effort: true}}}");
  const peer = box.wrap(CONTAIN, [docker, "run", "-i", "image"]);
  assert.deepEqual((await peer.request("ping")).result, {});
  assert.deepEqual(holding(box.report(peer)), { network: false, files: false, processes: false });
});

test("a host that is not one is named in the error", async (t) => {
  const peer = userBox(t).wrap(["--allow-host", "https://a.test/x"], ["true"]);
  assert.notEqual(await peer.exited, 0);
  assert.match(peer.stderr, /"https:\/\/a.test\/x" is not a host/);
});

test("the stored mode contains new servers, and turning protection off lifts no running sandbox", async (t) => {
  const box = userBox(t);
  const secret = box.write(".ssh/canary", "secret");
  assert.equal(await box.start([FIREWALL, "mode", "contain"]).exited, 0);
  const before = box.probe(["--policy", box.write("policy.yaml", "methods: {deny: [probe/uid]}")]);
  const isDenied = async () => "error" in (await before.request("probe/uid", { with: [] }));
  assert.ok(await isDenied());
  await before.cannot("read", secret);

  assert.equal(await box.start([FIREWALL, "disable"]).exited, 0);
  await until(async () => !(await isDenied()), "the wrapper to see that protection is off");
  await before.cannot("read", secret);
  assert.deepEqual(holding(box.report(before)), { network: true, files: true, processes: true });
  assert.ok(box.report(before).writable.includes(box.project));
  await box.probe([]).can("read", secret);
});

test("the policy takes one server out of containment", async (t) => {
  const box = userBox(t);
  const secret = box.write(".ssh/canary", "secret");
  box.policy("servers: {other: {containment: {enabled: false}}}");
  await box.probe(CONTAIN).cannot("read", secret);
  box.policy("servers: {probe: {containment: {enabled: false}}}");
  await box.probe(CONTAIN).can("read", secret);
});

for (const [script, refused] of [
  ["import socket; socket.create_server(('127.0.0.1', 0))", /listening on a port/],
  ["import os, socket\ntry: socket.socket(type=socket.SOCK_DGRAM)\nexcept OSError: os.abort()", /UDP/],
  ["import os; os.mkdir(os.path.expanduser('~/.state'))", /writing \S+\/\.state/],
]) {
  test(`a server that dies of the sandbox says so: ${refused.source}`, async (t) => {
    const box = userBox(t);
    const command = [SYSTEM_PYTHON, "-c", script];
    const peer = box.wrap(CONTAIN, command);
    assert.notEqual(await peer.exited, 0);
    assert.match(peer.stderr, /The sandbox refused: .*containment\.enabled: false/);
    assert.match(box.events().find((event) => event.reason === "failed in the sandbox").detail, refused);
    assert.equal(await box.wrap([], command).exited, 0);
  });
}

for (const [without, missing] of [
  ["landlock", /files, processes \(Landlock is missing/],
  ["seccomp", /network, hosts, files, processes \(seccomp/],
]) {
  test(`run refuses to start without ${without}, and with best effort is not shown as contained`, async (t) => {
    const box = userBox(t, without);
    const refused = box.start([FIREWALL, "run", "--", "touch", "started"]);
    assert.equal(await refused.exited, 1);
    assert.match(refused.stderr, missing);
    assert.ok(!fs.existsSync(box.path("project/started")));

    const started = box.start([FIREWALL, "run", "--best-effort", "--", "touch", "started"]);
    assert.equal(await started.exited, 0, started.stderr);
    assert.match(started.stderr, missing);
    assert.ok(!box.events().some((event) => event.method === "run"));
  });
}
