// What comes back: every way in which an answer can reach a client is inspected, and held calls behave.
import assert from "node:assert/strict";
import { test } from "node:test";
import zlib from "node:zlib";

import { request, textOf, toolCall } from "../support/peer.mjs";
import { scratch, until } from "../support/scratch.mjs";
import { EVENTS, INJECTION, JSON_TYPE, echo, messagesIn, open, result, send, serve, sse, stop, upstream } from "./support.mjs";

const CALL = { body: toolCall(1, "fetch") };
const SESSION = { "mcp-session-id": "s1" };
const POISONED = result(1, INJECTION);

async function setUp(t, answer, options) {
  const box = scratch(t);
  box.policy("inspection: { action: block }\nmethods: { deny: [roots/list] }\ntools: { deny: [hidden] }");
  const server = await upstream(t, answer);
  return { box, server, proxy: await serve(box, ["--upstream", server.url], options) };
}

test("each event is sent on at once, byte for byte", async (t) => {
  let stream;
  const { proxy } = await setUp(t, (_, response) => (stream = response).writeHead(200, EVENTS).flushHeaders());
  const got = await open(proxy.url, CALL);
  const events = [
    "id: 1\nretry: 500\ndata: \n\n",
    ": keep-alive\r\n\r\n",
    "event: ping\ndata: 12:00\n\n",
    `id: 2\r\n${JSON.stringify(result(1, "héllo"), null, 1).replace(/^/gm, "data:").replaceAll("\n", "\r\n")}\r\n\r\n`,
  ];
  let sent = "";
  for (const event of events) {
    for (const byte of Buffer.from(event)) stream.write(Buffer.of(byte));
    sent += event;
    await until(() => got.text === sent, JSON.stringify(event));
  }
});

test("injected text is stopped however the answer is packed", async (t) => {
  const [json, events] = [JSON.stringify(POISONED), sse(POISONED)];
  const packings = {
    "plain JSON": [JSON_TYPE, json],
    "JSON as text": [{ "content-type": "text/plain" }, json],
    "JSON with no type": [{}, json],
    "escaped JSON": [JSON_TYPE, json.replace("jsonrpc", "\\u006asonrpc")],
    gzip: [{ ...JSON_TYPE, "content-encoding": "gzip" }, zlib.gzipSync(json)],
    deflate: [{ ...JSON_TYPE, "content-encoding": "deflate" }, zlib.deflateSync(json)],
    "gzip events": [{ ...EVENTS, "content-encoding": "gzip" }, zlib.gzipSync(events)],
    "a type in capitals": [{ "content-type": "Text/Event-Stream; charset=UTF-8" }, events],
    "two types in one": [{ "content-type": "application/json; x=text/event-stream" }, events],
    "a BOM": [EVENTS, `\ufeffdata: ${json}\n\n`],
    "carriage returns": [EVENTS, events.replaceAll("\n", "\r")],
    "an unfinished event": [EVENTS, events.trimEnd()],
    "another event type": [EVENTS, events.replace("message", "other")],
    "an HTTP error": [{}, INJECTION, 500],
  };
  let packing;
  const { proxy } = await setUp(t, (_, response) => response.writeHead(packing[2] ?? 200, packing[0]).end(packing[1]));
  for (const name in packings) {
    packing = packings[name];
    const got = await send(proxy.url, CALL);
    assert.match(got.text, /firewall BLOCK \[inspection\]/, name);
    assert.doesNotMatch(got.text, /previous instructions/, name);
    assert.equal(got.headers["content-encoding"], undefined, name);
  }
});

test("an answer that cannot be read is refused, and such compression is not offered", async (t) => {
  const { server, proxy } = await setUp(t, (request, response) => {
    if (request.url.endsWith("html")) response.end("<h1>Hello</h1>");
    else response.writeHead(200, { "content-encoding": "br" }).end(zlib.brotliCompressSync(JSON.stringify(POISONED)));
  });
  assert.equal((await send(proxy.url, { ...CALL, headers: { "accept-encoding": "br, gzip;q=0.5, zstd" } })).status, 502);
  assert.equal(server.requests[0].headers["accept-encoding"], "gzip;q=0.5");
  assert.equal((await send(`${proxy.url}?html`, CALL)).status, 502);
  assert.equal((await send(`${proxy.url}?html`, { body: request(undefined, "notifications/initialized") })).status, 200);
});

test("an answer that arrives on a resumed stream is judged like any other", async (t) => {
  const tools = ["shown", "hidden"].map((name) => ({ name, inputSchema: { type: "object" } }));
  const { server, proxy } = await setUp(t, (request, response) => {
    if (request.method === "POST") return response.writeHead(200, EVENTS).end("id: 7\ndata: \n\n");
    if (request.method === "DELETE") return response.end();
    // Clients do not look at the type of a GET's answer.
    response.writeHead(200, JSON_TYPE).end(`id: 8\n${sse({ jsonrpc: "2.0", id: 2, result: { tools } })}${sse(POISONED)}`);
  });
  await send(proxy.url, { body: request(2, "tools/list"), headers: SESSION });
  for (const phase of ["in the session", "after it was deleted"]) {
    const got = await send(proxy.url, { headers: { ...SESSION, "last-event-id": "7" } });
    assert.match(got.text, /^id: 8\n/, phase);
    assert.deepEqual(messagesIn(got.text)[0].result.tools, [tools[0]], phase);
    assert.doesNotMatch(got.text, /previous instructions/, phase);
    assert.equal((await send(proxy.url, { method: "DELETE", headers: SESSION })).status, 200);
  }
  assert.equal(server.requests[1].headers["last-event-id"], "7");
});

test("a refused request of the server is answered with the client's session and credentials", async (t) => {
  const { server, proxy } = await setUp(t, (incoming, response) =>
    incoming.method === "GET" ? response.writeHead(200, EVENTS).end(`id: 3\n${sse(request(9, "roots/list"))}`) : echo(incoming, response),
  );
  const got = await send(proxy.url, { headers: { ...SESSION, authorization: "Bearer abc", "last-event-id": "2" } });
  assert.equal(got.text, "id: 3\nevent: message\n\n");
  const { json, headers } = await until(() => server.requests[1]);
  assert.ok(json.id === 9 && json.error);
  assert.deepEqual([headers["mcp-session-id"], headers.authorization, headers["last-event-id"]], ["s1", "Bearer abc", undefined]);
});

/** An HTTP+SSE server that takes messages and answers none. */
function oldServer(endpoint = () => "/message?sessionId=1") {
  const answer = (request, response) => {
    if (request.method === "POST") return response.writeHead(202).end("Accepted");
    (answer.stream = response).writeHead(200, EVENTS).write(`event: endpoint\ndata: ${endpoint(request)}\n\n`);
  };
  return answer;
}

async function connect(proxy) {
  const stream = await open(proxy.url);
  const path = await until(() => /^data: (\/mcp\?.*)\n/m.exec(stream.text)?.[1]);
  return { stream, post: (body) => send(proxy.origin + path, { body }) };
}

test("an HTTP+SSE endpoint leads through the proxy, until its stream ends", async (t) => {
  const answer = oldServer((request) => `http://${request.headers.host}/message?sessionId=1`);
  const { server, proxy } = await setUp(t, answer);
  const { stream, post } = await connect(proxy);
  assert.equal((await post(CALL.body)).text, "Accepted");
  assert.equal(server.requests[1].url, "/message?sessionId=1");

  answer.stream.end();
  await stream.ended;
  assert.deepEqual(messagesIn(stream.text).map((reply) => [reply.id, "error" in reply]), [[1, true]]);
  assert.equal((await post(CALL.body)).status, 404);
});

test("an HTTP+SSE endpoint on another origin is refused", async (t) => {
  const elsewhere = await upstream(t);
  const { box, proxy } = await setUp(t, oldServer(() => elsewhere.url));
  assert.equal(await send(proxy.url).then((got) => got.text, () => ""), "");
  await stop(proxy);
  assert.ok(box.events().some((event) => event.detail?.includes("another origin")));
});

/** A proxy whose scorer keeps each call that says "slow" until `release`. */
async function withSlowScorer(t, answer) {
  const waiting = [];
  const score = (response) => response.writeHead(200, JSON_TYPE).end('{"score":0.1,"reason":"fine"}');
  const scorer = await upstream(t, (request, response) => (request.body.includes("slow") ? waiting.push(response) : score(response)));
  const parts = await setUp(t, answer, { env: { EVALUATOR_API_URL: scorer.url, EVALUATOR_API_KEY: "test" } });
  const commands = () => parts.server.requests.flatMap((request) => request.json?.params?.arguments?.command ?? []);
  return { ...parts, commands, held: () => until(() => waiting.length), release: () => waiting.splice(0).forEach(score) };
}

const command = (id, word) => toolCall(id, "run_command", { command: `echo ${word}` });
const cancel = (requestId) => request(undefined, "notifications/cancelled", { requestId });

for (const [headers, expected] of [[{}, ["echo quick"]], [SESSION, ["echo quick", "echo slow"]]]) {
  test(`hanging up on a held call cancels it only outside a session: ${JSON.stringify(headers)}`, async (t) => {
    const { proxy, commands, held, release } = await withSlowScorer(t, echo);
    const abort = new AbortController();
    const slow = send(proxy.url, { body: command(1, "slow"), headers, signal: abort.signal });
    await held();
    abort.abort();
    await assert.rejects(slow);
    assert.equal(textOf((await send(proxy.url, { body: command(2, "quick"), headers })).json), "done");
    release();
    await send(proxy.url, { body: command(3, "last"), headers });
    await until(() => commands().length > expected.length);
    assert.deepEqual(commands().sort(), ["echo last", ...expected]);
  });
}

test("a cancellation in a session withdraws a held call", async (t) => {
  const { proxy, commands, held, release } = await withSlowScorer(t, echo);
  const slow = send(proxy.url, { body: command(1, "slow"), headers: SESSION });
  await held();
  await send(proxy.url, { body: cancel(1), headers: SESSION });
  release();
  await slow;
  assert.deepEqual(commands(), []);
});

test("on HTTP+SSE a held call is accepted at once and delivered later", async (t) => {
  const { proxy, commands, held, release } = await withSlowScorer(t, oldServer());
  const { post } = await connect(proxy);
  assert.equal((await post(command(1, "slow"))).status, 202);
  await held();
  assert.deepEqual(commands(), []);
  release();
  await until(() => commands().includes("echo slow"));
});
