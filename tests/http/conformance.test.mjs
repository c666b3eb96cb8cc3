// The official conformance suite, directly and through the proxy.
// CONFORMANCE_FIXTURE=DIR uses the suite's own server: DIR is examples/servers/typescript of its repository.
import assert from "node:assert/strict";
import { text } from "node:stream/consumers";
import { test } from "node:test";

import { npmBin, scratch } from "../support/scratch.mjs";
import { nodeServer, serve } from "./support.mjs";

const FIXTURE = process.env.CONFORMANCE_FIXTURE;

async function passedScenarios(box, url) {
  const suite = box.spawn(process.execPath, [npmBin("conformance"), "server", "--url", url]);
  const [report] = await Promise.all([text(suite.stdout), text(suite.stderr)]);
  const rows = [...report.matchAll(/^[✓✗] ([\w-]+): \d+ passed, (\d+) failed/gm)];
  assert.equal(rows.length, 30, report);
  return rows.filter((row) => row[2] === "0").map((row) => row[1]);
}

test("every scenario that passes directly passes through the proxy", async (t) => {
  const box = scratch(t);
  const { origin } = await (FIXTURE
    ? nodeServer(box, ["--import", "tsx", "everything-server.ts"], { cwd: FIXTURE })
    : nodeServer(box, [npmBin("mcp-server-everything"), "streamableHttp"]));
  const direct = await passedScenarios(box, `${origin}/mcp`);
  const proxied = await passedScenarios(box, (await serve(box, ["--upstream", `${origin}/mcp`])).url);
  t.diagnostic(`of 30 scenarios, ${direct.length} pass directly and ${proxied.length} through the proxy`);

  assert.ok(direct.length >= (FIXTURE ? 30 : 11));
  assert.deepEqual(direct.filter((name) => !proxied.includes(name)), []);
  assert.ok(proxied.includes("dns-rebinding-protection"));
});
