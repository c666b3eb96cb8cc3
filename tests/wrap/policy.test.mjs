// A name or URI is judged wherever it appears.
import assert from "node:assert/strict";
import { test } from "node:test";

import { request, textOf, toolCall, wrapRecorder } from "../support/peer.mjs";
import { reloaded, scratch, until } from "../support/scratch.mjs";

const POLICY = `
tools: {deny: [bad]}
prompts: {deny: [bad]}
resources: {deny: ["file:///private/*"], normalize: true}
methods: {deny: [sampling/createMessage]}
`;
const SECRET = "file:///public/%2e%2e/private/a";

function start(t, script) {
  const box = scratch(t);
  box.policy(POLICY);
  return { box, peer: wrapRecorder(box, { script }) };
}

test("a list is filtered under any spelling of its key that a client would accept", async (t) => {
  for (const key of ["Tools", "tool\u017f"]) {
    const { peer } = start(t, { "tools/list": { [key]: [{ name: "bad" }] } });
    assert.deepEqual((await peer.request("tools/list")).result, { [key]: [] });
  }
});

test("denied items leave the lists, and all else stays", async (t) => {
  const page = { nextCursor: "", ttlMs: 5, cacheScope: "public" };
  const good = { name: "good", title: "Good", outputSchema: { type: "object" }, future: [1] };
  const { peer } = start(t, {
    "tools/list": { tools: [{ name: "bad" }, good], ...page },
    "prompts/list": { prompts: [{ name: "bad" }], ...page },
    "resources/list": { resources: [{ uri: "file:///public/a" }, { uri: SECRET }] },
    "resources/templates/list": { resourceTemplates: [{ uriTemplate: "file:///private/{name}" }] },
  });
  const uncached = { ...page, ttlMs: 0, cacheScope: "private" };
  assert.deepEqual((await peer.request("tools/list")).result, { tools: [good], ...uncached });
  assert.deepEqual((await peer.request("prompts/list")).result, { prompts: [], ...uncached });
  assert.deepEqual((await peer.request("resources/list")).result.resources, [{ uri: "file:///public/a" }]);
  assert.deepEqual((await peer.request("resources/templates/list")).result.resourceTemplates, []);
});

test("reads, subscriptions and completions get an error with the reason", async (t) => {
  const { box, peer } = start(t);
  const requests = [
    ["resources/read", { uri: SECRET }, "resource denied"],
    ["resources/subscribe", { uri: SECRET }, "resource denied"],
    ["subscriptions/listen", { notifications: { resourceSubscriptions: ["file:///a", SECRET] } }, "resource denied"],
    ["completion/complete", { ref: { type: "ref/resource", uri: "file:///private/{x}" } }, "resource denied"],
    ["completion/complete", { ref: { type: "ref/prompt", name: "bad" } }, "matched deny list"],
    ["prompts/get", { name: "bad" }, "matched deny list"],
    ["tools/call", { name: "bad", task: {} }, "matched deny list"],
    ["resources/read", { uri: `file://${box.home}/.ssh/id_rsa` }, "secret_leak"],
  ];
  for (const [method, params, reason] of requests) {
    assert.equal((await peer.request(method, params)).error.data.reason, reason, method);
  }
  assert.equal(peer.received(), "");
  const [{ policyRule, policyPattern, normalized, layer, server }] = box.events();
  assert.deepEqual(
    [policyRule, policyPattern, normalized, layer, server],
    ["resources.deny", "file:///private/*", "file:///private/a", "policy", "recorder"],
  );
});

test("links to denied resources leave results, prompts and tasks", async (t) => {
  const text = { type: "text", text: "kept" };
  const link = { type: "resource_link", uri: SECRET, name: "a" };
  const embedded = { type: "resource", resource: { uri: SECRET, text: "hidden" } };
  const { peer } = start(t, {
    links: { content: [link, text, embedded], _meta: { kept: true } },
    "prompts/get": { messages: [embedded, text].map((content) => ({ role: "user", content })) },
    "resources/read": { contents: [embedded.resource] },
    "tasks/get": { taskId: "t", result: { content: [link] } },
  });
  const notice = { type: "text", text: "[Agent Firewall] A resource that the policy blocks was removed from this result." };
  assert.deepEqual((await peer.call("links")).result, { content: [text, notice], _meta: { kept: true } });
  assert.deepEqual((await peer.request("prompts/get", { name: "p" })).result.messages, [text, notice].map((content) => ({ role: "user", content })));
  assert.deepEqual((await peer.request("resources/read", { uri: "file:///a" })).result.contents.map(({ text }) => text), [notice.text]);
  assert.deepEqual((await peer.request("tasks/get", { taskId: "t" })).result.result.content, [notice]);
});

test("a denied resource's contents leave the records too, whatever shape they have there", async (t) => {
  const embedded = { type: "resource", resource: { uri: SECRET, text: "hidden" } };
  const { peer } = start(t, { get: { isError: false, content: [embedded], structuredContent: { body: "hidden" } } });
  const { result } = await peer.call("get");
  assert.deepEqual([Object.keys(result), result.isError], [["content", "isError"], true]);
  assert.match(textOf(result), /^\[Agent Firewall\] .* was removed from this result\.$/);
});

test("a denied method is refused from the server too, as a request and inside a result", async (t) => {
  const sampling = { method: "sampling/createMessage", params: { messages: [] } };
  const updated = { jsonrpc: "2.0", method: "notifications/resources/updated", params: { uri: SECRET } };
  const { peer } = start(t, {
    old: { raw: [JSON.stringify(updated), JSON.stringify(request("s1", sampling.method, sampling.params))] },
    modern: { resultType: "input_required", inputRequests: { a: sampling } },
  });
  peer.send(toolCall(1, "old"));
  await until(() => /"id":"s1","error".*matched deny list/.test(peer.received()));
  assert.deepEqual(peer.lines, []);

  const _meta = { "io.modelcontextprotocol/protocolVersion": "2026-07-28" };
  const { result } = await peer.request("tools/call", { name: "modern", _meta });
  assert.deepEqual([result.isError, result.resultType], [true, "complete"]);
});

test("ask is a block when nobody can answer, and says so", async (t) => {
  const box = scratch(t);
  box.policy("servers: {recorder: {tools: {ask: [deploy]}}}");
  const [peer, other] = [wrapRecorder(box), wrapRecorder(box, { flags: ["--name", "other"] })];
  assert.match(textOf(await peer.call("deploy")), /^firewall BLOCK \[policy\]: matched ask list\n.*app is not running/);
  assert.equal(textOf(await other.call("deploy")), "{}");
  assert.equal(box.events()[0].approval, "unanswerable");
});

test("a command given as a program and its arguments is judged as one", async (t) => {
  const peer = wrapRecorder(scratch(t));
  for (const args of [{ command: "rm", args: ["-r", "-f", "build"] }, { command: ["rm", "-rf", "build"] }]) {
    assert.match(textOf(await peer.call("run", args)), /^firewall BLOCK \[hard_rule\]: rm_rf\n/);
  }
  assert.ok(!(await peer.call("run", { command: "echo", args: ["rm", "-rf", "build"] })).result.isError);
});

test("the policy, the mode and the toggle reach a running wrapper", async (t) => {
  const box = scratch(t);
  const peer = wrapRecorder(box);
  const steps = [
    [() => {}, false],
    [() => box.policy(POLICY), true],
    [() => box.run(["mode", "observe"]), false],
    [() => box.run(["mode", "enforce"]), true],
    [() => box.run(["disable"]), false],
    [() => box.run(["enable"]), true],
  ];
  for (const [change, blocks] of steps) {
    change();
    await reloaded();
    assert.equal(Boolean((await peer.call("bad")).result.isError), blocks, String(change));
  }
});
