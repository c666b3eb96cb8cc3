import assert from "node:assert/strict";
import { test } from "node:test";

import { scratch, until } from "../support/scratch.mjs";
import { audit } from "../window/support/audit.mjs";
import { seedDay, seedHosts, seedTrouble, seedWithheldTool } from "../window/support/seed.mjs";
import { seedProject, seedSession } from "../window/support/session.mjs";
import { open, settled, tourDetails, tourViews } from "../window/support/tour.mjs";
import { browse, serve } from "./dashboard.mjs";

/** The controls that no run of Tab presses reaches. A radio group and the chart each count as one stop. */
async function unreachable(page) {
  const stops = await page.evaluate(() => {
    const scope = document.querySelector("dialog[open]") ?? document;
    const controls = scope.querySelectorAll(
      "a[href], button:enabled, input:enabled, select, textarea, summary, [role=listbox]",
    );
    const elsewhere = "[type=radio]:not(:checked), .plot button:not(:last-child), [role=menuitem]";
    const unvisited = new Set(
      [...controls].filter((control) => control.checkVisibility() && !control.matches(elsewhere)),
    );
    window.unvisited = unvisited;
    window.focused = document.activeElement;
    document.onkeyup = () => unvisited.delete(document.activeElement);
    return unvisited.size + scope.querySelectorAll("[tabindex='0']").length;
  });
  await page.keys(...Array(stops + 4).fill("Tab"));
  return page.evaluate(() => {
    window.focused.focus();
    return [...window.unvisited].map((control) => control.outerHTML);
  });
}

test("the first run and the empty views pass axe, and the first run works by keyboard", async (t) => {
  const box = scratch(t);
  seedHosts(box);
  const page = await browse(t, box, await serve(box));
  const check = async (name) => assert.deepEqual(await audit(page), [], name);
  await page.shows("Cursor");
  await check("welcome");
  await page.keys("Tab", "Tab", "Tab", "Tab", "Enter");
  await page.find("[data-self-test=blocked]");
  await check("proof");
  assert.deepEqual(await unreachable(page), []);
  await page.press("Done");
  await page.find("nav");
  for (const view of ["overview", "sessions", "activity", "approvals"]) {
    await open(page, view);
    await settled(page);
    await check(view);
  }
});

test("a full home", async (t) => {
  const box = scratch(t);
  await seedDay(box, 120);
  await seedWithheldTool(box);
  seedTrouble(box);
  seedProject(box);
  seedSession(box);
  const page = await browse(t, box, await serve(box), { viewport: { width: 900, height: 600 } });
  const focused = () =>
    page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent.trim());

  await t.test("every view and dialog passes axe, light and dark, and Tab reaches every control", async () => {
    const findings = [];
    const note = (name, found) => findings.push(...found.map((finding) => `${name}: ${finding}`));
    async function inBothThemes(name) {
      note(name, await audit(page));
      await page.tab.emulateMedia({ colorScheme: "dark" });
      note(`${name}, dark`, await audit(page, { runOnly: ["color-contrast", "link-in-text-block"] }));
      await page.tab.emulateMedia({ colorScheme: "light" });
    }
    await tourViews(page, async (name) => {
      await inBothThemes(name);
      note(`${name}, by Tab`, await unreachable(page));
    });
    await tourDetails(page, inBothThemes);
    assert.deepEqual(findings, []);
    assert.deepEqual(page.errors, []);
  });

  await t.test("/ searches, arrows move through rows, Enter opens and Escape closes", async () => {
    await page.keys("/");
    await until(async () => (await focused()) === "Search activity");
    await page.press("Clear");
    await page.keys("/");
    await page.keys(..."DROP");
    await page.find('//*[@role="option"][1][contains(., "DROP TABLE")]');
    await settled(page);
    await page.keys("ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp", "Enter");
    await page.find("[role=option][aria-posinset='1'][aria-selected=true]");
    await page.shows("called query on postgres");
    await page.keys("Escape");
    await page.tab.getByLabel("Event details").waitFor({ state: "detached" });
    assert.equal(await focused(), "Events");
  });

  await t.test("a menu and a dialog give the focus back", async () => {
    await page.keys("/", "Tab", "Enter", "ArrowUp", "Enter");
    await page.find("dialog[open]");
    await page.keys(..."Drops", "Enter");
    await until(async () => (await focused()) === "Presets");
    assert.match(box.read(".agent-firewall/settings.json"), /Drops/);
  });

  await t.test("a rule is changed and saved without the mouse", async () => {
    await page.keys(["Alt", "5"]);
    await page.find("[data-rule]");
    await until(async () => {
      await page.keys("Tab");
      return page.evaluate(() => document.activeElement.matches("[data-rule=rm_rf] input"));
    });
    await page.keys("ArrowRight");
    await page.shows("Unsaved changes");
    await page.keys(["Control", "s"]);
    await page.find("[data-impact]");
    await until(() => page.keys("Tab").then(async () => (await focused()) === "Save policy"));
    await page.keys("Enter");
    await page.shows("The policy is saved");
    assert.match(box.read(".agent-firewall/policy.yaml"), /rm_rf: ask/);
  });
});
