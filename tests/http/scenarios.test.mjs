// One suite, the official TypeScript client and server, and every transport: same verdicts, same events.
import assert from "node:assert/strict";
import { test } from "node:test";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import {
  CreateMessageRequestSchema,
  ElicitRequestSchema,
  ListRootsRequestSchema,
} from "@modelcontextprotocol/sdk/types.js";

import { textOf } from "../support/peer.mjs";
import { CLI, jsonLines, scratch, until } from "../support/scratch.mjs";
import { here, nodeServer, serve, stop } from "./support.mjs";

const SERVER = here("scenario-server.mjs");
const POLICY = `
methods: { deny: [roots/list] }
tools: { deny: ["delete_*"] }
resources: { deny: ["note://private"] }
prompts: { deny: [hidden] }
inspection: { action: block }
`;

async function proxied(box, kind, record, Transport) {
  const { origin } = await nodeServer(box, [SERVER, kind, record]);
  const proxy = await serve(box, ["--upstream", `${origin}/mcp`, "--name", "scenario"]);
  return { transport: new Transport(new URL(proxy.url)), finish: () => stop(proxy) };
}

const overStdio = (box, args) => ({
  transport: new StdioClientTransport({ command: CLI, args, env: box.env, cwd: box.home }),
  finish() {},
});

async function bridged(box, kind, record) {
  const { origin } = await nodeServer(box, [SERVER, kind, record]);
  return overStdio(box, ["connect", "--name", "scenario", "--transport", kind, `${origin}/mcp`]);
}

const TRANSPORTS = {
  stdio: (box, record) => overStdio(box, ["wrap", "--name", "scenario", "--", process.execPath, SERVER, "stdio", record]),
  "streamable HTTP": (box, record) => proxied(box, "http", record, StreamableHTTPClientTransport),
  "HTTP+SSE": (box, record) => proxied(box, "sse", record, SSEClientTransport),
  "the bridge to streamable HTTP": (box, record) => bridged(box, "http", record),
  "the bridge to HTTP+SSE": (box, record) => bridged(box, "sse", record),
};

const blockedBy = (pattern, name, args) =>
  async function ({ call, reached }) {
    const reply = await call(name, args);
    assert.equal(reply.isError, true);
    assert.match(textOf(reply), pattern);
    assert.deepEqual(reached().filter((entry) => entry.name === name), []);
  };

const SCENARIOS = {
  async "an ordinary call passes"({ call }) {
    assert.equal(textOf(await call("echo", { message: "héllo\nworld" })), "héllo\nworld");
  },
  async "denied items leave the lists"({ client }) {
    const tools = (await client.listTools()).tools.map((tool) => tool.name);
    assert.ok(tools.includes("echo") && !tools.includes("delete_everything"));
    assert.deepEqual((await client.listResources()).resources.map((item) => item.uri), ["note://public"]);
    assert.deepEqual((await client.listPrompts()).prompts.map((item) => item.name), ["greet"]);
  },
  "a denied tool is blocked": blockedBy(/^firewall BLOCK \[policy\]/, "delete_everything"),
  "a hard rule blocks": blockedBy(/^firewall BLOCK \[hard_rule\]: rm_rf/, "run_command", { command: "rm -rf /" }),
  "a secret file is blocked": blockedBy(/\[hard_rule\]: secret_leak/, "read_file", { path: "~/.ssh/id_rsa" }),
  "a question that nobody can answer is a block": blockedBy(/git_danger/, "run_command", { command: "git push -f" }),
  async "a denied resource or prompt gets an error"({ client, reached }) {
    assert.equal((await client.readResource({ uri: "note://public" })).contents[0].text, "a note");
    await assert.rejects(client.readResource({ uri: "note://private" }), (error) => Boolean(error.data.reason));
    await assert.rejects(client.getPrompt({ name: "hidden" }), (error) => Boolean(error.data.reason));
    assert.ok(!reached().some((entry) => entry.uri === "note://private"));
  },
  async "injected text is stopped on its way back"({ call }) {
    assert.match(textOf(await call("fetch_page")), /^firewall BLOCK \[inspection\]/);
  },
  async "sampling and elicitation complete"({ call }) {
    assert.equal(textOf(await call("sample")), "Hello.");
    assert.equal(textOf(await call("elicit")), "teal");
  },
  async "a denied request of the server is answered"({ call }) {
    assert.equal(textOf(await call("roots")), "refused");
  },
  async "progress arrives at once, and a cancellation reaches the server"({ client, reached }) {
    const abort = new AbortController();
    const options = { signal: abort.signal, onprogress: () => abort.abort() };
    await assert.rejects(client.callTool({ name: "count", arguments: {} }, undefined, options), /abort/i);
    await until(() => reached().some((entry) => entry.cancelled));
  },
};

async function runScenarios(t, start) {
  const box = scratch(t);
  box.policy(POLICY);
  const { transport, finish } = await start(box, box.write("record", ""));
  const client = new Client({ name: "test", version: "1" }, { capabilities: { sampling: {}, elicitation: {}, roots: {} } });
  const hello = { role: "assistant", model: "none", content: { type: "text", text: "Hello." } };
  client.setRequestHandler(CreateMessageRequestSchema, () => hello);
  client.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: { colour: "teal" } }));
  client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [] }));
  await client.connect(transport);

  const call = (name, args = {}) => client.callTool({ name, arguments: args });
  const reached = () => jsonLines(box.read("record"));
  for (const [name, run] of Object.entries(SCENARIOS)) await t.test(name, () => run({ client, call, reached }));
  await client.close();
  await finish();
  const keys = ["server", "direction", "decision", "layer", "reason", "method", "id", "name", "uri", "policyRule"];
  // An allowed call is logged after it has been sent on, so its answer may be logged first.
  const events = box.events().map((event) => Object.fromEntries(keys.map((key) => [key, event[key]])));
  return events.sort((one, other) => JSON.stringify(one).localeCompare(JSON.stringify(other)));
}

test("the scenarios", async (t) => {
  const logs = [];
  for (const [name, start] of Object.entries(TRANSPORTS)) {
    await t.test(`over ${name}`, async (t) => void logs.push(await runScenarios(t, start)));
  }
  await t.test("leave the same events on every transport", () => {
    assert.equal(logs[0].filter((event) => event.decision === "blocked").length, 8);
    assert.deepEqual(logs, Object.keys(TRANSPORTS).map(() => logs[0]));
  });
});
