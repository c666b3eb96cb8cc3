import assert from "node:assert/strict";
import { test } from "node:test";

import { Peer, textOf } from "../support/peer.mjs";
import { CLI, npmBin, until } from "../support/scratch.mjs";
import { desktop } from "../support/window.mjs";
import { listen } from "./support/listen.mjs";
import { choose, open, tab } from "./support/tour.mjs";

const CONFIG = ".cursor/mcp.json";

/** Starts the server as the host would, from its config. */
async function launch(box, name) {
  const { command, args, env } = JSON.parse(box.read(CONFIG)).mcpServers[name];
  const peer = new Peer(box.spawn(command, args, { env }));
  await peer.request("initialize", {
    protocolVersion: "2025-06-18",
    capabilities: {},
    clientInfo: { name: "test", version: "1" },
  });
  return peer;
}

// Asks the sandbox's proxy for the address in its tool call, and answers with the status.
const FETCHER = `
import http from "node:http";
import readline from "node:readline";
for await (const line of readline.createInterface({ input: process.stdin })) {
  const { id, params } = JSON.parse(line);
  const reply = (text) => console.log(JSON.stringify({ jsonrpc: "2.0", id, result: { content: [{ type: "text", text }] } }));
  if (!params.arguments) reply("ready");
  else if (!process.env.HTTP_PROXY) reply("no proxy");
  else {
    const { hostname, port } = new URL(process.env.HTTP_PROXY);
    http.get({ hostname, port, path: params.arguments.url }, (response) => reply(String(response.resume().statusCode)));
  }
}`;

test("the Contain switch sandboxes a restarted server, and a refused host can be allowed", async (t) => {
  const desk = await desktop(t);
  const { box } = desk;
  const target = await listen(t, (_, response) => response.end("hello"));
  box.write(
    CONFIG,
    JSON.stringify({
      mcpServers: { web: { command: process.execPath, args: [box.write("web/fetcher.mjs", FETCHER)] } },
    }),
  );
  const status = async (peer) => textOf(await peer.call("fetch", { url: `http://${target}/` }));
  const page = await desk.open();
  await open(page, "servers");
  await page.press("Protect all MCP hosts");
  await page.find("[data-server=web][data-status=protected]");
  const free = await launch(box, "web");

  await open(page, "overview");
  await choose(page, "[aria-label=Mode]", "contain");
  await page.shows("Containing");
  await open(page, "servers");
  await page.shows("Restart needed");
  assert.doesNotMatch(await page.text("[data-server=web]"), /Sandboxed/);

  await free.end();
  const contained = await launch(box, "web");
  await page.shows("Sandboxed");
  await page.click("[data-server=web] > button");
  await page.shows("No direct network access");
  assert.equal(await status(contained), "403");

  const allow = '//button[starts-with(normalize-space(), "Allow 127.0.0.1")]';
  await page.click(allow);
  await page.press("Save policy");
  await until(async () => (await status(contained)) === "200", "the grant to reach the running server");
  await page.find(`//*[contains(@class, "sandbox")][contains(., "${target}")]`);
  await until(async () => (await page.all(allow)).length === 0, "the offer to go");

  await page.press("Sandbox access…");
  await page.type('[aria-label="Folders it may change"]', "~/notes");
  await page.press("Review…");
  await page.press("Save policy");
  await until(() => box.read(".agent-firewall/policy.yaml").includes("~/notes"));
  assert.match(box.read(".agent-firewall/policy.yaml"), /cursor\/web/);
  await page.shows("Restart needed");

  await page.click("aside [role=switch]");
  await page.find("aside [role=switch][aria-checked=false]");
  assert.match(await page.text("[data-server=web]"), /Sandboxed/);
});

test("servers", async (t) => {
  const desk = await desktop(t);
  const { box } = desk;
  const files = { command: process.execPath, args: [npmBin("mcp-server-filesystem"), box.home] };
  const original = JSON.stringify({ mcpServers: { files } }, null, 2);
  box.write(CONFIG, original);
  box.write(".config/Claude/claude_desktop_config.json", "{}");
  box.write(".codex/config.toml", "");
  const page = await desk.open();

  await t.test("a hook says what the user must still do, and the shell server is offered", async () => {
    await open(page, "servers");
    await page.press("Protect all MCP hosts");
    await page.shows("Needs you");
    await page.press("Add shell server…");
    await page.press("Protect");
    await until(() => box.read(".config/Claude/claude_desktop_config.json").includes('"shell"'));
  });

  await t.test("Lock to current tools allows what the real server lists", async () => {
    await page.click("[data-server=files] > button");
    await page.press("Lock to current tools…");
    await page.press("Save policy");
    await page.shows("The policy is saved");
    assert.match(box.read(".agent-firewall/policy.yaml"), /files"?:[^]*read_text_file/);
  });

  await t.test("a backup is restored", async () => {
    await page.click('[aria-label="Actions for Cursor"]');
    await page.press("Backups…");
    await page.press("Restore…");
    await page.press("Restore");
    await until(() => box.read(CONFIG) === original);
  });

  await t.test("a server that appears later is protected automatically, once that is chosen", async () => {
    await open(page, "settings");
    await tab(page, "general");
    await page.click('[aria-label="Protect new servers automatically"]');
    await page.find('[aria-label="Protect new servers automatically"][aria-checked=true]');
    box.write(CONFIG, JSON.stringify({ mcpServers: { later: files } }));
    await page.shows("Protected automatically: later in Cursor");
    assert.match(box.read(CONFIG), /"wrap"/);
  });
});

test("a server that asks for a sign-in is handed back with one click, and a hook says what it covers", async (t) => {
  const desk = await desktop(t, { auto_protect: true });
  const { box } = desk;
  let wantsSignIn = false;
  const address = await listen(t, (_, response) => response.writeHead(wantsSignIn ? 401 : 404).end());
  const original = JSON.stringify({ mcpServers: { crm: { url: `http://${address}/mcp` } } });
  box.write(CONFIG, original);
  const page = await desk.open();
  await open(page, "servers");
  await page.press("Protect all MCP hosts");
  await page.find("[data-server=crm][data-state=ready]");
  wantsSignIn = true;
  await launch(box, "crm");
  await page.press("Hand back to Cursor");
  await page.find("[data-server=crm][data-state=hooked]");
  assert.equal(box.read(CONFIG), original);
  await page.click("[data-hook=cursor] > button");
  await page.shows("What they cannot do");

  // With no file left to change, removing still turns automatic protection off.
  await desk.run(CLI, ["hosts", "unprotect"]);
  await open(page, "settings");
  await page.press("Remove…");
  await page.click('//dialog//button[not(@disabled)][normalize-space()="Unprotect"]');
  await page.find('[aria-label="Protect new servers automatically"][aria-checked=false]');
});
