import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { classifier, evaluator } from "../scorers/mocks.mjs";
import { wrapRecorder } from "../support/peer.mjs";
import { scratch, until } from "../support/scratch.mjs";
import { open, tab } from "../window/support/tour.mjs";
import { browse, serve } from "./dashboard.mjs";

test("Overview claims no blocking under a policy that only flags", async (t) => {
  const box = scratch(t);
  await wrapRecorder(box).request("ping");
  const page = await browse(t, box, await serve(box));
  await page.shows("Dangerous actions are blocked");
  box.policy(fs.readFileSync(new URL("../../policies/templates/observe-only.yaml", import.meta.url), "utf8"));
  await page.shows("Only watching");
  assert.doesNotMatch(await page.text(), /Dangerous actions are blocked|Enforcing/);
  await open(page, "servers");
  await page.find("[data-state=observing]");
});

test("Settings in a browser", async (t) => {
  const box = scratch(t);
  const peer = wrapRecorder(box);
  for (let call = 0; call < 12; call++) await peer.call("read");
  await peer.end();
  const address = await serve(box);
  const page = await browse(t, box, address.split("#")[0]);
  const saved = () => JSON.parse(box.read(".agent-firewall/settings.json"));
  const field = (label) => page.tab.getByLabel(label, { exact: true });
  async function enter(label, text) {
    await field(label).fill(text);
    await field(label).blur();
  }

  await t.test("sign-in takes the whole address", async () => {
    await page.tab.fill("input[type=password]", ` ${address} `);
    await page.press("Open");
    await open(page, "settings");
  });

  await t.test("a limit that would delete events says how many, and asks", async () => {
    const limit = await field("Number of events").inputValue();
    await enter("Number of events", "1");
    await page.shows("Delete 11 events?");
    await page.press("Cancel");
    assert.equal(await field("Number of events").inputValue(), limit);
    assert.equal(box.events().length, 12);

    await enter("Number of events", "500");
    await page.shows("The limit is saved");
    await enter("Number of events", "5");
    await page.shows("Delete 7 events?");
    await page.press("Delete");
    await until(() => box.events().length === 5);
  });

  await t.test("an allowed origin must be one", async () => {
    await tab(page, "listeners");
    for (const text of ["my site", "localhost:6274", "https://example.com/app", "https://*.example.com"]) {
      await enter("Allowed origins", text);
      await page.shows(`${text.split(" ")[0]} is not an origin`);
    }
    await enter("Allowed origins", "http://localhost:6274/, chrome-extension://abc");
    await until(() => saved().listeners.allow_origins.length === 2);
    assert.equal(saved().listeners.proxy, "127.0.0.1:17880", "the address from --listen is not saved with them");
  });

  await t.test("the user's own scorer is tested before it is used, and so is the classifier", async (t) => {
    const scorer = await evaluator(t);
    await tab(page, "scorer");
    await page.click("input[name=scorer][value=generic]");
    await enter("Scorer address", `${scorer.url}/wrong`);
    await page.press("Test scorer");
    await page.shows(/404/);
    await enter("Scorer address", `${scorer.url}/rate?v=1`);
    await page.press("Test scorer");
    await page.shows("rated a harmless sample 0.03");
    assert.equal(saved().scorer.kind, "offline");

    const endpoint = await classifier(t);
    await enter("Classifier address", endpoint.url);
    await page.press("Test classifier");
    await page.shows("The classifier answered");
    assert.equal(endpoint.requests.length, 1);
  });

  await t.test("damaged settings are not shown as if they were the user's", async () => {
    box.write(".agent-firewall/settings.json", "{ broken");
    await page.shows("The settings file cannot be read");
    await tab(page, "health");
    await page.find("[data-check=settings] code");
    assert.doesNotMatch(await page.text("main"), /`/);
  });

  assert.deepEqual(page.errors, []);
});
