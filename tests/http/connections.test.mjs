// The proxy's connections: clients that half-close or sit idle, and upstreams that close idle ones.
import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { textOf, toolCall } from "../support/peer.mjs";
import { CLI, scratch, until } from "../support/scratch.mjs";
import { EVENTS, echo, listening, open, result, send, serve, sse, upstream } from "./support.mjs";

const CALL = { body: toolCall(1, "search") };
const BODY = JSON.stringify(CALL.body);
const RAW_CALL = `POST /mcp HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\ncontent-length: ${BODY.length}\r\n\r\n${BODY}`;
const socketTo = (proxy) => net.connect({ host: "127.0.0.1", port: new URL(proxy.url).port, allowHalfOpen: true });

test("a client that half-closes gets its whole reply, and one that hangs up cancels its call", async (t) => {
  const waiting = [];
  const server = await upstream(t, (_, response) => waiting.push(response));
  const proxy = await serve(scratch(t), ["--upstream", server.url]);
  const nextCall = () => until(() => waiting.shift());

  for (const answer of [(response) => echo({ json: CALL.body }, response), (response) => response.writeHead(200, EVENTS).end(sse(result(1, "done")))]) {
    const socket = socketTo(proxy).end(RAW_CALL);
    // The reply's first byte comes when the proxy has seen the end of the input.
    const [response] = await Promise.all([nextCall(), once(socket, "readable")]);
    answer(response);
    assert.match(await text(socket), /^HTTP\/1\.1 200 OK\r\n.*"text":"done"/s);
  }

  const socket = socketTo(proxy);
  socket.write(RAW_CALL);
  const response = await nextCall();
  socket.destroy();
  await once(response, "close");
  assert.equal(server.requests.length, 3);
});

test("a call after a pause never meets an upstream that is closing an idle connection", async (t) => {
  const used = new Set();
  // The worst case: each idle connection is closed just as the next request arrives on it.
  const server = await upstream(t, (request, response) => {
    if (used.has(request.socket)) return request.socket.destroy();
    used.add(request.socket);
    echo(request, response);
  });
  const proxy = await serve(scratch(t), ["--upstream", server.url]);
  for (let count = 1; count <= 3; count++) {
    assert.equal(textOf((await send(proxy.url, CALL)).json), "done");
    assert.equal(server.requests.length, count);
    await sleep(500);
  }
});

test("a call whose connection breaks is not sent again, and a burst shares connections", async (t) => {
  const server = await upstream(t, (request, response) => (request.url.endsWith("break") ? request.socket.destroy() : echo(request, response)));
  const proxy = await serve(scratch(t), ["--upstream", server.url]);
  await until(async () => {
    for (const count of [1, 2]) await send(`${proxy.url}?${count}`, CALL);
    const before = server.requests.length;
    assert.equal((await send(`${proxy.url}?break`, CALL)).status, 502);
    assert.equal(server.requests.length, before + 1);
    return server.requests.at(-1).socket === server.requests.at(-2).socket;
  }, "a break on a connection that was used before");
});

test("idle connections make room under a limit of 1,024 files, and streams stay", async (t) => {
  const box = scratch(t);
  let events;
  const server = await upstream(t, (request, response) =>
    request.method === "GET" ? (events = response).writeHead(200, EVENTS).flushHeaders() : echo(request, response),
  );
  const { origin } = await listening(box, "prlimit", ["--nofile=1024:1024", CLI, "serve", "--listen", ":0", "--upstream", server.url]);
  const proxy = { url: `${origin}/mcp` };
  const stream = await open(proxy.url);
  const idle = Array.from({ length: 1100 }, () => socketTo(proxy).on("error", () => {}));
  t.after(() => idle.forEach((socket) => socket.destroy()));
  idle.filter((_, index) => index % 2).forEach((socket) => socket.write("POST /mcp HTTP/1.1\r\n"));
  await until(() => idle.every((socket) => !socket.connecting), "every connection", 90_000);

  assert.equal(textOf((await send(proxy.url, CALL)).json), "done");
  events.write(": still here\n\n");
  await until(() => stream.text.includes("still here"));
  assert.deepEqual(box.events().filter((event) => event.decision !== "allowed"), []);
});
