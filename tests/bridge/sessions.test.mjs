// The bridge over time: handshakes, lost sessions, broken streams, cancellation and leaving.
import assert from "node:assert/strict";
import { test } from "node:test";
import zlib from "node:zlib";

import { EVENTS, JSON_TYPE, result, sse, upstream } from "../http/support.mjs";
import { request, textOf, toolCall } from "../support/peer.mjs";
import { scratch, until } from "../support/scratch.mjs";
import { GREETING, INITIALIZED, MODERN, VERSION, channelServer, connect, connected, json, notified, sessionServer } from "./support.mjs";

const HANDSHAKE = ["initialize", "notifications/initialized"];
const cancel = (requestId) => request(undefined, "notifications/cancelled", { requestId });
const log = (data) => request(undefined, "notifications/message", { level: "info", data });
const heard = (peer, data) => until(() => peer.messages.some((message) => message.params?.data === data), data);

test("a client that writes everything at once and leaves gets its answers, and the session is closed", async (t) => {
  const server = await sessionServer(t);
  const peer = connect(scratch(t), [server.url]);
  const call = '{"jsonrpc":"2.0", "id":"a","method":"tools/call","params":{"name":"search","arguments":{"n":1.0e2}}}';
  peer.send([JSON.stringify(request(0, "initialize", GREETING)), JSON.stringify(INITIALIZED), call].join("\n"));
  assert.equal(await peer.end(), 0);
  assert.deepEqual(peer.messages.map((message) => message.id), [0, "a"]);
  assert.deepEqual(server.posted(), [...HANDSHAKE, "search"]);
  assert.ok(server.requests.some((seen) => seen.body.toString() === call));
  for (const { headers } of server.requests.slice(1)) {
    assert.deepEqual([headers["mcp-session-id"], headers["mcp-protocol-version"]], ["s1", VERSION]);
  }
  assert.ok(server.requests.some((seen) => seen.method === "DELETE"));
});

test("a signal closes the session too, with a call in flight", async (t) => {
  const server = await sessionServer(t, { tools: { hang() {} } });
  const peer = await connected(scratch(t), [server.url]);
  peer.send(toolCall(1, "hang"));
  await until(() => server.posted().includes("hang"));
  peer.child.kill("SIGTERM");
  assert.equal(await peer.exited, 0);
  assert.ok(server.requests.some((seen) => seen.method === "DELETE"));
});

test("every packing of an answer becomes one line, and what is no answer becomes an error", async (t) => {
  const pretty = (id) => JSON.stringify(result(id, "héllo"), null, 1).replaceAll("\n", "\r\n");
  const packings = {
    pretty: (id) => [JSON_TYPE, pretty(id)],
    bom: (id) => [JSON_TYPE, `\ufeff${pretty(id)}`],
    gzip: (id) => [{ ...JSON_TYPE, "content-encoding": "gzip" }, zlib.gzipSync(pretty(id))],
    events: (id) => [EVENTS, `: hi\n\nevent: ping\ndata: {}\n\nid: 1\ndata:\n\n${pretty(id).replace(/^(?=.)/gm, "data: ")}\r\n\r\n`],
    unfinished: (id) => [EVENTS, sse(result(id, "héllo")).trimEnd()],
    page: () => [{ "content-type": "text/html" }, "<h1>Hello</h1>"],
    empty: () => [EVENTS, ""],
    nameless: () => [JSON_TYPE, '{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"Odd","data":7}}'],
  };
  const server = await upstream(t, ({ json }, response) => {
    const [headers, body] = packings[json.params.name](json.id);
    response.writeHead(200, headers).end(body);
  });
  const peer = connect(scratch(t), [server.url]);
  for (const name of ["pretty", "bom", "gzip", "events", "unfinished"]) assert.equal(textOf(await peer.call(name)), "héllo", name);
  assert.match((await peer.call("page")).error.message, /HTTP 200 OK, with no answer/);
  assert.match((await peer.call("empty")).error.message, /ended before the answer came/);
  assert.deepEqual((await peer.call("nameless")).error, { code: -32600, message: "Odd", data: 7 });
  assert.equal(peer.lines.length, 8);
});

test("a batch goes as one, less what is blocked", async (t) => {
  const server = await upstream(t, (incoming, response) =>
    response.writeHead(200, EVENTS).end(incoming.json.map(({ id }) => sse(result(id, "done"))).join("")),
  );
  const peer = connect(scratch(t), [server.url]);
  peer.send([toolCall(1, "a"), toolCall(2, "run", { command: "rm -rf /" }), toolCall(3, "b")]);
  await peer.end();
  assert.deepEqual(peer.messages.flat().map((reply) => reply.id).sort(), [1, 2, 3]);
  assert.deepEqual(server.requests.map((seen) => seen.json.map(({ id }) => id)), [[1, 3]]);
});

for (const unknownSession of [404, 400]) {
  test(`a session that the server forgot (${unknownSession}) is set up again, once, unseen by the client`, async (t) => {
    const server = await sessionServer(t, { unknownSession });
    const peer = await connected(scratch(t), [server.url]);
    await peer.request("logging/setLevel", { level: "debug" });
    for (const uri of ["note://kept", "note://dropped"]) await peer.request("resources/subscribe", { uri });
    await peer.request("resources/unsubscribe", { uri: "note://dropped" });
    server.sessions.clear();

    const replies = await Promise.all([peer.call("a"), peer.call("b")]);
    assert.deepEqual(replies.map(textOf), ["done", "done"]);
    const again = server.requests.filter((seen) => seen.json && seen.headers["mcp-session-id"] === "s2").map((seen) => seen.json.params);
    assert.deepEqual(again.slice(0, 3), [undefined, { level: "debug" }, { uri: "note://kept" }]);
    assert.deepEqual(again.slice(3).map((params) => params.name).sort(), ["a", "b"]);
    assert.deepEqual(server.requests.filter((seen) => seen.json?.method === "initialize").map((seen) => seen.json.params), [GREETING, GREETING]);
    await notified(peer, "notifications/tools/list_changed");
    assert.equal(peer.messages.filter((message) => message.id !== undefined).length, 7);
  });
}

test("a call that may have arrived is never sent again", async (t) => {
  const tools = {
    reset: (incoming) => incoming.socket.resetAndDestroy(),
    cut: (incoming, response) => response.writeHead(200, EVENTS).write(": working\n\n", () => incoming.socket.destroy()),
    bad: (_, response) => response.writeHead(400).end("Unknown session of yoga"),
    busy: (_, response) => response.writeHead(503).end(),
    lost: (_, response) => response.writeHead(200, EVENTS).end("id: 1\ndata:\n\n"),
  };
  const server = await sessionServer(t, { tools, resume: (_, response) => response.writeHead(404).end() });
  const peer = await connected(scratch(t), [server.url]);
  for (const name of ["reset", "cut", "lost"]) assert.match((await peer.call(name)).error.message, /may have been carried out/, name);
  for (const name of ["bad", "busy"]) assert.match((await peer.call(name)).error.message, /HTTP (400|503)/, name);
  assert.equal(textOf(await peer.call("fine")), "done");
  assert.deepEqual(server.posted(), [...HANDSHAKE, "reset", "cut", "lost", "bad", "ping", "busy", "fine"]);
});

test("an answer is fetched when its stream closes early", async (t) => {
  let id;
  function slow(incoming, response) {
    id = incoming.json.id;
    response.writeHead(200, EVENTS).end("id: e1\nretry: 10\ndata:\n\n");
  }
  function resume({ headers }, response) {
    const isFirst = headers["last-event-id"] === "e1";
    response.writeHead(200, EVENTS).end(isFirst ? `id: e2\n${sse(log("half way"))}id: e3\ndata: {"cut` : sse(result(id, headers["last-event-id"])));
  }
  const server = await sessionServer(t, { tools: { slow }, resume });
  const peer = await connected(scratch(t), [server.url]);
  assert.equal(textOf(await peer.call("slow")), "e2");
  await heard(peer, "half way");
  assert.deepEqual(server.posted(), [...HANDSHAKE, "slow"]);
});

test("after sleep the server's stream is taken up again, in a new session if need be, with no call from the client", async (t) => {
  const server = await sessionServer(t);
  const peer = await connected(scratch(t), [server.url]);
  const stream = (index) => until(() => server.streams[index], `stream ${index}`);
  (await stream(0)).write(`id: 5\n${sse(log("before"))}`);
  await heard(peer, "before");

  server.streams[0].socket.resetAndDestroy();
  assert.equal((await stream(1)).req.headers["last-event-id"], "5");
  server.sessions.clear();
  server.streams[1].socket.resetAndDestroy();
  const { headers } = (await stream(2)).req;
  assert.deepEqual([headers["mcp-session-id"], headers["last-event-id"]], ["s2", undefined]);
  server.streams[2].write(sse(log("after")));
  await heard(peer, "after");
});

test("a server that is down gets each call an error and the log one event, until it is back", async (t) => {
  const box = scratch(t);
  const server = await sessionServer(t);
  const peer = await connected(box, [server.url]);
  await until(() => server.streams.length);
  await peer.call("first");
  const listener = server.close();
  server.sessions.clear();
  const refused = /^upstream error: 127\.0\.0\.1:\d+: Connection refused/;
  await until(async () => refused.test((await peer.call("down")).error.message));
  assert.match((await peer.call("down")).error.message, refused);
  assert.equal(box.events().filter((event) => refused.test(event.detail)).length, 1);

  await new Promise((listening) => listener.listen(new URL(server.url).port, "127.0.0.1", listening));
  assert.equal(textOf(await peer.call("back")), "done");
});

test("HTTP+SSE is found by itself, and a new stream gets a new handshake", async (t) => {
  const server = await channelServer(t);
  const peer = await connected(scratch(t), [server.url]);
  const hanging = peer.call("hang");
  await until(() => server.posted().includes("hang"));
  server.streams[0].end();
  assert.match((await hanging).error.message, /ended before the answer came/);
  assert.equal(textOf(await peer.call("next")), "done");
  assert.deepEqual(server.posted(), ["initialize", ...HANDSHAKE, "hang", ...HANDSHAKE, "next"]);
  assert.equal(server.requests.at(-1).url, "/message?session=2");

  const { error } = await connect(scratch(t), ["--transport", "http", server.url]).request("initialize", GREETING);
  assert.match(error.message, /HTTP 405/);
});

test("a cancellation is a message in a session, and a closed connection without one", async (t) => {
  const closed = [];
  const hang = (incoming, response) => response.on("close", () => closed.push(incoming.json.id));
  const [old, modern] = [await sessionServer(t, { tools: { hang } }), await upstream(t, hang)];
  const box = scratch(t);
  for (const [server, peer, id, _meta] of [[old, await connected(box, [old.url]), 1], [modern, connect(box, [modern.url]), 2, MODERN]]) {
    peer.send(request(id, "tools/call", { name: "hang", _meta }));
    await until(() => server.requests.some((seen) => seen.json?.id === id));
    peer.send(cancel(id));
    await until(() => closed.includes(id));
    assert.equal(await peer.end(), 0);
    assert.ok(!peer.messages.some((message) => message.id === id));
  }
  assert.deepEqual(old.posted().slice(-2), ["hang", "notifications/cancelled"]);
  assert.equal(modern.requests.length, 1);
});

test("a modern subscription that breaks off is made again, and does not hold up leaving", async (t) => {
  const server = await upstream(t, (_, response) => {
    response.writeHead(200, EVENTS).write(sse(log(`stream ${server.requests.length}`)));
  });
  const peer = connect(scratch(t), [server.url]);
  peer.send(request(1, "subscriptions/listen", { notifications: { toolsListChanged: true }, _meta: MODERN }));
  await heard(peer, "stream 1");
  server.requests[0].socket.resetAndDestroy();
  await heard(peer, "stream 2");
  assert.deepEqual(server.requests[1].json, server.requests[0].json);
  assert.equal(await peer.end(), 0);
});

test("a modern probe of an older server gets that server's refusal, and raises no alarm", async (t) => {
  const box = scratch(t);
  const refusal = { code: -32000, message: "No session" };
  const server = await upstream(t, ({ url }, response) =>
    url === "/sse" ? response.writeHead(405).end() : json(response, { jsonrpc: "2.0", id: null, error: refusal }, 400),
  );
  const peers = [connect(box, [server.url]), connect(box, [`${server.origin}/sse`])];
  const [first, second] = await Promise.all(peers.map((peer) => peer.request("server/discover", { _meta: MODERN })));
  assert.deepEqual([first.error, second.error.code], [refusal, -32603]);
  await Promise.all(peers.map((peer) => peer.end()));
  assert.deepEqual(box.events().filter((event) => event.decision !== "allowed"), []);
});

test("a thousand calls at once are all answered", async (t) => {
  const server = await sessionServer(t);
  const peer = await connected(scratch(t), [server.url]);
  peer.send(Array.from({ length: 1000 }, (_, id) => JSON.stringify(toolCall(id, "search"))).join("\n"));
  assert.equal(await peer.end(), 0);
  assert.deepEqual(peer.messages.filter((message) => message.error), []);
  assert.equal(new Set(peer.messages.map((message) => message.id)).size, 1001);
});
