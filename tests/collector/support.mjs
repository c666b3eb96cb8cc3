// A receiver of OTLP logs on loopback, and ways to fill the log and to ask how sending goes.
import assert from "node:assert/strict";
import readline from "node:readline";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";

import { upstream } from "../http/support.mjs";
import { wrapRecorder } from "../support/peer.mjs";
import { PYTHON, until } from "../support/scratch.mjs";

const CODEC = fileURLToPath(new URL("codec.py", import.meta.url));

function plain({ stringValue, boolValue, intValue, doubleValue, arrayValue }) {
  if (arrayValue) return arrayValue.values.map(plain);
  return intValue === undefined ? (stringValue ?? boolValue ?? doubleValue) : Number(intValue);
}

const fields = (attributes) => Object.fromEntries(attributes.map(({ key, value }) => [key, plain(value)]));

/** The records of one resource, in OTLP's JSON form. Each one's `event` holds our attributes, without their prefix. */
function recordsOf({ resource, scopeLogs }) {
  return scopeLogs[0].logRecords.map((record) => {
    const attributes = fields(record.attributes);
    const own = Object.entries(attributes).filter(([key]) => key.startsWith("agent_firewall."));
    const event = Object.fromEntries(own.map(([key, value]) => [key.split(".")[1], value]));
    return { ...record, attributes, event, resource: fields(resource.attributes) };
  });
}

/**
 * `requests` holds all that came, each with its `records`, and `records` those that were answered with 200.
 * Set `answer(records)` to give `{ status, headers, body }`, `{ reply }` for an OTLP reply, or `{ silent: true }`.
 */
export async function receiver(t, box, create = undefined) {
  const codec = box.spawn(PYTHON, [CODEC], { stdio: ["pipe", "pipe", "inherit"] });
  const lines = readline.createInterface({ input: codec.stdout })[Symbol.asyncIterator]();
  codec.stdin.on("error", () => {}); // A request may come while the test ends.
  async function convert(job) {
    codec.stdin.write(`${JSON.stringify(job)}\n`);
    const { value, done } = await lines.next();
    return done ? new Promise(() => {}) : JSON.parse(value);
  }

  async function serve(request, response) {
    const type = request.headers["content-type"];
    const isJson = type === "application/json";
    const bytes = request.headers["content-encoding"] === "gzip" ? gunzipSync(request.body) : request.body;
    request.records = (await convert({ request: bytes.toString("base64"), isJson })).resourceLogs.flatMap(recordsOf);
    const { status = 200, headers, body, reply = {}, silent } = self.answer(request.records) ?? {};
    const encoded = body ?? Buffer.from(await convert({ reply, isJson }), "base64");
    self.requests.push(Object.assign(request, { at: Date.now() }));
    if (silent) return;
    if (status === 200 && body === undefined) self.records.push(...request.records);
    response.writeHead(status, { "content-type": type, ...headers }).end(encoded);
  }

  const { origin, close } = await upstream(t, serve, create);
  const self = {
    origin,
    close,
    env: { OTEL_EXPORTER_OTLP_ENDPOINT: origin },
    requests: [],
    records: [],
    answer: () => {},
    /** The tools that were called, in the order in which they arrived. */
    names: () => self.records.map(({ event }) => event.name).filter(Boolean),
    has: (name) => until(() => self.names().includes(name), `the event "${name}"`),
  };
  return self;
}

/** Logs one allowed call for each name. */
export async function callTools(box, names, args = {}) {
  const peer = wrapRecorder(box);
  await Promise.all(names.map((name) => peer.call(name, args)));
  await peer.end();
}

/** Logs a block. The command is only text for the hook. */
export function blockCommand(box, command = "rm -rf ~") {
  const call = { hook_event_name: "PreToolUse", session_id: "s1", tool_name: "Bash", tool_input: { command } };
  assert.match(box.run(["hook", "claude-code"], { input: JSON.stringify(call) }).stdout, /"deny"/);
}

export const numbered = (count) => Array.from({ length: count }, (_, index) => `tool${index}`);

export const setSettings = (box, settings) => box.write(".agent-firewall/settings.json", JSON.stringify(settings));

/** What `doctor` says about the collector. */
export const diagnoses = (box) =>
  JSON.parse(box.run(["doctor", "--json"]).stdout).filter(({ check }) => check === "collector");

/** Waits until `doctor` says this, and gives that line. */
export const diagnosed = (box, pattern) =>
  until(() => diagnoses(box).find(({ detail }) => pattern.test(detail)), `doctor to say ${pattern}`);
