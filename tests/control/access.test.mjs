// Who may use the dashboard, and for what.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import { send } from "../http/support.mjs";
import { textOf, wrapRecorder } from "../support/peer.mjs";
import { scratch } from "../support/scratch.mjs";
import { serveDashboard } from "./support.mjs";

const READS = ["status", "toggle", "policy", "policy/templates", "policy/help", "policy/history", "policy/history/1"];
const STREAMS = ["logs/stream", "notices"];
const WRITES = ["toggle", "policy", "policy/rollback", "simulate", "rpc"];

test("every route needs the token, which is made up anew when none is given", async (t) => {
  const box = scratch(t);
  const [{ url, token }, second] = await Promise.all([serveDashboard(box, ["--policy-write"]), serveDashboard(box)]);
  assert.match(token, /^[0-9a-f]{48}$/);
  const status = async (path, options) => (await send(`${url.origin}/api/${path}`, options)).status;
  for (const headers of [{}, { authorization: "Bearer " }, { "x-mcp-firewall-token": second.token }]) {
    for (const path of [...READS, ...STREAMS]) assert.equal(await status(path, { headers }), 401, path);
    for (const path of WRITES) assert.equal(await status(path, { headers, body: { enabled: false } }), 401, path);
  }
  assert.equal(await status(`status?token=${token.slice(0, -1)}`), 401);
  assert.equal(JSON.parse(box.run(["status", "--json"]).stdout).enabled, true);

  assert.equal(await status(`status?token=${token}`), 200);
  assert.equal(await status("status", { headers: { authorization: `bearer ${token}` } }), 200);
  assert.equal(await status("status", { headers: { "x-mcp-firewall-token": token } }), 200);
});

test("a token that is given is used and not printed", async (t) => {
  const { url, api } = await serveDashboard(scratch(t), [], "chosen-token");
  assert.doesNotMatch(url.href, /chosen/);
  assert.equal((await api("status")).status, 200);
});

test("Host and Origin are checked, even with the token", async (t) => {
  const flags = ["--allow-origins", "https://ops.example", "--allow-hosts", "build.example"];
  const { url, api } = await serveDashboard(scratch(t), flags);
  const status = async (headers) => (await api("toggle", { enabled: true }, { headers })).status;
  for (const headers of [{ host: "rebound.example" }, { origin: "https://other.example" }, { origin: "null" }]) {
    assert.equal(await status(headers), 403, JSON.stringify(headers));
    assert.equal((await send(url.href, { headers })).status, 403);
  }
  for (const headers of [{}, { origin: url.origin }, { origin: "https://ops.example" }, { host: "build.example" }]) {
    assert.equal(await status(headers), 204, JSON.stringify(headers));
  }
});

test("without --policy-write nothing changes the policy", async (t) => {
  const box = scratch(t);
  box.policy("tools: {deny: [wipe]}\n");
  const { api, rpc } = await serveDashboard(box);
  const [{ revision }, [{ id }]] = [await rpc("policy"), await rpc("history")];
  for (const [path, body] of [
    ["policy", "version: 1"],
    ["policy/rollback", { id }],
    ["rpc", { op: "save_policy", yaml: "version: 1", base: revision, reason: "" }],
    ["rpc", { op: "rollback", id }],
    ["rpc", { op: "accept_tool", server: "a", tool: "b", revision }],
    ["rpc", { op: "update_settings", changes: { classifier: { threshold: 1 } } }],
  ]) {
    const reply = await api(path, body);
    assert.equal(reply.status, 403, JSON.stringify(body));
    assert.match(reply.text, /--policy-write/);
  }
  assert.equal(box.read(".agent-firewall/policy.yaml"), "tools: {deny: [wipe]}\n");
  assert.equal((await api("status")).json.policyWritable, false);
});

test("a dashboard takes no approvals, and no command gives one", async (t) => {
  const box = scratch(t);
  box.policy("tools: {ask: [deploy]}\n");
  const { api } = await serveDashboard(box, ["--policy-write"]);
  const peer = wrapRecorder(box);
  assert.match(textOf(await peer.call("deploy")), /^firewall BLOCK[^]*the Agent Firewall app is not running/);
  assert.equal(peer.received(), "");
  assert.equal(fs.existsSync(box.path(".agent-firewall/app.sock")), false);
  assert.equal((await api("rpc", { op: "answer", id: 1, choice: "once" })).status, 400);
  assert.doesNotMatch(box.run(["--help"]).stdout, /^ +(approve|answer)/m);
});

test("the page is served under its path, with a strict CSP, and no other file is", async (t) => {
  const { url } = await serveDashboard(scratch(t), ["--ui-path", "/admin/firewall"]);
  assert.equal((await send(url.origin)).headers.location, "/admin/firewall/");
  const page = await send(url.href);
  assert.equal(page.status, 200, page.text);
  assert.match(page.headers["content-security-policy"], /default-src 'none'.*frame-ancestors 'none'/);
  const script = await send(new URL(/src="([^"]+)"/.exec(page.text)[1], url));
  assert.deepEqual([script.status, script.headers["content-type"]], [200, "text/javascript"]);
  for (const path of ["../vite.config.ts", "%2e%2e/vite.config.ts", "assets/../../vite.config.ts"]) {
    assert.equal((await send(url.origin, { path: `/admin/firewall/${path}` })).status, 404, path);
  }
});
