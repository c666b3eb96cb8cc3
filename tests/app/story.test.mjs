// The product's main job, in the real window and tray. AGENT_FIREWALL_APP and AGENT_FIREWALL_BIN name installed copies.
import assert from "node:assert/strict";
import test from "node:test";

import { reloaded, until } from "../support/scratch.mjs";
import { desktop } from "../support/window.mjs";
import { CANARY, NOTE, setUpHosts, startAgent } from "./agent.mjs";

const BLOCKED = /^firewall BLOCK \[hard_rule\]: secret_leak/;

test("protect, block, observe, switch off and unprotect", async (t) => {
  const desk = await desktop(t);
  const { box, tray } = desk;
  const originals = setUpHosts(box);
  const configs = () => Object.fromEntries(Object.keys(originals).map((file) => [file, box.read(file)]));
  const page = await desk.open();
  const go = (view) => page.click(`nav a[href="#/${view}"]`);
  const chooseMode = (mode) => page.click(`label:has(input[name=mode][value=${mode}])`);

  // The app lists the servers, and shows the diff before it changes anything.
  await tray.showsIcon("attention");
  await go("servers");
  for (const text of ["Claude Desktop", "claude-files", "Cursor", "cursor-files", "VS Code", "code-files"]) {
    await page.shows(text);
  }
  await page.press("Preview changes");
  await page.shows(".agent-firewall/bin/agent-firewall");
  assert.deepEqual(configs(), originals);
  await page.keys("Escape");

  await page.press("Protect all MCP hosts");
  await until(() => Object.values(configs()).every((text) => text.includes('"wrap"')), "every config to be rewritten");
  await tray.showsIcon("enforcing");

  // An ordinary call works, reading a key does not, and both reach the open log.
  await go("activity");
  const agent = await startAgent(t, box);
  assert.equal(await agent.read("notes.txt"), NOTE);
  assert.match(await agent.read(".ssh/id_rsa"), BLOCKED);
  await page.find('//*[@role="option"][@data-decision="allowed"][contains(., "read_text_file")]');
  await page.find('//*[@role="option"][@data-decision="blocked"][contains(., "read_text_file")]');
  await tray.item("read_text_file on claude-files: secret_leak");

  // The window's mode and the tray's toggle reach that same running server.
  await go("overview");
  await chooseMode("observe");
  await tray.item("Observe", { checked: true });
  await tray.showsIcon("observing");
  await reloaded();
  assert.equal(await agent.read(".ssh/id_rsa"), CANARY);
  await until(() => box.events().some((event) => event.decision === "would_block"), "the observed call in the log");

  await tray.click("Enforce");
  await page.find("input[name=mode][value=enforce]:checked");
  await reloaded();
  assert.match(await agent.read(".ssh/id_rsa"), BLOCKED);

  await tray.click("Protection");
  await tray.showsIcon("off");
  await reloaded();
  assert.equal(await agent.read(".ssh/id_rsa"), CANARY);
  await agent.close();

  await go("servers");
  await page.press("Unprotect all");
  await page.click('//dialog//button[not(@disabled)][normalize-space()="Unprotect"]');
  await until(() => Object.values(configs()).every((text) => !text.includes('"wrap"')), "every config to be given back");
  assert.deepEqual(configs(), originals);
});
