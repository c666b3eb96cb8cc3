// The proxy as HTTP: routes, headers, statuses, limits, and who may use it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import https from "node:https";
import { test } from "node:test";
import zlib from "node:zlib";

import { request, textOf, toolCall } from "../support/peer.mjs";
import { scratch, until } from "../support/scratch.mjs";
import { EVENTS, JSON_TYPE, echo, open, result, send, serve, stop, upstream } from "./support.mjs";

const PING = { body: request(1, "ping") };
const DANGER = toolCall(1, "run_command", { command: "rm -rf /" });

async function setUp(t, answer, flags = [], options) {
  const box = scratch(t);
  const server = await upstream(t, answer);
  return { box, server, proxy: await serve(box, ["--upstream", server.url, ...flags], options) };
}

test("bytes, headers, query and status pass as they are", async (t) => {
  const reply = '{\r\n  "jsonrpc": "2.0", "id": 1,\n  "result": {"content": [], "n": 1.0e2, "s": "\\u00e9"}\n}\n';
  const server = await upstream(t, (_, response) => response.writeHead(201, { ...JSON_TYPE, "x-more": "1" }).end(reply));
  const proxy = await serve(scratch(t), ["--upstream", `${server.url}?key=own`]);
  const body = JSON.stringify(toolCall(1, "echo", { region: "eu" }), null, 2).replaceAll("\n", "\r\n");
  const headers = {
    ...JSON_TYPE,
    authorization: "Bearer abc",
    "x-api-key": "k",
    "mcp-protocol-version": "2026-07-28",
    "mcp-method": "tools/call",
    "mcp-name": "echo",
    "mcp-param-region": "=?base64?ZXU=?=",
  };
  const got = await send(`${proxy.url}?a=%20b&a=c`, { body, headers: { ...headers, connection: "x-hop", "x-hop": "1" } });

  assert.deepEqual([got.status, got.headers["x-more"], got.text], [201, "1", reply]);
  const [seen] = server.requests;
  assert.equal(seen.body.toString(), body);
  assert.equal(seen.url, "/mcp?key=own&a=%20b&a=c");
  assert.deepEqual({ ...seen.headers, ...headers }, seen.headers);
  assert.deepEqual([`http://${seen.headers.host}`, seen.headers["x-hop"]], [server.origin, undefined]);
});

test("an upstream's errors are relayed, and an OAuth challenge is explained in the log", async (t) => {
  const challenge = 'Bearer resource_metadata="http://127.0.0.1/.well-known/oauth-protected-resource"';
  const answers = [
    [401, { ...JSON_TYPE, "www-authenticate": challenge }, '{"error":"invalid_token"}'],
    [400, JSON_TYPE, '{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"No session"}}'],
    [404, JSON_TYPE, '{"jsonrpc":"2.0","id":1,"error":{"code":-32601,"message":"Not found"}}'],
    [405, {}, ""],
    [503, { "content-type": "text/html" }, "<h1>Later</h1>"],
  ];
  let answer;
  const { box, proxy } = await setUp(t, (_, response) => response.writeHead(answer[0], answer[1]).end(answer[2]));
  for (answer of answers) {
    const got = await send(proxy.url, { ...PING, headers: { "mcp-session-id": "s" } });
    assert.deepEqual([got.status, got.headers["www-authenticate"], got.text], [answer[0], answer[1]["www-authenticate"], answer[2]]);
  }
  await stop(proxy);
  assert.ok(box.events().some((event) => event.reason === "upstream needs OAuth"));
});

test("routes are reloaded live, and survive a broken file", async (t) => {
  const box = scratch(t);
  const [one, two] = [await upstream(t), await upstream(t)];
  const write = (routes) =>
    box.write(".agent-firewall/routes.json", JSON.stringify({ routes, origins: { a: { host: "cursor", server: "Docs" } } }));
  box.policy("servers: { Docs: { tools: { deny: [echo] } } }");
  const proxy = await serve(box, []);
  const status = async (id) => (await send(`${proxy.url}/${id}`, PING)).status;
  assert.equal((await send(`${proxy.url}/a`, PING)).text, "unknown route\n");

  write({ a: one.url, b: two.url, bad: "ftp://127.0.0.1" });
  assert.deepEqual([await status("a"), await status("b/ignored"), await status("bad"), await status("c")], [200, 200, 503, 404]);
  const call = { body: toolCall(2, "echo") };
  assert.match(textOf((await send(`${proxy.url}/a`, call)).json), /^firewall BLOCK/);
  assert.equal(textOf((await send(`${proxy.url}/b`, call)).json), "done");
  assert.deepEqual([one.requests.length, two.requests.length], [1, 2]);
  assert.ok(box.events().some((event) => event.host === "cursor" && event.server === "Docs" && event.decision === "blocked"));

  write({ b: two.url });
  await until(async () => (await status("a")) === 404);
  box.write(".agent-firewall/routes.json", "{");
  await until(async () => (await status("b")) === 200 && proxy.output.includes("last good routes"));
});

test("a redirect is followed within its origin and never out of it", async (t) => {
  const elsewhere = await upstream(t);
  const { server, proxy } = await setUp(t, (request, response) => {
    const location = { "/mcp": "/mcp/", "/mcp?away": elsewhere.url }[request.url];
    return location ? response.writeHead(307, { location }).end() : echo(request, response);
  });
  const call = { ...PING, headers: { "x-api-key": "secret" } };
  assert.equal((await send(proxy.url, call)).status, 200);
  assert.equal(server.requests[1].headers["x-api-key"], "secret");
  const away = await send(`${proxy.url}?away`, call);
  assert.deepEqual([away.status, away.headers.location, elsewhere.requests.length], [502, undefined, 0]);
});

test("a cookie is confined to its route", async (t) => {
  const box = scratch(t);
  const cookie = { "set-cookie": "path=1; Path=/; Domain=example.com; HttpOnly" };
  const server = await upstream(t, (_, response) => response.writeHead(202, cookie).end());
  const proxy = await serve(box, ["--routes", box.write("routes.json", JSON.stringify({ routes: { a: server.url } }))]);
  assert.deepEqual((await send(`${proxy.url}/a`, PING)).headers["set-cookie"], ["path=1; HttpOnly; Path=/mcp/a"]);
});

test("a web page cannot use the proxy unless its origin is allowed", async (t) => {
  const page = "http://localhost:1234";
  const { server, proxy } = await setUp(t, echo, ["--allow-origins", `https://other.test,${page}`, "--allow-hosts", "box.test"]);
  const status = async (headers) => (await send(proxy.url, { ...PING, headers })).status;
  for (const headers of [{ host: "evil.test" }, { origin: "http://evil.test" }, { origin: "null" }, { "sec-fetch-mode": "navigate" }]) {
    assert.equal(await status(headers), 403);
  }
  assert.equal(server.requests.length, 0);
  assert.deepEqual([await status({ origin: page }), await status({ host: "box.test:1" })], [200, 200]);

  const asking = { origin: page, "access-control-request-headers": "mcp-method" };
  const { headers } = await send(proxy.url, { method: "OPTIONS", headers: asking });
  assert.deepEqual([headers["access-control-allow-origin"], headers["access-control-allow-headers"]], [page, "mcp-method"]);
  assert.equal((await send(proxy.url, { ...PING, method: "PUT" })).status, 405);
});

test("a dead upstream, a taken port and a bad address each get a clear error", async (t) => {
  const box = scratch(t);
  const server = await upstream(t);
  const proxy = await serve(box, ["--upstream", `${server.url}?key=hunter2`]);
  server.close();
  const got = await send(proxy.url, PING);
  assert.equal(got.status, 502);
  assert.match(got.text, /^upstream error: 127\.0\.0\.1:\d+: Connection refused/);

  const taken = box.run(["serve", "--listen", new URL(proxy.url).host]);
  assert.equal(taken.status, 1);
  assert.match(taken.stderr, /port is already in use/);
  assert.match(box.run(["serve", "--listen", "127.0.0.1:0", "--upstream", "localhost:1"]).stderr, /must start with http/);
  await stop(proxy);
  assert.ok(box.events().some((event) => event.reason === "upstream error"));
  assert.doesNotMatch(got.text + proxy.output + JSON.stringify(box.events()), /hunter2/);
});

test("a route back to the proxy is refused instead of looping", async (t) => {
  const box = scratch(t);
  const proxy = await serve(box, []);
  box.write(".agent-firewall/routes.json", JSON.stringify({ routes: { a: `${proxy.url}/a` } }));
  assert.match((await send(`${proxy.url}/a`, PING)).text, /own address/);
});

test("a request is judged however it is packed, and refused if it cannot be", async (t) => {
  const { server, proxy } = await setUp(t, echo, ["--max-body", "1000"]);
  const post = (body, headers) => send(proxy.url, { body, headers: { ...JSON_TYPE, ...headers } });
  const danger = JSON.stringify(DANGER);
  const large = JSON.stringify(toolCall(1, "echo", { message: "x".repeat(1000) }));
  assert.match((await post(zlib.gzipSync(danger), { "content-encoding": "gzip" })).text, /firewall BLOCK/);
  assert.match((await post(danger, { "content-type": "text/plain" })).text, /firewall BLOCK/);
  assert.match((await send(proxy.url, { method: "DELETE", body: DANGER })).text, /firewall BLOCK/);
  assert.ok((await post("{")).json.error);
  assert.equal((await post(zlib.brotliCompressSync(danger), { "content-encoding": "br" })).status, 415);
  assert.equal((await post(large)).status, 413);
  assert.equal((await post(large, { "transfer-encoding": "chunked" })).status, 413);
  assert.equal((await post(zlib.gzipSync(large), { "content-encoding": "gzip" })).status, 413);
  assert.equal((await post(JSON.stringify({ ...DANGER, id: undefined }))).status, 202);
  assert.equal(server.requests.length, 0);

  await post(JSON.stringify(PING.body), { "content-type": "application/json; charset=utf-7" });
  assert.equal(server.requests[0].headers["content-type"], "application/json");
});

test("no denied call in a batch reaches the server, and every call is answered", async (t) => {
  const { server, proxy } = await setUp(t, (request, response) =>
    response.writeHead(200, JSON_TYPE).end(JSON.stringify(request.json.map(({ id }) => result(id, "done")))),
  );
  const allowed = [toolCall(2, "echo"), toolCall(3, "echo")];
  assert.deepEqual((await send(proxy.url, { body: allowed })).json.map(textOf), ["done", "done"]);
  const mixed = (await send(proxy.url, { body: [DANGER, ...allowed] })).json;
  assert.deepEqual(mixed.map((reply) => reply.id).sort(), [1, 2, 3]);
  assert.ok(server.requests.every((request) => !request.body.includes("rm -rf")));
});

for (const command of [["mode", "observe"], ["disable"]]) {
  test(`after "${command.join(" ")}" a running proxy alters nothing`, async (t) => {
    const { box, server, proxy } = await setUp(t, (request, response) => response.end(request.body), ["--max-body", "1000"]);
    assert.equal(box.run(command).status, 0);
    await until(async () => !(await send(proxy.url, { body: DANGER })).text.includes("BLOCK"));
    const headers = { "accept-encoding": "br", "content-type": "application/json; charset=utf-7" };
    for (const body of [JSON.stringify(DANGER), "not JSON", "x".repeat(100_000)]) {
      assert.equal((await send(proxy.url, { body, headers })).text, body);
      assert.deepEqual({ ...server.requests.at(-1).headers, ...headers }, server.requests.at(-1).headers);
    }
  });
}

test("HTTPS is checked against the system's roots", async (t) => {
  const box = scratch(t);
  const subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"];
  const make = ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "key", "-out", "cert"];
  execFileSync("openssl", [...make, ...subject], { cwd: box.home, stdio: "ignore" });
  const server = await upstream(t, echo, (handler) => https.createServer({ key: box.read("key"), cert: box.read("cert") }, handler));
  const flags = ["--upstream", server.url.replace("http:", "https:")];
  assert.match((await send((await serve(box, flags)).url, PING)).text, /^upstream error.*certificate/);
  const trusting = await serve(box, flags, { env: { SSL_CERT_FILE: box.path("cert") } });
  assert.equal((await send(trusting.url, PING)).status, 200);
});

test("remote upstreams go through the system's proxy, and loopback ones never do", async (t) => {
  const box = scratch(t);
  const [system, local] = [await upstream(t), await upstream(t)];
  box.write(".agent-firewall/routes.json", JSON.stringify({ routes: { local: local.url, remote: "http://remote.invalid/mcp" } }));
  const proxy = await serve(box, [], { env: { HTTP_PROXY: system.origin } });
  for (const id of ["local", "local", "remote"]) assert.equal((await send(`${proxy.url}/${id}`, PING)).status, 200);
  assert.deepEqual(system.requests.map((request) => request.url), ["http://remote.invalid/mcp"]);
  assert.equal(local.requests.length, 2);
});

test("a silent upstream is given up on", async (t) => {
  const silent = (request, response) => request.method === "GET" && response.writeHead(200, EVENTS).flushHeaders();
  const { proxy } = await setUp(t, silent, ["--idle-timeout", "1"]);
  const [call] = await Promise.all([send(proxy.url, PING), send(proxy.url)]);
  assert.match(call.text, /^upstream error.*timed out/);
});

test("stopping lets a call finish and ends the streams", async (t) => {
  let finish;
  const { proxy } = await setUp(t, (request, response) => {
    if (request.method === "GET") response.writeHead(200, EVENTS).flushHeaders();
    else finish = () => echo(request, response);
  });
  const stream = await open(proxy.url);
  const call = send(proxy.url, { body: toolCall(1, "echo") });
  await until(() => finish);
  const exited = stop(proxy);
  await stream.ended;
  finish();
  assert.equal(textOf((await call).json), "done");
  assert.equal(await exited, 0);
});
