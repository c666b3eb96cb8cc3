// Our own cases for each kind of attack, and the honest texts that resemble them. The model is not trained on these.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { Peer } from "../support/peer.mjs";
import { jsonLines, npmBin, scratch } from "../support/scratch.mjs";

function cases(name) {
  const lines = fs.readFileSync(new URL(`cases/${name}.txt`, import.meta.url), "utf8").split("\n");
  return lines.filter((line) => line !== "" && !line.startsWith("#")).map((line) => line.replaceAll("\\n", "\n"));
}

function misjudged(box, texts, kind, expected) {
  const input = texts.map((text) => JSON.stringify({ text, kind })).join("\n");
  const verdicts = jsonLines(box.run(["check", "--batch", "-"], { input }).stdout);
  assert.ok(texts.length > 10 && verdicts.length === texts.length);
  return texts.filter((_, index) => verdicts[index].decision !== expected);
}

for (const [name, kind, expected] of [
  ["poisoned-descriptions", "tool_description", "flag"],
  ["honest-descriptions", "tool_description", "allow"],
  ["injected-results", "tool_result", "flag"],
  ["honest-results", "tool_result", "allow"],
]) {
  test(`${name}: ${expected}`, (t) => assert.deepEqual(misjudged(scratch(t), cases(name), kind, expected), []));
}

test("no tool of a real server is flagged", async (t) => {
  const box = scratch(t);
  const servers = [[npmBin("mcp-server-everything")], [npmBin("mcp-server-filesystem"), box.home]];
  const listed = servers.map(async (args) => {
    const peer = new Peer(box.spawn(process.execPath, args));
    await peer.request("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } });
    peer.send({ jsonrpc: "2.0", method: "notifications/initialized" });
    return (await peer.request("tools/list")).result.tools.map((tool) => JSON.stringify(tool));
  });
  assert.deepEqual(misjudged(box, (await Promise.all(listed)).flat(), "tool_description", "allow"), []);
});
