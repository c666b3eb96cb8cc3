// A client learns that its lists are outdated when the policy changes, and does not cache a filtered one.
import assert from "node:assert/strict";
import { test } from "node:test";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

import { MODERN, connected, sessionServer } from "../bridge/support.mjs";
import { serveDashboard } from "../control/support.mjs";
import { INJECTION, here, messagesIn, open, send, serve } from "../http/support.mjs";
import { request, wrapRecorder } from "../support/peer.mjs";
import { CLI, PYTHON, scratch, until } from "../support/scratch.mjs";

const tool = (name, description = "A tool.") => ({ name, description, inputSchema: { type: "object" } });
const HINTS = { ttlMs: 60_000, cacheScope: "public" };
const SCRIPT = {
  "tools/list": { tools: [tool("a"), tool("b")], ...HINTS },
  "prompts/list": { prompts: [{ name: "p" }], ...HINTS },
  "resources/list": { resources: [{ uri: "note://a" }], nextCursor: "2", ...HINTS },
  "subscriptions/listen": { silent: true },
};
const changes = (messages) => messages.flatMap(({ method }) => /^notifications\/(\w+)\/list_changed$/.exec(method)?.[1] ?? []);
const told = (peer, count) => until(() => changes(peer.messages).length >= count, `${count} notifications`);

test("only a list that the client holds, and whose rules changed, is announced", async (t) => {
  const box = scratch(t);
  const peer = wrapRecorder(box, { script: SCRIPT });
  for (const list of ["tools", "prompts"]) await peer.request(`${list}/list`);

  box.policy("prompts: { deny: [p] }\nresources: { deny: ['note://*'] }\nservers: { other: { tools: { deny: [a] } } }");
  await told(peer, 1);
  box.policy("prompts: { deny: [p] }\ntools: { deny: [a] }");
  await told(peer, 2);
  assert.deepEqual(changes(peer.messages), ["prompts", "tools"]);
  assert.deepEqual(peer.messages.at(-1), { jsonrpc: "2.0", method: "notifications/tools/list_changed" });
  assert.deepEqual((await peer.request("tools/list")).result.tools, [tool("b")]);

  assert.equal(box.run(["mode", "observe"]).status, 0);
  await told(peer, 4);
  assert.deepEqual(changes(peer.messages).slice(2), ["tools", "prompts"]);
  assert.doesNotMatch(peer.received(), /list_changed/);
});

test("a handshake is not altered to advertise it", async (t) => {
  const greeting = { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "a", version: "1" } };
  const peer = wrapRecorder(scratch(t), { script: { initialize: greeting } });
  assert.deepEqual((await peer.request("initialize", {})).result, greeting);
});

test("a withheld tool is announced when the user accepts it", async (t) => {
  const box = scratch(t);
  const peer = wrapRecorder(box, { script: { "tools/list": { tools: [tool("odd", INJECTION)] } } });
  assert.deepEqual((await peer.request("tools/list")).result.tools, []);
  const { rpc } = await serveDashboard(box, ["--policy-write"]);
  const [{ server, tool: name, revision }] = await rpc("withheld");
  await rpc("accept_tool", { server, tool: name, revision });
  await told(peer, 1);
  assert.equal((await peer.request("tools/list")).result.tools.length, 1);
});

test("from 2026-07-28 on, only an open subscription that asks for it is told", async (t) => {
  const box = scratch(t);
  const peer = wrapRecorder(box, { script: SCRIPT });
  const listen = (id, notifications) => peer.send(request(id, "subscriptions/listen", { notifications, _meta: MODERN }));
  listen("closed", { toolsListChanged: true });
  listen("other", { promptsListChanged: true, toolsListChanged: false });
  listen("wanted", { toolsListChanged: true });
  peer.send(request(undefined, "notifications/cancelled", { requestId: "closed" }));
  await peer.request("tools/list", { _meta: MODERN });
  box.policy("tools: { deny: [a] }");
  await told(peer, 1);
  await peer.end();
  const notifications = peer.messages.filter((message) => message.method);
  assert.deepEqual(notifications.map(({ params }) => params._meta), [{ "io.modelcontextprotocol/subscriptionId": "wanted" }]);
});

test("the official client fetches its tools again by itself", async (t) => {
  const box = scratch(t);
  let names;
  const onChanged = (_, tools) => (names = tools?.map(({ name }) => name));
  const options = { versionNegotiation: { mode: "auto" }, listChanged: { tools: { onChanged } } };
  const client = new Client({ name: "test", version: "1" }, options);
  const args = ["wrap", "--", PYTHON, here("server.py"), "stdio"];
  await client.connect(new StdioClientTransport({ command: CLI, args, env: box.env, cwd: box.home }));
  t.after(() => client.close());
  assert.equal(client.getNegotiatedProtocolVersion(), "2026-07-28");
  assert.ok((await client.listTools()).tools.some(({ name }) => name === "count"));
  box.policy("tools: { allow: [sample] }");
  assert.deepEqual(await until(() => names), ["sample"]);
  await client.close();
});

test("the bridge and the proxy announce it too", async (t) => {
  const box = scratch(t);
  const server = await sessionServer(t);
  const peer = await connected(box, [server.url]);
  await peer.request("tools/list");
  const proxy = await serve(box, ["--upstream", server.url]);
  const headers = { "mcp-session-id": "s1" };
  await send(proxy.url, { body: request(1, "tools/list"), headers });
  const stream = await open(proxy.url, { headers });

  box.policy("tools: { deny: [a] }");
  await told(peer, 1);
  await until(() => changes(messagesIn(stream.text)).includes("tools"));
});

test("a filtered list may not be cached or shared, and any other keeps its hints", async (t) => {
  const box = scratch(t);
  box.policy("tools: { deny: [a] }\nprompts: { deny: [other] }\nresources: { deny: ['note://on-the-next-page'] }");
  const peer = wrapRecorder(box, { script: SCRIPT });
  const list = async (name) => (await peer.request(`${name}/list`, { _meta: MODERN })).result;
  const uncached = { ttlMs: 0, cacheScope: "private" };
  assert.deepEqual(await list("tools"), { tools: [tool("b")], ...uncached });
  assert.deepEqual(await list("prompts"), SCRIPT["prompts/list"]);
  assert.deepEqual(await list("resources"), { ...SCRIPT["resources/list"], ...uncached });
});
