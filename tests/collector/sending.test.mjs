// What is sent to a collector, where, and only when the user asked for it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import https from "node:https";
import os from "node:os";
import test from "node:test";

import { serveDashboard } from "../control/support.mjs";
import { serve, stop, upstream } from "../http/support.mjs";
import { scratch } from "../support/scratch.mjs";
import { blockCommand, callTools, diagnosed, diagnoses, receiver, setSettings } from "./support.mjs";

const KEY = "correct-horse-battery";

for (const [protocol, compression, type] of [
  ["", "", "application/x-protobuf"],
  ["http/json", "gzip", "application/json"],
]) {
  test(`a block arrives masked, with every field of the log, as ${type}`, async (t) => {
    const box = scratch(t);
    const collector = await receiver(t, box);
    await callTools(box, ["earlier"]);
    const env = {
      OTEL_EXPORTER_OTLP_ENDPOINT: `${collector.origin}/base/`,
      OTEL_EXPORTER_OTLP_HEADERS: "x-overridden=1",
      OTEL_EXPORTER_OTLP_LOGS_HEADERS: `Authorization=Bearer%20${KEY}, x-team = a%2Cb=`,
      OTEL_EXPORTER_OTLP_PROTOCOL: protocol,
      OTEL_EXPORTER_OTLP_COMPRESSION: compression,
      OTEL_SERVICE_NAME: "laptops",
      OTEL_RESOURCE_ATTRIBUTES: "service.name=overridden,team=pay%20roll",
      USER: "dev",
    };
    await serve(box, ["--otel"], { env });
    blockCommand(box, "DB_PASS=hunter2 rm -rf ~");
    await collector.has("Bash");

    const [{ url, headers }] = collector.requests;
    assert.equal(url, "/base/v1/logs");
    const sent = ["content-type", "content-encoding", "authorization", "x-team", "x-overridden"].map((name) => headers[name]);
    assert.deepEqual(sent, [type, compression || undefined, `Bearer ${KEY}`, "a,b=", undefined]);

    assert.deepEqual(collector.names(), ["Bash"], "what was logged before it was switched on stays here");
    const [record] = collector.records;
    const logged = box.events().at(-1);
    const flat = (value) => (Array.isArray(value) ? value.map(flat) : typeof value === "object" ? JSON.stringify(value) : value);
    assert.deepEqual(record.event, Object.fromEntries(Object.entries(logged).map(([key, value]) => [key, flat(value)])));
    assert.match(record.event.arguments, /\[masked\] rm -rf ~/);
    assert.doesNotMatch(JSON.stringify(record), /hunter2/);
    assert.equal(record.timeUnixNano, `${Date.parse(logged.ts)}000000`);
    assert.deepEqual([record.severityNumber, record.eventName], ["SEVERITY_NUMBER_ERROR", "agent_firewall.blocked"]);
    assert.match(record.body.stringValue, new RegExp(`^blocked claude-code .*Bash: ${logged.reason}$`));
    const version = box.run(["--version"]).stdout.trim().split(" ")[1];
    const machine = { "host.name": os.hostname(), "user.name": "dev", "service.version": version };
    assert.deepEqual(record.resource, { ...machine, "service.name": "laptops", team: "pay roll" });
    assert.equal((await diagnosed(box, /events go to .*\/base\/v1\/logs; 0 events waiting/)).health, "ok");
  });
}

// `serve` sends what is left before it ends, so once it has ended nothing more can come.
test("the variables alone send nothing, and two of them overrule the flag", async (t) => {
  const box = scratch(t);
  const collector = await receiver(t, box);
  Object.assign(box.env, collector.env, { OTEL_LOGS_EXPORTER: "otlp" });
  async function serveOneCall(name, flags, env) {
    const server = await serve(box, flags, { env });
    await callTools(box, [name]);
    assert.equal(await stop(server), 0);
    return server.output;
  }
  await serveOneCall("unasked", []);
  assert.deepEqual(diagnoses(box), []);
  assert.match(await serveOneCall("one", ["--otel"], { OTEL_SDK_DISABLED: "True" }), /OTEL_SDK_DISABLED=true switches/);
  assert.match(await serveOneCall("two", ["--otel"], { OTEL_LOGS_EXPORTER: "none" }), /OTEL_LOGS_EXPORTER=none switches/);
  assert.equal(collector.requests.length, 0);
  await serveOneCall("three", ["--otel"]);
  assert.deepEqual(collector.names(), ["one", "two", "three"]);
});

test("doctor tells of a variable that will not do", async (t) => {
  const box = scratch(t);
  await serve(box, ["--otel"], { env: { OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" } });
  assert.equal((await diagnosed(box, /OTEL_EXPORTER_OTLP_PROTOCOL asks for gRPC/)).health, "failed");
});

test("the switch works at once, and what is logged while it is off is never sent", async (t) => {
  const box = scratch(t);
  const collector = await receiver(t, box);
  const { rpc } = await serveDashboard(box, ["--policy-write"]);
  const turn = (enabled) => rpc("update_settings", { changes: { collector: { enabled, endpoint: collector.origin } } });
  await turn(true);
  await callTools(box, ["first"]);
  await collector.has("first");
  await turn(false);
  await callTools(box, ["private"]);
  assert.equal((await rpc("collector_status")).on, false);
  await turn(true);
  await callTools(box, ["second"]);
  await collector.has("second");
  assert.deepEqual(collector.names(), ["first", "second"]);
});

test("a dashboard cannot redirect the log without --policy-write, nor store a credential", async (t) => {
  const box = scratch(t);
  const change = ({ api }, endpoint) => api("rpc", { op: "update_settings", changes: { collector: { enabled: true, endpoint } } });
  assert.equal((await change(await serveDashboard(box), "http://127.0.0.1:1")).status, 403);
  const writable = await serveDashboard(box, ["--policy-write"]);
  for (const endpoint of [`http://me:${KEY}@127.0.0.1:1`, `http://127.0.0.1:1/?key=${KEY}`, `${KEY}:4318`]) {
    const { status, text } = await change(writable, endpoint);
    assert.deepEqual([status, text.includes(KEY)], [400, false], text);
  }
  assert.deepEqual((await writable.rpc("settings")).collector, { enabled: false, endpoint: "" });
});

test("variables that were set for another program do not reach the collector in the settings", async (t) => {
  const box = scratch(t);
  const [team, vendor] = [await receiver(t, box), await receiver(t, box)];
  setSettings(box, { collector: { enabled: true, endpoint: team.origin } });
  const theirs = { OTEL_EXPORTER_OTLP_HEADERS: `x-key=${KEY}`, OTEL_EXPORTER_OTLP_PROTOCOL: "grpc", OTEL_SERVICE_NAME: "shop" };
  await serve(box, [], { env: { ...vendor.env, ...theirs } });
  await callTools(box, ["read"]);
  await team.has("read");
  assert.equal(team.requests[0].headers["x-key"], undefined);
  assert.equal(team.records[0].resource["service.name"], "agent-firewall");
  assert.equal(vendor.requests.length, 0);
});

test("a header's value follows no redirect, and reaches no file or message", async (t) => {
  const box = scratch(t);
  const [collector, elsewhere] = [await receiver(t, box), await upstream(t)];
  collector.answer = () => ({ status: 307, headers: { location: `${elsewhere.origin}/v1/logs` } });
  const env = { ...collector.env, OTEL_EXPORTER_OTLP_HEADERS: `x-key=${KEY}`, HTTP_PROXY: elsewhere.origin };
  const server = await serve(box, ["--otel"], { env });
  await callTools(box, ["read"]);
  await diagnosed(box, /307.*Redirects are not followed/);
  collector.answer = () => ({ status: 401, body: `${KEY} is no key` });
  const found = await diagnosed(box, /401.*OTEL_EXPORTER_OTLP_HEADERS; 1 event waiting/);
  assert.equal(found.health, "failed");
  await stop(server);

  assert.equal(elsewhere.requests.length, 0);
  const entries = fs.readdirSync(box.path(".agent-firewall"), { withFileTypes: true }).filter((entry) => entry.isFile());
  const stored = entries.map(({ name }) => box.read(`.agent-firewall/${name}`));
  assert.match(server.output, /401/);
  assert.ok(![server.output, found.detail, ...stored].join().includes(KEY));
});

test("HTTPS takes the team's own root and a client certificate", async (t) => {
  const box = scratch(t);
  const subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"];
  const make = ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "key", "-out", "cert"];
  execFileSync("openssl", [...make, ...subject], { cwd: box.home, stdio: "ignore" });
  const tls = { key: box.read("key"), cert: box.read("cert"), ca: box.read("cert"), requestCert: true };
  const collector = await receiver(t, box, (handler) => https.createServer(tls, handler));
  box.env.OTEL_EXPORTER_OTLP_ENDPOINT = collector.origin.replace("http:", "https:");
  const doubting = await serve(box, ["--otel"]);
  await callTools(box, ["read"]);
  await diagnosed(box, /cannot be reached.*certificate/);
  await stop(doubting);

  const env = {
    OTEL_EXPORTER_OTLP_CERTIFICATE: box.path("cert"),
    OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE: box.path("cert"),
    OTEL_EXPORTER_OTLP_CLIENT_KEY: box.path("key"),
  };
  await serve(box, ["--otel"], { env });
  await collector.has("read");
});
