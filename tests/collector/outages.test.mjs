// Nothing is lost to an outage or a restart, and what cannot arrive is counted.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import test from "node:test";

import { serve, stop } from "../http/support.mjs";
import { PYTHON, scratch, until } from "../support/scratch.mjs";
import { blockCommand, callTools, diagnosed, diagnoses, numbered, receiver, setSettings } from "./support.mjs";

/** A home whose sending is on and has begun, with nothing running. */
async function switchedOn(t, settings = {}) {
  const box = scratch(t);
  const collector = await receiver(t, box);
  setSettings(box, { collector: { enabled: true, endpoint: collector.origin }, ...settings });
  await stop(await serve(box, []));
  return { box, collector };
}

const DATABASE = ".agent-firewall/firewall.db";

function sql(box, statement) {
  const script = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])";
  return once(box.spawn(PYTHON, ["-c", script, box.path(DATABASE), statement], { stdio: "inherit" }), "exit");
}

test("an outage, a crash and a time with nothing running lose nothing and repeat nothing", async (t) => {
  const { box, collector } = await switchedOn(t);
  const first = await serve(box, []);
  await callTools(box, ["before"]);
  await collector.has("before");
  const listener = collector.close();
  await callTools(box, ["outage"]);
  await diagnosed(box, /cannot be reached.*; 1 event waiting/);
  first.child.kill("SIGKILL");
  await first.exited;

  await callTools(box, numbered(1200));
  await once(listener.listen(Number(new URL(collector.origin).port), "127.0.0.1"), "listening");
  const second = await serve(box, []);
  await collector.has("tool1199");
  assert.deepEqual(collector.names(), ["before", "outage", ...numbered(1200)]);
  await diagnosed(box, /events go to .*; 0 events waiting/);
  await stop(second);
  await callTools(box, ["later"]);
  assert.equal((await diagnosed(box, /nothing is sending; 1 event waiting/)).health, "warning");
});

test("of two processes one sends, and the other takes over", async (t) => {
  const { box, collector } = await switchedOn(t);
  const first = await serve(box, []);
  await diagnosed(box, /events go to/);
  await serve(box, [], { env: { OTEL_SERVICE_NAME: "second" } });
  await callTools(box, ["one"]);
  await collector.has("one");
  await stop(first);
  await callTools(box, ["two"]);
  await collector.has("two");
  const senders = collector.records.map(({ event, resource }) => [event.name, resource["service.name"]]);
  assert.deepEqual(senders, [["one", "agent-firewall"], ["two", "second"]]);
});

test("Retry-After is kept to, and a batch is sent again until it is taken", async (t) => {
  const { box, collector } = await switchedOn(t);
  const answers = [
    { status: 429, headers: { "retry-after": "3" } },
    { silent: true },
    { headers: { "content-type": "text/html" }, body: "<h1>Sign in to this network</h1>" },
  ];
  collector.answer = () => answers.shift();
  await callTools(box, ["read"]);
  const server = await serve(box, [], { env: { OTEL_EXPORTER_OTLP_TIMEOUT: "1500" } });
  await collector.has("read");
  assert.ok(collector.requests[1].at - collector.requests[0].at >= 3000);
  assert.match(server.output, /429[^]*did not answer in 1.5s[^]*a web page answered/);
  const ids = collector.requests.map(({ records }) => records[0].attributes["log.record.uid"]);
  assert.match(ids[0], /^\w{32}$/);
  assert.deepEqual(new Set(ids).size, 1);
});

test("an event that is refused for good is replaced by a note, and holds up no other", async (t) => {
  const { box, collector } = await switchedOn(t);
  collector.answer = (records) => {
    if (records.length > 8) return { status: 413 };
    return records.some(({ event }) => event.name === "tool13") ? { status: 400 } : {};
  };
  await callTools(box, numbered(40));
  await serve(box, []);
  await collector.has("tool39");
  assert.deepEqual(collector.names(), numbered(40).filter((name) => name !== "tool13"));
  assert.deepEqual(collector.records.map(({ event }) => event.seq), box.events().map(({ seq }) => seq));
  assert.match(collector.records[13].event.reason, /refused this event/);
  assert.equal((await diagnosed(box, /^1 event did not arrive.*400/)).health, "warning");
});

test("a collector that refuses everything drains nothing", async (t) => {
  const { box, collector } = await switchedOn(t);
  collector.answer = () => ({ status: 400 });
  await callTools(box, numbered(5));
  await serve(box, []);
  await diagnosed(box, /400.*; 5 events waiting/);
  collector.answer = () => {};
  await diagnosed(box, /; 0 events waiting/);
  // The collector may have come right between an event and its note.
  assert.deepEqual(collector.names().slice(-4), numbered(5).slice(1));
});

test("large events are sent in requests of less than 1 MiB", async (t) => {
  const { box, collector } = await switchedOn(t);
  await callTools(box, numbered(200), { lines: Array(40).fill("some words ".repeat(20)) });
  await serve(box, []);
  await collector.has("tool199");
  const sizes = collector.requests.map(({ body }) => body.length);
  assert.ok(sizes.reduce((sum, size) => sum + size) > 1 << 20 && Math.max(...sizes) < 1 << 20, String(sizes));
  assert.deepEqual(collector.names(), numbered(200));
});

for (const protocol of ["http/protobuf", "http/json"]) {
  test(`a partial success in ${protocol} is counted, and not sent again`, async (t) => {
    const { box, collector } = await switchedOn(t);
    collector.answer = () => ({ reply: { partialSuccess: { rejectedLogRecords: 2, errorMessage: "too old" } } });
    await callTools(box, numbered(3));
    await stop(await serve(box, [], { env: { OTEL_EXPORTER_OTLP_PROTOCOL: protocol } }));
    await diagnosed(box, /^2 events did not arrive/);
    await stop(await serve(box, []));
    assert.equal(collector.requests.length, 1);
  });
}

test("events that retention or damage took before they were sent are counted", async (t) => {
  const { box, collector } = await switchedOn(t, { retention: { max_events: 4 } });
  await callTools(box, numbered(10));
  // The dashboard prunes the log as it starts.
  collector.answer = () => ({ status: 503 });
  const pruning = await serve(box, ["--ui", "127.0.0.1:0"]);
  await diagnosed(box, /; 4 events waiting/);
  await stop(pruning);
  await sql(box, "UPDATE events SET rest = '{' WHERE name = 'tool7'");
  collector.answer = () => {};
  await serve(box, []);
  await diagnosed(box, /^7 events did not arrive.*no longer held/);
  assert.deepEqual(collector.names(), ["tool6", "tool8", "tool9"]);
});

for (const count of [2, 6]) {
  test(`a log that was deleted after 4 events and now has ${count} is sent from its start`, async (t) => {
    const { box, collector } = await switchedOn(t);
    await callTools(box, Array(4).fill("old"));
    await stop(await serve(box, []));
    fs.rmSync(box.path(DATABASE));
    await callTools(box, numbered(count));
    await stop(await serve(box, []));
    assert.deepEqual(collector.names().slice(4), numbered(count));
    assert.equal(diagnoses(box).length, 1, "nothing counts as lost");
  });
}

test("a log that lost its end is not sent again, and one that is deleted under the sender goes on", async (t) => {
  const { box, collector } = await switchedOn(t);
  await callTools(box, numbered(4));
  await stop(await serve(box, []));
  await sql(box, "DELETE FROM events WHERE seq > 2");
  await callTools(box, ["after"]);
  await serve(box, []);
  await collector.has("after");
  fs.rmSync(box.path(DATABASE));
  await callTools(box, ["anew"]);
  await collector.has("anew");
  assert.deepEqual(collector.names(), [...numbered(4), "after", "anew"]);
});

test("an event that waited outside a locked database is sent", async (t) => {
  const { box, collector } = await switchedOn(t);
  await serve(box, []);
  await diagnosed(box, /events go to/);
  const hold = "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute('BEGIN IMMEDIATE'); print(flush=True); input()";
  const holder = box.spawn(PYTHON, ["-c", hold, box.path(DATABASE)]);
  await once(holder.stdout, "data");
  blockCommand(box);
  assert.ok(fs.existsSync(box.path(".agent-firewall/waiting-events-1.jsonl")));
  holder.stdin.end("\n");
  await collector.has("Bash");
});

test("a damaged cursor is reported, and deleting it starts from the present", async (t) => {
  const { box, collector } = await switchedOn(t);
  const file = box.write(".agent-firewall/collector.json", "{");
  await callTools(box, ["unknown"]);
  await serve(box, []);
  assert.equal((await diagnosed(box, /collector.json cannot be read.*Delete it/)).health, "failed");
  fs.rmSync(file);
  await until(() => fs.existsSync(file) && JSON.parse(fs.readFileSync(file)).cursor);
  await callTools(box, ["next"]);
  await collector.has("next");
  assert.deepEqual(collector.names(), ["next"]);
});
