// doctor finds each fault, and its fix mends it.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import { listening, stop, upstream } from "../http/support.mjs";
import { routeAsFirstRelease } from "../support/routed.mjs";
import { CLI, scratch } from "../support/scratch.mjs";

const SETTINGS = ".agent-firewall/settings.json";

function machine(t) {
  const box = scratch(t);
  box.env.DBUS_SESSION_BUS_ADDRESS = `unix:path=${box.path("no-bus")}`;
  box.doctor = (check) => {
    const { status, stdout } = box.run(["doctor", "--json"]);
    const all = JSON.parse(stdout);
    assert.equal(status, all.some(({ health }) => health === "failed") ? 1 : 0);
    assert.deepEqual(all.filter(({ health, fix }) => (health === "ok") !== (fix === "")), []);
    return all.find((diagnosis) => diagnosis.check === check);
  };
  /** Checks the diagnosis, runs the command that its fix names, and checks that all is then well. */
  box.mend = (check, health, detail) => {
    const found = box.doctor(check);
    assert.deepEqual([found.health, detail.test(found.detail)], [health, true], found.detail);
    assert.equal(box.run(/`agent-firewall ([^`]+)`/.exec(found.fix)[1].split(" ")).status, 0);
    assert.equal(box.doctor(check).health, "ok");
  };
  return box;
}

test("a fresh machine passes every check, and is told that nobody can approve", (t) => {
  const { status, stdout } = machine(t).run(["doctor"]);
  const checks = [...stdout.matchAll(/^(?:ok|warn) +(\w+)/gm)].map((match) => match[1]).join(" ");
  assert.equal(checks, "binary settings policy log hosts hooks listeners approvals keychain sandbox");
  assert.match(stdout, /warn +approvals .*\n +Fix: Start the app/);
  assert.equal(status, 0);
});

test("an unprotected server, a missing hook and a lost or damaged binary", (t) => {
  const box = machine(t);
  box.write(".cursor/mcp.json", JSON.stringify({ mcpServers: { files: { command: process.execPath } } }));
  box.mend("hosts", "warning", /Cursor: files is not protected/);
  fs.rmSync(box.path(".cursor/hooks.json"));
  box.mend("hooks", "warning", /Cursor: not installed/);
  fs.rmSync(box.path(".agent-firewall/bin/agent-firewall"));
  box.mend("binary", "failed", /does not start/);
  box.write(".agent-firewall/bin/agent-firewall", "#!/bin/sh\necho agent-firewall 0.0.1\n");
  box.mend("binary", "warning", /is not version/);
});

test("settings that are off or corrupt", (t) => {
  const box = machine(t);
  box.run(["disable"]);
  box.mend("settings", "warning", /off or paused/);
  box.write(SETTINGS, "{");
  box.mend("settings", "failed", /settings\.json cannot be read/);
});

test("a broken policy, host file, log or keychain fails with its place or cause", (t) => {
  const box = machine(t);
  box.policy("tools:\n  denny: []\n");
  box.write(".cursor/mcp.json", '{\n  "mcpServers": ?');
  box.write(SETTINGS, JSON.stringify({ scorer: { kind: "typesafe", url: "http://127.0.0.1:0" } }));
  fs.mkdirSync(box.path(".agent-firewall/firewall.db"));
  const causes = { policy: /line 2, column 3/, hosts: /mcp\.json:2:\d+/, log: /firewall\.db/, keychain: /not available/ };
  for (const [check, cause] of Object.entries(causes)) {
    const { health, detail } = box.doctor(check);
    assert.deepEqual([health, cause.test(detail)], ["failed", true], detail);
  }
});

test("a routed server needs the proxy to be running", async (t) => {
  const [box, server] = [machine(t), await upstream(t)];
  const proxy = await listening(box, CLI, ["serve", "--listen", "127.0.0.1:0"]);
  box.write(SETTINGS, JSON.stringify({ listeners: { proxy: new URL(proxy.origin).host } }));
  const docs = { url: server.url, headers: { Authorization: "Bearer test" } };
  routeAsFirstRelease(box, { host: "cursor", file: ".cursor/mcp.json", name: "docs", entry: docs, listen: new URL(proxy.origin).host });
  assert.match(box.doctor("listeners").detail, /answers/);

  await stop(proxy);
  const { health, fix } = box.doctor("listeners");
  assert.deepEqual([health, fix], ["failed", "Start the app, or run `agent-firewall serve`."]);
  assert.match(box.run(["status"]).stdout, /docs in Cursor: It cannot connect until/);
});
