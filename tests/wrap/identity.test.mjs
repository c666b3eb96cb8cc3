// Servers of one name in different hosts and projects.
import assert from "node:assert/strict";
import { test } from "node:test";

import { textOf, wrapRecorder } from "../support/peer.mjs";
import { scratch } from "../support/scratch.mjs";

const start = (box, host, name, script) => wrapRecorder(box, { flags: ["--host", host, "--name", name], script });

test("each has its own pinned tools", async (t) => {
  const box = scratch(t);
  box.policy("inspection: {withhold: changed}");
  const listed = async (host, name, description) => {
    const peer = start(box, host, name, { "tools/list": { tools: [{ name: "query", description, inputSchema: {} }] } });
    const { result } = await peer.request("tools/list");
    await peer.end();
    return result.tools.length;
  };
  assert.equal(await listed("cursor", "db", "Queries Postgres."), 1);
  assert.equal(await listed("codex", "db", "Queries SQLite."), 1);
  assert.equal(await listed("cursor", "db@shop", "Queries MySQL."), 1);
  assert.equal(await listed("cursor", "db", "Queries SQLite."), 0);
  assert.equal(await listed("codex", "db", "Queries SQLite."), 1);
});

test("a section of the policy is for all of them, or for one", async (t) => {
  const box = scratch(t);
  box.policy(`servers:
  db: {tools: {deny: [all]}}
  cursor/db: {tools: {deny: [host]}}
  cursor/db@shop: {tools: {deny: [project]}}
exceptions:
  - {rule: tools.deny, server: zed/db, tool: all}
`);
  const blocked = async (host, name) => {
    const peer = start(box, host, name);
    const found = [];
    for (const tool of ["all", "host", "project"]) {
      if (textOf(await peer.call(tool)).startsWith("firewall BLOCK")) found.push(tool);
    }
    await peer.end();
    return found.join(" ");
  };
  assert.equal(await blocked("codex", "db"), "all");
  assert.equal(await blocked("codex", "db@shop"), "all");
  assert.equal(await blocked("cursor", "db"), "all host");
  assert.equal(await blocked("cursor", "db@shop"), "all host project");
  assert.equal(await blocked("zed", "db"), "");
  assert.equal(await blocked("cursor", "other"), "");
});
