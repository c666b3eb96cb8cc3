// The listeners as the app's Settings and `--host-install` set them up.
import assert from "node:assert/strict";
import { test } from "node:test";

import { UI, dashboardOf, serveDashboard } from "../control/support.mjs";
import { textOf, toolCall } from "../support/peer.mjs";
import { CLI, freePort, scratch, until } from "../support/scratch.mjs";
import { listening, send, serve, upstream } from "./support.mjs";

const host = (server) => new URL(server.origin).host;

test("the settings start and stop the gateway, and a taken port is explained", async (t) => {
  const box = scratch(t);
  const server = await upstream(t, (_, response) => response.end("stored"));
  const { rpc } = await serveDashboard(box);
  const listeners = {};
  async function change(fields) {
    await rpc("update_settings", { changes: { listeners: Object.assign(listeners, fields) } });
    return rpc("status");
  }

  const taken = await change({ gateway_enabled: true, gateway: host(server), gateway_target: server.origin });
  assert.ok(taken.concerns.some((concern) => /REST gateway is not running.*port is already in use/.test(concern.message)));
  const [{ address }] = (await change({ gateway: "127.0.0.1:0" })).listeners;
  const post = (text) => send(`http://${address}/notes`, { body: { text } });
  assert.deepEqual([(await post("hello")).text, (await post("DROP TABLE notes;")).status], ["stored", 403]);
  await until(() => box.events().some((event) => event.transport === "gateway" && event.reason === "drop_table"));

  assert.deepEqual((await change({ gateway_enabled: false })).listeners, []);
  await assert.rejects(post("hello"), /ECONNREFUSED/);
});

test("serve listens where the settings say, and its dashboard takes routes to be where it listens", async (t) => {
  const box = scratch(t);
  const address = `127.0.0.1:${await freePort()}`;
  box.write(".agent-firewall/settings.json", JSON.stringify({ listeners: { proxy: address } }));
  assert.equal(host(await listening(box, CLI, ["serve"])), address);

  const moved = await serve(box, UI);
  box.write(".agent-firewall/routes.json", JSON.stringify({ routes: { docs: "http://mcp.invalid/mcp" } }));
  box.write(".cursor/mcp.json", JSON.stringify({ mcpServers: { docs: { url: `${moved.url}/docs` } } }));
  const { scan } = await (await dashboardOf(() => moved.output)).rpc("servers");
  const [server] = scan.hosts.flatMap((found) => found.files).flatMap((file) => file.servers);
  assert.equal(server.route, "docs");
});

test("protected entries of equal name reach their own servers, each with its own header, and go back exactly", async (t) => {
  const box = scratch(t);
  const proxy = await serve(box, []);
  box.write(".agent-firewall/settings.json", JSON.stringify({ listeners: { proxy: host(proxy) } }));
  const entries = [];
  for (const file of [".cursor/mcp.json", ".config/Code/User/mcp.json"]) {
    const [server, key] = [await upstream(t), file.includes("Code") ? "servers" : "mcpServers"];
    const text = JSON.stringify({ [key]: { docs: { url: server.url, headers: { Authorization: `Bearer ${key}` } } } });
    box.write(file, text);
    entries.push({ file, server, key, text });
  }

  const install = ["--host-install", "--host-http-listen", host(proxy), "--host-routes", ".agent-firewall/routes.json"];
  assert.equal(box.run(install).status, 0);
  for (const { file, server, key } of entries) {
    const { url, headers } = JSON.parse(box.read(file))[key].docs;
    assert.ok(url.startsWith(`${proxy.url}/docs`));
    assert.equal(textOf((await send(url, { body: toolCall(1, "search"), headers })).json), "done");
    assert.deepEqual(server.requests.map((request) => request.headers.authorization), [`Bearer ${key}`]);
  }
  assert.doesNotMatch(box.read(".agent-firewall/routes.json"), /Bearer/);
  assert.equal(box.run(["hosts", "unprotect"]).status, 0);
  for (const { file, text } of entries) assert.equal(box.read(file), text);
});
