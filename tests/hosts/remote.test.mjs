// Remote servers, started from the entries that protect writes.
import assert from "node:assert/strict";
import { test } from "node:test";

import { serveDashboard } from "../control/support.mjs";
import { echo, send, serve, stop, upstream } from "../http/support.mjs";
import { textOf, toolCall } from "../support/peer.mjs";
import { routeAsFirstRelease } from "../support/routed.mjs";
import { until } from "../support/scratch.mjs";
import { config, CURSOR, machine, SETTINGS } from "./support.mjs";

const headers = { Authorization: "Bearer canary-token" };

test("a protected remote server needs no app and no port, and its token is in no argument", async (t) => {
  const box = machine(t);
  const server = await upstream(t);
  const stranger = await upstream(t);
  box.write(SETTINGS, JSON.stringify({ listeners: { proxy: new URL(stranger.origin).host } }));
  const original = config({ docs: { url: `${server.url}?api_key=canary-key`, headers } });
  box.write(CURSOR, original);
  assert.doesNotMatch(await box.hosts("protect", "--dry-run"), /canary/);
  await box.hosts("protect");
  assert.doesNotMatch(JSON.parse(box.read(CURSOR)).mcpServers.docs.args.join(" "), /canary/);
  assert.doesNotMatch(box.read(".agent-firewall/hosts.json"), /canary/);

  const peer = await box.start(CURSOR, "docs");
  assert.equal(textOf(await peer.call("search")), "done");
  assert.match(textOf(await peer.call("run", { command: "rm -rf /" })), /^firewall BLOCK/);
  assert.deepEqual([server.requests[0].url, server.requests[0].headers.authorization], ["/mcp?api_key=canary-key", headers.Authorization]);
  assert.deepEqual([(await box.says()).state, stranger.requests], ["protected", []]);
  await box.hosts("unprotect");
  assert.equal(box.read(CURSOR), original);
});

test("a route of the first release works, is watched, and becomes a bridge at the next protect", async (t) => {
  const box = machine(t);
  const server = await upstream(t);
  const proxy = await serve(box, []);
  const listen = new URL(proxy.origin).host;
  box.write(SETTINGS, JSON.stringify({ listeners: { proxy: listen } }));
  const original = routeAsFirstRelease(box, { host: "cursor", file: CURSOR, name: "docs", entry: { url: server.url, headers }, listen });
  const call = async () => textOf((await send(`${proxy.url}/docs`, { body: toolCall(1, "search"), headers })).json);
  assert.deepEqual([await call(), (await box.says()).state], ["done", "protected"]);

  assert.match(await box.hosts("protect"), /replace the route of docs/);
  assert.equal(await call(), "done", "a host that has not restarted");
  await stop(proxy);
  assert.equal(textOf(await (await box.start(CURSOR, "docs")).call("search")), "done");
  await box.hosts("unprotect");
  assert.equal(box.read(CURSOR), original);
});

test("another account's firewall on the proxy's port is not taken for ours", async (t) => {
  const box = machine(t);
  const listen = new URL((await serve(machine(t), [])).origin).host;
  box.write(SETTINGS, JSON.stringify({ listeners: { proxy: listen } }));
  const entry = { url: "https://docs.invalid/mcp", headers };
  const original = routeAsFirstRelease(box, { host: "cursor", file: CURSOR, name: "docs", entry, listen });
  const { state, reason, doctor } = await box.says();
  assert.deepEqual([state, doctor.find(({ check }) => check === "listeners").health], ["failing", "failed"]);
  assert.match(reason, /Another program listens/);

  box.write(CURSOR, original);
  const { status, stdout } = await box.cli("--host-install", "--host-http-listen", listen);
  assert.deepEqual([status, box.read(CURSOR)], [1, original]);
  assert.match(stdout, /taken by another program/);
});

test("a server that wants OAuth stays with its host, and is covered where a hook runs", async (t) => {
  const box = machine(t);
  const server = await upstream(t, (request, response) => response.writeHead(request.method === "POST" ? 405 : 401).end());
  const original = config({ crm: { url: server.url } });
  box.write(CURSOR, original);
  await box.hosts("protect", "--no-hooks");
  assert.equal((await box.says()).state, "unprotected");
  assert.match(await box.hosts("protect"), /Left with its host: crm in Cursor. It signs in with OAuth/);
  assert.deepEqual([(await box.says()).state, box.read(CURSOR)], ["hooked", original]);
});

test("a token that was refused stops showing once the server has started with a new one", async (t) => {
  const box = machine(t);
  const server = await upstream(t, (request, response) =>
    request.headers.authorization === "Bearer renewed" ? echo(request, response) : response.writeHead(401).end(),
  );
  box.write(CURSOR, config({ docs: { url: server.url, headers } }));
  await box.hosts("protect");
  await (await box.start(CURSOR, "docs")).end();
  assert.match((await box.says()).reason, /refused the credentials/);
  box.write(CURSOR, box.read(CURSOR).replace("canary-token", "renewed"));
  await box.start(CURSOR, "docs");
  assert.equal((await box.says()).state, "protected");
});

test("a bridged server that asks for a sign-in later is handed back in one step, for good", async (t) => {
  const box = machine(t);
  const challenge = { "www-authenticate": 'Bearer realm="crm"' };
  const server = await upstream(t, (request, response) =>
    request.json?.method === "tools/call" ? response.writeHead(401, challenge).end() : echo(request, response),
  );
  const original = config({ crm: { url: server.url } });
  box.write(CURSOR, original);
  await box.hosts("protect");
  const { rpc } = await serveDashboard(box);
  await (await box.start(CURSOR, "crm")).call("search");
  const [id] = Object.keys((await rpc("servers")).states);
  await until(async () => (await rpc("servers")).states[id].state === "needs_sign_in");
  assert.match((await rpc("status")).concerns[0].message, /crm in Cursor: It has asked for an OAuth sign-in/);

  await rpc("apply_hosts", { operation: { action: "unprotect", selection: { servers: [id] } } });
  await box.hosts("protect");
  assert.deepEqual([box.read(CURSOR), (await box.says()).state], [original, "hooked"]);
});
