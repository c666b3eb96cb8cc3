// The official conformance suite, directly, through the proxy and through the bridge.
// CONFORMANCE_FIXTURE=DIR uses the suite's own server: DIR is examples/servers/typescript of its repository.
import assert from "node:assert/strict";
import fs from "node:fs";
import { text } from "node:stream/consumers";
import { test } from "node:test";

import { CLI, npmBin, scratch, until } from "../support/scratch.mjs";
import { here, nodeServer, serve, stop } from "./support.mjs";

const FIXTURE = process.env.CONFORMANCE_FIXTURE;
const REBINDING = "dns-rebinding-protection";

async function passedScenarios(box, url) {
  const suite = box.spawn(process.execPath, [npmBin("conformance"), "server", "--url", url]);
  const [report] = await Promise.all([text(suite.stdout), text(suite.stderr)]);
  const rows = [...report.matchAll(/^[✓✗] ([\w-]+): \d+ passed, (\d+) failed/gm)];
  assert.equal(rows.length, 30, report);
  return rows.filter((row) => row[2] === "0").map((row) => row[1]);
}

test("every scenario that passes directly passes through the proxy and the bridge", async (t) => {
  const box = scratch(t);
  const { origin } = await (FIXTURE
    ? nodeServer(box, ["--import", "tsx", "everything-server.ts"], { cwd: FIXTURE })
    : nodeServer(box, [npmBin("mcp-server-everything"), "streamableHttp"]));
  const direct = await passedScenarios(box, `${origin}/mcp`);
  const proxy = await serve(box, ["--upstream", `${origin}/mcp`]);
  const proxied = await passedScenarios(box, proxy.url);
  await stop(proxy);
  const front = await nodeServer(box, [here("stdio-front.mjs"), CLI, "connect", `${origin}/mcp`]);
  const bridged = await passedScenarios(box, `${front.origin}/mcp`);
  t.diagnostic(`of 30 scenarios, ${direct.length} pass directly, ${proxied.length} proxied and ${bridged.length} bridged`);

  assert.ok(direct.length >= (FIXTURE ? 30 : 11));
  assert.deepEqual(direct.filter((name) => !proxied.includes(name)), []);
  assert.ok(proxied.includes(REBINDING));
  // That one is about a listener, and the bridge has none.
  assert.deepEqual(direct.filter((name) => !bridged.includes(name) && name !== REBINDING), []);
  await stop(front);
  await until(() => fs.readdirSync(box.path(".agent-firewall/runs")).length === 0, "the bridges to leave");
});
