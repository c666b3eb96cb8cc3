import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { bash, claude, hook, KEY, TOKEN } from "../session/support.mjs";
import { wrapRecorder } from "../support/peer.mjs";
import { scratch, until } from "../support/scratch.mjs";
import { NOTES, PAGE, seedProject, seedSession } from "../window/support/session.mjs";
import { choose, open } from "../window/support/tour.mjs";
import { browse, serve } from "./dashboard.mjs";

const row = (text) => `//*[@role="option"][contains(., "${text}")]`;

test("sessions, undo and masking in a browser", async (t) => {
  const box = scratch(t);
  const notes = seedProject(box);
  seedSession(box);
  const page = await browse(t, box, await serve(box));

  await t.test("Overview leads with what mattered, and each number opens its events", async () => {
    for (const [key, text] of Object.entries({ saved: "rm notes.md", masked: "PAY_KEY", hijacks: "collect.example" })) {
      await open(page, "overview");
      await page.click(`//*[@data-highlight="${key}"][strong="1"]`);
      await page.find("[data-total='1']");
      await page.find(row(text));
    }
    await page.press("Clear");
    await page.tab.fill("input[type=search]", "$PAY_KEY");
    await page.find("[data-total='1']");
    await page.press("Clear");
  });

  await t.test("Undo in Activity puts a file back, and keeps the newer one", async () => {
    fs.writeFileSync(notes, "Newer.\n");
    assert.match(await page.text(`${row("rm notes.md")}/*[contains(@class, "folder")]`), /shop/);
    await page.click(row("rm notes.md"));
    await page.press("Undo");
    await until(() => fs.readFileSync(notes, "utf8") === NOTES);
    await page.press("Bring that back");
    await until(() => fs.readFileSync(notes, "utf8") === "Newer.\n");
    await page.click('[aria-label="Close details"]');
  });

  await t.test("a row shows the answer to a host's own prompt when it comes", async () => {
    const asked = claude(box).tries(...bash("git push origin later"));
    await page.find(`${row("origin later")}[contains(., "Asked")]`);
    asked.ran();
    await page.find(`${row("origin later")}[contains(., "Approved")]`);
  });

  await t.test("Activity offers to stop masking for one tool", async () => {
    const result = { content: [{ type: "text", text: `Made ${TOKEN}` }] };
    const peer = wrapRecorder(box, { flags: ["--name", "vault"], script: { new_token: result, other: result } });
    const isSeen = async (tool) => JSON.stringify(await peer.call(tool)).includes(TOKEN);
    assert.equal(await isSeen("new_token"), false);
    await page.click(`${row("new_token")}[contains(., "GitHub")]`);
    await page.press("Stop masking for this tool…");
    await page.press("Save policy");
    await until(() => isSeen("new_token"));
    assert.equal(await isSeen("other"), false);
    await page.tab.getByText("Stop masking for this tool…").waitFor({ state: "detached" });
  });

  await t.test("a story links a hijack to its source, and can show only what mattered", async () => {
    await open(page, "sessions");
    await page.click('//ul[@aria-label="Sessions"]//a[contains(., "7 calls")]');
    const touched = await page.text("[aria-label=Story] dl");
    assert.match(touched, /Contacted\s+docs\.example\.org\s+the Git remote origin$/, "the approved push, and not the held call");
    await choose(page, "[aria-label='Steps to show']", "notable");
    assert.equal(await page.tab.locator("[data-step]").count(), 5);
    await page.press("Show where it came from");
    assert.ok((await page.text("li.linked")).includes(PAGE));
  });

  await t.test("a secret that a host could not mask is named, to be rotated", async () => {
    const { payload } = claude(box);
    const failure = { tool_name: "Bash", tool_input: { command: "npm start" }, tool_use_id: "a", error: `bad key ${KEY}` };
    hook(box, "claude-code", payload("PostToolUseFailure", failure));
    await page.shows(/Rotate \$?PAY_KEY/);
  });

  assert.deepEqual(page.errors, []);
});
