import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { toolCall, wrapRecorder } from "../support/peer.mjs";
import { jsonLines, scratch, until } from "../support/scratch.mjs";
import { seedDay } from "../window/support/seed.mjs";
import { choose, open, settled, tab } from "../window/support/tour.mjs";
import { browse, serve } from "./dashboard.mjs";

test("the browser UI needs its token, and saves no policy without --policy-write", async (t) => {
  const box = scratch(t);
  const [address, token] = (await serve(box, [])).split("#token=");
  const page = await browse(t, box, address);
  await page.type("input[type=password]", "wrong");
  await page.press("Open");
  await page.shows("That token is not right");
  await page.tab.fill("input[type=password]", token);
  await page.press("Open");

  await open(page, "policy");
  await choose(page, "[data-rule=rm_rf]", "flag");
  await page.press("Review and save…");
  await page.shows("Saving needs --policy-write");
  assert.ok(await page.tab.getByRole("button", { name: "Save policy" }).isDisabled());

  await page.tab.reload();
  await page.shows("Unsaved changes");
  assert.deepEqual(page.errors, []);
});

test("the browser UI", async (t) => {
  const box = scratch(t);
  await seedDay(box);
  const page = await browse(t, box, await serve(box));
  const total = (count) => page.find(`[data-total="${count}"]`);
  const listed = () => box.events().filter(({ method }) => method !== "tools/list");
  const logged = listed();

  await t.test("the token leaves the address", async () => {
    await page.shows("Enforcing");
    assert.doesNotMatch(page.tab.url(), /token/);
  });

  await t.test("a click on Top blocked, or on a bar, filters Activity", async () => {
    await page.click('//ol//button[.//*[@class][normalize-space()="Forced recursive removal"]]');
    await total(logged.filter(({ policyRule }) => policyRule === "rm_rf").length);
    await open(page, "overview");
    const bar = page.tab.locator("[aria-label='Decisions over time'] button").last();
    const counts = (await bar.getAttribute("aria-label")).split(": ")[1].match(/\d+/g);
    await bar.click();
    await total(counts.reduce((sum, count) => sum + Number(count), 0));
    await page.press("Clear");
  });

  await t.test("filters combine, are saved as a preset, and are exported", async () => {
    const matching = logged.filter(({ decision, server }) => decision === "blocked" && server === "postgres");
    await page.tab.getByLabel("Decision").selectOption("blocked");
    await page.tab.getByLabel("Filter by server").selectOption("postgres");
    await page.tab.getByLabel("Time").selectOption("Last 7 days");
    await total(matching.length);
    await page.press("Presets");
    await page.press("Save these filters…");
    await page.type("dialog input", "Database");
    await page.press("Save preset");
    await page.tab.locator("dialog").waitFor({ state: "detached" });

    await page.press("Clear");
    await page.tab.reload();
    await total(logged.length);
    await page.press("Presets");
    await page.press("Database");
    await total(matching.length);
    assert.equal(await page.tab.getByLabel("Time").inputValue(), String(7 * 24 * 60));

    await page.press("Export");
    const [download] = await Promise.all([page.tab.waitForEvent("download"), page.press("As JSON lines")]);
    assert.deepEqual(jsonLines(fs.readFileSync(await download.path(), "utf8")), matching);
    await page.press("Clear");
  });

  await t.test(
    "scrolling reaches the oldest event with few rows drawn, and a flood moves nothing meanwhile",
    async () => {
      await until(async () => {
        await page.evaluate(() => document.querySelector("[role=listbox]").scrollBy(0, 5000));
        return page.tab.locator(`#event-${logged[0].seq}`).isVisible();
      });
      assert.ok((await page.tab.locator("[role=option]").count()) < 60);

      const before = await page.text("[role=listbox]");
      const peer = wrapRecorder(box);
      for (let id = 0; id < 1000; id++) peer.send(toolCall(id, "flood", { id }));
      await peer.call("last");
      await peer.end();
      await page.shows("new events");
      assert.equal(await page.text("[role=listbox]"), before);
      await page.click(".new button");
      await total(listed().length);
      await page.find('//*[@role="option"][1][contains(., "last")]');
    },
  );

  await t.test("arguments show as they were sent, and a server with many tools can be searched", async () => {
    const tools = Array.from({ length: 30 }, (_, index) => ({
      name: `tool_${index}`,
      inputSchema: { type: "object" },
    }));
    const peer = wrapRecorder(box, { flags: ["--name", "big"], script: { "tools/list": { tools } } });
    await peer.request("tools/list", {});
    const args = String.raw`{"id":9007199254740993,"text":"a\",{b}:","none":[]}`;
    peer.send(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"tool_1","arguments":${args}}}`);
    await peer.reply(1);
    await page.click('//*[@role="option"][contains(., "tool_1")]');
    const lines = ["{", '  "id": 9007199254740993,', String.raw`  "text": "a\",{b}:",`, '  "none": []', "}"];
    assert.equal(await page.text("[aria-label='Event details'] pre"), lines.join("\n"));

    await open(page, "policy");
    await tab(page, "tools");
    await page.click('//label[contains(., "30 tools")]');
    await page.type("[aria-label='Search tools']", "_29");
    await page.find("[data-tool=tool_29]:only-child");
    await choose(page, "[data-tool=tool_29]", "block");
    await page.press("Review and save…");
    await page.press("Save policy");
    await until(async () => (await peer.call("tool_29")).result.isError);
    await peer.end();
  });

  await t.test("a pause has an end, and can be ended", async () => {
    await open(page, "overview");
    await page.press("Pause");
    await page.press("For 5 minutes");
    await page.shows(/Resume [45]:\d\d/);
    await open(page, "servers");
    await page.shows("Every call passes for now");
    await page.press("Open Overview");
    await page.click('//button[starts-with(normalize-space(), "Resume")]');
    await page.shows("Enforcing");
  });

  await t.test("a slow answer does not replace a newer notice", async () => {
    let asked = 0;
    const overtaken = new Promise((resolve) => {
      void page.tab.route("**/api/rpc", async (route) => {
        // The page asks once to start, and again when it has subscribed.
        if (route.request().postDataJSON().op !== "status" || ++asked < 2) return route.continue();
        const response = await route.fetch();
        box.run(["disable"]);
        await page.shows("Protection is off");
        resolve(route.fulfill({ response }));
      });
    });
    await page.tab.reload();
    await overtaken;
    await settled(page);
    await page.tab.unroute("**/api/rpc");
    assert.equal(await page.text("main h2"), "Protection is off");
    await page.click("main [role=switch]");
    await page.shows("Protection is on");
  });

  await t.test("project files are changed only after opting in, with a warning", async () => {
    const original = JSON.stringify({ mcpServers: { docs: { command: "docs-mcp" } } });
    box.write("work/shop/.cursor/mcp.json", original);
    await open(page, "settings");
    await page.type("[aria-label='Path of a project folder']", "~/work");
    await page.press("Add folder");
    await open(page, "servers");
    await page.find("[data-server=docs][data-status=unprotected]");
    const applied = page.tab.waitForResponse((reply) => reply.request().postData()?.includes("apply_hosts"));
    await page.press("Protect all MCP hosts");
    assert.equal((await applied).status(), 200);
    await page.shows("1 server in a project waits for “Protect project files too”");
    assert.equal(box.read("work/shop/.cursor/mcp.json"), original);

    await page.click("[data-server=docs] > button");
    await page.press("Protect…");
    assert.match(await page.text("dialog .banner"), /committed/);
    await page.press("Protect");
    await page.find("[data-server=docs][data-status=protected]");
  });

  await t.test("a broken policy is shown with its line", async () => {
    box.policy("version: 1\ntoolz: {}\n");
    await open(page, "policy");
    await page.shows("The policy has an error on line 2");
  });

  assert.deepEqual(page.errors, []);
});
