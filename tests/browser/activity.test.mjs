import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";

import { toolCall, wrapRecorder } from "../support/peer.mjs";
import { project } from "../support/project.mjs";
import { CLI, jsonLines, PYTHON, scratch, until } from "../support/scratch.mjs";
import { open, settled } from "../window/support/tour.mjs";
import { browse, serve } from "./dashboard.mjs";

const MINUTE = 60_000;
const row = (text) => `//*[@role="option"][contains(., "${text}")]`;

/** Sets the time of every logged call of `tool`. */
function backdate(box, tool, at) {
  const script = `import sqlite3, sys
with sqlite3.connect(sys.argv[1]) as db: db.execute("UPDATE events SET at = ? WHERE name = ?", (int(sys.argv[3]), sys.argv[2]))`;
  execFileSync(PYTHON, ["-c", script, box.path(".agent-firewall/firewall.db"), tool, String(at)]);
}

test("every number in Overview opens exactly its events", async (t) => {
  const box = scratch(t);
  const peer = wrapRecorder(box);
  await peer.request("tools/list", {});
  for (const [tool, count] of Object.entries({ outside: 4, ageing: 2, recent: 3 })) {
    for (let call = 0; call < count; call++) await peer.call(tool);
  }
  await peer.end();
  for (const command of ["disable", "enable"]) box.run([command]);
  // The page's clock stands in the middle of a bar, so that the range starts in the middle of the first one.
  const now = Math.ceil(Date.now() / MINUTE) * MINUTE + MINUTE / 2;
  backdate(box, "outside", now - 60 * MINUTE - 10_000);
  backdate(box, "ageing", now - 60 * MINUTE + 10_000);
  const page = await browse(t, box, "about:blank");
  await page.tab.clock.install();
  await page.tab.clock.setFixedTime(now);
  await page.tab.goto(await serve(box));
  const total = (count) => page.find(`[data-total="${count}"]`);
  const totalOf = (label) => page.tab.locator(".totals button", { hasText: label });

  await page.tab.getByLabel("Time range").selectOption("Last hour");
  await until(async () => /Allowed\s*5$/.test(await totalOf("Allowed").innerText()));
  assert.match(await totalOf("Flagged").innerText(), /Flagged\s*0$/, "turning protection off is no flagged call");
  assert.match(await page.text("main"), /covers only what was judged/);

  for (const count of [2, 3]) {
    await page.click(`[aria-label='Decisions over time'] button[aria-label$=": ${count} allowed"]`);
    await total(count);
    await page.tab.goBack();
    assert.equal(await page.tab.getByLabel("Time range").inputValue(), "Last hour");
  }

  await totalOf("Allowed").click();
  await total(5);
  await page.tab.clock.setFixedTime(now + MINUTE);
  await page.tab.clock.runFor(MINUTE);
  await total(3);
  await page.press("Export");
  const [download] = await Promise.all([page.tab.waitForEvent("download"), page.press("As JSON lines")]);
  assert.equal(jsonLines(fs.readFileSync(await download.path(), "utf8")).length, 3);
  assert.deepEqual(page.errors, []);
});

test("search finds an event by its folder and by the sentences that are shown for it", async (t) => {
  const box = project(t);
  const { call } = box.hook("Bash", { command: "npm test" });
  box.fire("PostToolUse", { ...call, tool_response: { stdout: `using ghp_${"a1B2c3".repeat(6)}`, stderr: "" } });
  box.hook("Bash", { command: "git push origin main" });
  box.hook("Bash", { command: "rm -rf ~/Documents" });
  const peer = wrapRecorder(box, { flags: ["--name", "files", "--ask-timeout", "0"] });
  await peer.call("read");
  await peer.call("run", { command: "crontab jobs" });
  await peer.end();
  const found = (words) => jsonLines(box.run(["log", "--json", "--search", words]).stdout);
  assert.deepEqual(["~/code/atelier", "~/code/other", "was masked", "pass"].map((words) => found(words).length), [4, 0, 1, 0]);

  const page = await browse(t, box, await serve(box));
  await open(page, "activity");
  await page.find('[data-total="6"]');
  for (const option of await page.tab.locator("[role=option][aria-posinset]").all()) {
    await option.click();
    await settled(page);
    const shown = await page.tab.getByLabel("Event details").locator(".story, .source, [data-masked]").allInnerTexts();
    for (const text of [...shown, await option.locator(".subject + .muted").innerText()]) {
      assert.notEqual(found(text.replace("·", "")).length, 0, text);
    }
  }
});

test("Activity in a browser", async (t) => {
  const box = scratch(t);
  const peer = wrapRecorder(box, { flags: ["--host", "claude-desktop", "--name", "files", "--ask-timeout", "0"] });
  await peer.call("oldest");
  for (let id = 0; id < 400; id++) peer.send(toolCall(id, "filler"));
  await peer.request("tools/list", {});
  peer.send(toolCall("find-me-77", "read_file", { path: "~/.ssh/id_rsa" }));
  await peer.call("run", { command: "git push origin main && echo x >> ~/.bashrc" });
  await peer.end();
  const page = await browse(t, box, await serve(box, []), { timezoneId: "Asia/Tokyo" });
  const total = (count) => page.find(`[data-total="${count}"]`);
  const details = () => page.text("[aria-label='Event details']");
  async function search(words, count) {
    await page.tab.fill("input[type=search]", words);
    await settled(page);
    await total(count);
  }
  await open(page, "activity");

  await t.test("handshakes and lists are hidden until they are asked for, and cannot be blocked", async () => {
    await total(403);
    await page.tab.getByLabel("Handshakes and lists").check();
    await total(404);
    await page.click(row("tools/list"));
    await page.shows("Replay");
    assert.doesNotMatch(await details(), /Block this/);
    await page.press("Clear");
  });

  await t.test("End reaches the oldest event, and the way back up misses none", async () => {
    await total(403);
    await page.tab.getByRole("listbox").press("End");
    await page.find('//*[@aria-selected="true"][@aria-posinset="403"][contains(., "oldest")]');
    await until(async () => {
      await page.keys("PageUp");
      return page.tab.locator('[aria-selected=true][aria-posinset="1"]').isVisible();
    });
    assert.match(await page.text("[aria-selected=true]"), /git push/);
    await page.keys("End");
    await page.find('[aria-selected=true][aria-posinset="403"]');
    await page.keys("Home");
    await page.find('//*[@aria-selected="true"][@aria-posinset="1"][contains(., "git push")]');
    await page.keys("Escape");
  });

  await t.test("search finds what a row and its details show, and not the names of stored fields", async () => {
    await search("Reading credentials", 1);
    await search("blocked", 2);
    await search("find-me-77", 1);
    await search("Claude Desktop", 403);
    await search("decision", 0);
  });

  await t.test("details show every match and the folder, and say why saving is not possible", async () => {
    await search("git push", 1);
    await page.click(row("git push"));
    await page.find("[data-also=persistence]");
    assert.match(await details(), new RegExp(`Folder\\s+(~|${box.home})\\n`));
    await page.press("Allow this…");
    await page.shows("Saving needs --policy-write");
    await page.press("Cancel");
  });

  await t.test("filters come back after a reload and after Back", async () => {
    await page.tab.getByLabel("Time").selectOption("Last 7 days");
    await page.tab.reload();
    await total(1);
    await open(page, "overview");
    await page.tab.locator(".totals button", { hasText: "Allowed" }).click();
    await total(401);
    await page.tab.goBack();
    await page.tab.goBack();
    await total(1);
    assert.equal(await page.tab.getByLabel("Time").inputValue(), String(7 * 24 * 60));
    await page.press("Clear");
  });

  await t.test("a request to the gateway names its method once, and offers only what works", async () => {
    const gateway = box.spawn(CLI, ["gateway", "--listen", "127.0.0.1:0"]);
    let printed = "";
    gateway.stderr.on("data", (data) => (printed += data));
    const address = await until(() => /127\.0\.0\.1:[1-9]\d*(?=\D)/.exec(printed)?.[0], "the gateway's address");
    await fetch(`http://${address}/items`, { method: "POST" });
    await search("/items", 1);
    await page.click(row("/items"));
    await page.shows("Replay");
    assert.match(await details(), /A client sent POST \/items to/);
    assert.doesNotMatch(await details(), /Block this/);

    const garbled = wrapRecorder(box);
    garbled.send("not json");
    await garbled.end();
    await search("Unreadable message", 1);
    await page.click("[role=option]");
    await page.shows("Unreadable or over a limit");
    await settled(page);
    assert.doesNotMatch(await details(), /Replay|Block this|Allow this/);
  });

  await t.test("a time in a message is local", async () => {
    await open(page, "overview");
    await page.press("Pause");
    await page.press("For 5 minutes");
    await open(page, "activity");
    await search("paused", 1);
    const end = new Date(JSON.parse(box.read(".agent-firewall/settings.json")).paused_until);
    const inTokyo = end.toLocaleTimeString("en-GB", { timeZone: "Asia/Tokyo", timeStyle: "short" });
    assert.match(await page.text("[role=option]"), new RegExp(`until \\w+ \\d+, ${inTokyo}`));
  });

  assert.deepEqual(page.errors, []);
});
