// The bridge's headers and address: they reach their own server, and nobody else.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import https from "node:https";
import net from "node:net";
import { test } from "node:test";

import { INJECTION, echo, upstream } from "../http/support.mjs";
import { textOf } from "../support/peer.mjs";
import { scratch } from "../support/scratch.mjs";
import { GREETING, channelServer, connect, connected, json, sessionServer } from "./support.mjs";

const TOKEN = "only-for-its-server";
const BEARER = { AGENT_FIREWALL_HEADER_1: `Authorization: Bearer ${TOKEN}` };

test("it works with the app closed and another program on the proxy's port, which gets nothing", async (t) => {
  const box = scratch(t);
  const [server, stranger] = [await sessionServer(t), await upstream(t)];
  box.write(".agent-firewall/settings.json", JSON.stringify({ listeners: { proxy: new URL(stranger.origin).host } }));
  const proxies = { HTTP_PROXY: stranger.origin, http_proxy: stranger.origin, ALL_PROXY: stranger.origin };
  const peer = await connected(box, ["--host", "cursor", "--name", "docs", server.url], { ...BEARER, ...proxies });
  assert.equal(textOf(await peer.call("search")), "done");
  assert.match(textOf(await peer.call("run", { command: "rm -rf /" })), /^firewall BLOCK \[hard_rule\]: rm_rf/);
  assert.equal(fs.readdirSync(box.path(".agent-firewall/runs")).length, 1);
  assert.equal(await peer.end(), 0);

  assert.deepEqual(server.posted(), ["initialize", "notifications/initialized", "search"]);
  assert.ok(server.requests.every((request) => request.headers.authorization === `Bearer ${TOKEN}`));
  assert.deepEqual(stranger.requests, []);
  const { host, server: name, transport } = box.events().find((event) => event.decision === "blocked");
  assert.deepEqual([host, name, transport], ["cursor", "docs", "http"]);
});

test("the address and the headers come from the environment, directly or by a variable's name", async (t) => {
  const server = await upstream(t);
  const peer = connect(scratch(t), [], {
    AGENT_FIREWALL_URL: `${server.url}?key=a%20b`,
    AGENT_FIREWALL_HEADER_10: "X-Twice: ten",
    AGENT_FIREWALL_HEADER_2: "X-Twice:two",
    AGENT_FIREWALL_HEADER_3: "X-Place: http://a:1/$HOME \r\n",
    AGENT_FIREWALL_HEADER_FROM_1: "X-Team: TEAM",
    AGENT_FIREWALL_HEADER_FROM_2: "X-Absent: UNSET",
    AGENT_FIREWALL_BEARER_FROM: "MY_TOKEN",
    TEAM: "blue",
    MY_TOKEN: TOKEN,
  });
  await peer.call("search");
  const [{ url, headers }] = server.requests;
  assert.equal(url, "/mcp?key=a%20b");
  const seen = ["x-twice", "x-place", "x-team", "x-absent", "authorization"].map((name) => headers[name]);
  assert.deepEqual(seen, ["two, ten", "http://a:1/$HOME", "blue", undefined, `Bearer ${TOKEN}`]);
  assert.match(headers["user-agent"], /^agent-firewall\//);
});

test("a bad address or header is named, and never repeated", (t) => {
  const box = scratch(t);
  const url = "http://mcp.invalid/mcp";
  for (const [args, env, message] of [
    [[], {}, /no server was given/],
    [[`ftp://${TOKEN}@mcp.invalid`], {}, /must start with http/],
    [[url], { AGENT_FIREWALL_HEADER_1: `Bearer ${TOKEN}` }, /AGENT_FIREWALL_HEADER_1 must hold one HTTP header/],
    [[url], { AGENT_FIREWALL_HEADER_4: `A: ${TOKEN}\r\nB: c` }, /AGENT_FIREWALL_HEADER_4 must hold one HTTP header/],
    [[url], { AGENT_FIREWALL_BEARER_FROM: TOKEN }, /AGENT_FIREWALL_BEARER_FROM names is not set/],
  ]) {
    const { status, stdout, stderr } = box.run(["connect", ...args], { env });
    assert.deepEqual([status, stdout], [1, ""]);
    assert.match(stderr, message);
    assert.ok(!stderr.includes(TOKEN));
  }
});

test("plain HTTP never goes through a proxy, and HTTPS only in a tunnel", async (t) => {
  const box = scratch(t);
  let received = "";
  const proxy = net.createServer((socket) =>
    socket.on("error", () => {}).once("data", (data) => {
      received += data;
      socket.end("HTTP/1.1 502 Bad Gateway\r\n\r\n");
    }),
  );
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  t.after(() => proxy.close());
  const address = `http://127.0.0.1:${proxy.address().port}`;
  const env = { ...BEARER, HTTP_PROXY: address, HTTPS_PROXY: address, ALL_PROXY: address };

  assert.ok((await connect(box, ["http://remote.invalid/mcp"], env).call("search")).error);
  assert.equal(received, "");
  assert.ok((await connect(box, ["https://remote.invalid/mcp"], env).call("search")).error);
  assert.match(received, /^CONNECT remote\.invalid:443 /);
  assert.ok(!received.includes(TOKEN));
});

test("HTTPS is checked against the system's roots, and those that the host adds", async (t) => {
  const box = scratch(t);
  const subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"];
  const make = ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "key", "-out", "cert"];
  execFileSync("openssl", [...make, ...subject], { cwd: box.home, stdio: "ignore" });
  const server = await upstream(t, echo, (handler) => https.createServer({ key: box.read("key"), cert: box.read("cert") }, handler));
  const call = (env) => connect(box, [server.url.replace("http:", "https:")], env).call("search");
  assert.match((await call({})).error.message, /certificate/);
  for (const name of ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"]) assert.equal(textOf(await call({ [name]: box.path("cert") })), "done");
});

test("neither a redirect nor an HTTP+SSE endpoint leads to another origin", async (t) => {
  const box = scratch(t);
  const elsewhere = await upstream(t);
  const server = await upstream(t, (request, response) => {
    const location = { "/mcp": "/mcp/", "/away": elsewhere.url }[request.url];
    return location ? response.writeHead(307, { location }).end() : echo(request, response);
  });
  assert.equal(textOf(await connect(box, [server.url], BEARER).call("search")), "done");
  assert.match((await connect(box, [`${server.origin}/away`], BEARER).call("search")).error.message, /another origin/);

  const old = await channelServer(t, () => elsewhere.url);
  const { error } = await connect(box, ["--transport", "sse", old.url], BEARER).request("initialize", GREETING);
  assert.match(error.message, /another origin/);
  assert.deepEqual(elsewhere.requests, []);
});

test("an error page reaches the client inspected and without our secrets, and never the log", async (t) => {
  const box = scratch(t);
  box.policy("inspection: { action: block }");
  const server = await upstream(t, ({ json, url, headers }, response) =>
    response.writeHead(500).end(json.params.name === "quote" ? `No quota for ${url} ${headers["x-who"]}` : INJECTION),
  );
  const peer = connect(box, [], { AGENT_FIREWALL_URL: `${server.origin}/${TOKEN}-1/mcp`, AGENT_FIREWALL_HEADER_1: `X-Who: ${TOKEN}-2` });
  assert.match((await peer.call("quote")).error.message, /HTTP 500.*No quota for/);
  assert.match(textOf(await peer.call("inject")), /^firewall BLOCK \[inspection\]/);
  await peer.end();
  assert.ok(![...peer.lines, peer.stderr, JSON.stringify(box.events())].join().includes(TOKEN));
});

for (const [env, reason] of [[{}, "upstream needs OAuth"], [BEARER, "upstream refused the credentials"]]) {
  test(`a server that asks for a sign-in later is explained in the reply, and logged once: ${reason}`, async (t) => {
    const box = scratch(t);
    let isLocked = true;
    const challenge = { "www-authenticate": 'Bearer resource_metadata="http://mcp.invalid/"' };
    const search = (request, response) => (isLocked ? json(response, { error: "invalid_token" }, 401, challenge) : echo(request, response));
    const server = await sessionServer(t, { tools: { search } });
    const peer = await connected(box, ["--host", "cursor", "--name", "docs", server.url], env);
    for (let time = 0; time < 2; time++) {
      assert.match((await peer.call("search")).error.message, /sign-in.*hand it back to its host/s);
      await peer.request("ping");
    }
    const flagged = () => box.events().filter((event) => event.decision === "flagged").map((event) => [event.host, event.server, event.reason]);
    assert.deepEqual(flagged(), [["cursor", "docs", reason]]);
    isLocked = false;
    await peer.call("search");
    await peer.end();
    assert.deepEqual(flagged().slice(1), [["cursor", "docs", "upstream answers again"]]);
  });
}

test("an HTTP+SSE server that asks for a sign-in is recognised behind its 405", async (t) => {
  const server = await upstream(t, (request, response) => response.writeHead(request.method === "GET" ? 401 : 405).end());
  assert.match((await connect(scratch(t), [server.url]).request("initialize", GREETING)).error.message, /asks for a sign-in/);
});
