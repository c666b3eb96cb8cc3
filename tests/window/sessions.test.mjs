import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { bash, KEY } from "../session/support.mjs";
import { desktop } from "../support/window.mjs";
import { audit } from "./support/audit.mjs";
import { NOTES, PAGE, seedProject, seedQuietSession, seedSession } from "./support/session.mjs";
import { open } from "./support/tour.mjs";

const step = (text) => `//li[@data-step][button[contains(., "${text}")]]`;

test("sessions", async (t) => {
  const desk = await desktop(t);
  const { box } = desk;
  const notes = seedProject(box);
  // Enough steps that the page behind the hijack is not among those that are drawn at first.
  const agent = seedSession(box, 200);
  seedQuietSession(box);
  const page = await desk.open();

  await t.test("from a session to an undo", async () => {
    await open(page, "sessions");
    await page.find(step("npm run lint"));
    await page.click('//ul[@aria-label="Sessions"]//a[contains(., "207 calls")]');
    assert.match(await page.text(step("git push")), /Approved/);
    assert.match(await page.text(step("id_ed25519")), /Blocked/);
    assert.match(await page.text("[data-masked]"), /PAY_KEY/);
    assert.match(await page.text("[aria-label=Story] dl"), /src\/cart\.ts[^]*docs\.example\.org/);
    assert.ok(!(await page.text()).includes(KEY));
    await page.find(`${step("rm notes.md")}//*[@data-saved]`);
    assert.deepEqual(await audit(page), []);

    assert.equal(fs.existsSync(notes), false);
    await page.press("Undo");
    await page.find('//*[@data-saved][contains(., "Put back")]');
    assert.equal(fs.readFileSync(notes, "utf8"), NOTES);
  });

  await t.test("an open session follows its agent", async () => {
    agent.tries(...bash("npm run build"));
    await page.find(step("npm run build"));
  });

  await t.test("from a held hijack to its source", async () => {
    assert.deepEqual(await page.all(step(PAGE)), []);
    await open(page, "overview");
    await page.click('//*[@data-highlight="hijacks"][strong="1"]');
    await page.find("[data-total='1']");
    await page.click("[role=option]");
    assert.match(await page.text("[aria-label='Event details']"), /collect\.example\.net appeared in/);
    await page.press("Show where it came from");
    assert.ok((await page.text("li.linked")).includes(PAGE));

    await page.click("li.linked > button");
    await page.shows("wanted to use its tool WebFetch");
  });
});
