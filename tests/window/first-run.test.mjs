import assert from "node:assert/strict";
import { test } from "node:test";

import { until } from "../support/scratch.mjs";
import { desktop } from "../support/window.mjs";
import { seedHosts } from "./support/seed.mjs";
import { open } from "./support/tour.mjs";

const CONFIG = ".cursor/mcp.json";

test("the first run finds the agents, protects them, proves it, and can be undone", async (t) => {
  const desk = await desktop(t, { onboarded: false });
  const { box } = desk;
  seedHosts(box);
  const original = box.read(CONFIG);
  const page = await desk.open();
  for (const host of ["Claude Desktop", "Cursor", "VS Code"]) await page.shows(host);

  await page.press("Preview changes");
  assert.match(await page.text("dialog .diff"), /\+\s+.*agent-firewall/);
  await page.keys("Escape");
  assert.equal(box.read(CONFIG), original);

  await page.press("Protect all MCP hosts");
  assert.match(await page.text("[data-self-test=blocked]"), /firewall BLOCK \[hard_rule\]/);
  assert.match(box.read(CONFIG), /"wrap"/);

  await page.press("Undo");
  await until(() => box.read(CONFIG) === original);

  await page.press("Protect all MCP hosts");
  await page.find("[data-self-test=blocked]");
  await page.press("Done");
  await open(page, "servers");
  await page.shows("5 of 5 protected");
  assert.equal(JSON.parse(box.read(".agent-firewall/settings.json")).onboarded, true);

  await open(page, "settings");
  await page.press("Remove…");
  await page.press("Unprotect");
  await until(() => box.read(CONFIG) === original);
});
