import assert from "node:assert/strict";
import { test } from "node:test";

import { callTools, receiver } from "../collector/support.mjs";
import { scratch } from "../support/scratch.mjs";
import { open } from "../window/support/tour.mjs";
import { browse, serve } from "./dashboard.mjs";

test("the collector's card switches sending on, shows how it goes, and asks before it gives up events", async (t) => {
  const box = scratch(t);
  box.write(".agent-firewall/settings.json", '{"onboarded": true}');
  const collector = await receiver(t, box);
  const page = await browse(t, box, await serve(box));
  const toggle = () => page.tab.getByRole("switch", { name: "Send events to a collector" }).click();
  await open(page, "settings");
  await page.tab.getByLabel("Collector address").fill(collector.origin);
  await page.keys("Enter");
  await page.shows("Collector address saved");
  await toggle();
  await page.shows(/Last sent .*\/v1\/logs/);
  assert.deepEqual(collector.records.map(({ event }) => event.reason), ["Sending to a collector turned on"]);

  collector.answer = () => ({ status: 503 });
  await callTools(box, ["one", "two"]);
  await page.shows("The collector answered 503");
  await page.shows("2 events waiting");
  await toggle();
  await page.shows("2 waiting events will stay in the log");
  await page.press("Stop sending");
  await page.tab.getByText("2 events waiting").waitFor({ state: "detached" });
  assert.equal(JSON.parse(box.read(".agent-firewall/settings.json")).collector.enabled, false);
  assert.deepEqual(page.errors, []);
});
