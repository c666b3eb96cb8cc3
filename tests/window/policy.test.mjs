import assert from "node:assert/strict";
import { test } from "node:test";

import { until } from "../support/scratch.mjs";
import { desktop } from "../support/window.mjs";
import { startClient } from "./support/client.mjs";
import { choose, focusEditor, open, tab } from "./support/tour.mjs";

const ORIGINAL = "# Mine, keep it.\nversion: 1\n";

test("policy", async (t) => {
  const desk = await desktop(t);
  const { box } = desk;
  box.policy(ORIGINAL);
  const saved = () => box.read(".agent-firewall/policy.yaml");
  const page = await desk.open();
  const client = await startClient(t, box);
  const inEditor = (selector) =>
    page.evaluate((css) => document.querySelector(".editor")?.shadowRoot.querySelector(css)?.innerText, selector);
  const typeAtEnd = async (...keys) => {
    await focusEditor(page);
    await page.keys(["Control", "End"], ...keys);
  };

  await t.test("edit, impact, save, rollback", async () => {
    for (const command of ["ls", "pwd", "date"]) assert.equal(await client.run(command), "passed");
    await until(() => box.events().filter(({ name }) => name === "run_command").length >= 3);
    await open(page, "policy");
    await tab(page, "yaml");
    await typeAtEnd(..."tools: {deny: [run_command]}");
    await page.shows("1 line added, 0 removed");

    await open(page, "overview");
    await open(page, "policy");
    await page.press("Review and save…");
    assert.match(await page.text("[data-impact]"), /would have blocked 3 and allowed 0 of your last 3 calls/);
    assert.equal((await page.all("[data-impact] li")).length, 3);
    assert.match(await page.text("dialog .diff .added"), /deny: \[run_command\]/);
    assert.equal(saved(), ORIGINAL);
    await page.press("Save policy");
    await until(async () => (await client.run("ls")).startsWith("firewall BLOCK [policy]"));

    await tab(page, "history");
    await page.click("[aria-label=Versions] input[value='1']");
    assert.match(await page.text(".diff .removed"), /deny: \[run_command\]/);
    await page.press("Roll back to this version");
    await until(async () => (await client.run("ls")) === "passed");
    assert.equal(saved(), ORIGINAL);
  });

  await t.test("the editor is styled under the CSP, completes, and points at errors and warnings", async () => {
    await tab(page, "yaml");
    await typeAtEnd(..."rul");
    const display = () =>
      getComputedStyle(document.querySelector(".editor").shadowRoot.querySelector(".cm-scroller")).display;
    assert.equal(await page.evaluate(display), "flex");
    await until(async () => (await inEditor(".cm-tooltip-autocomplete"))?.includes("rules"), "a completion");

    await page.keys(..."z: 1");
    await until(
      async () => /rulz[^]*Line 3, column 1/.test(await page.text("[data-severity=error]")),
      "the error's place",
    );
    assert.equal(await inEditor(".cm-lintRange-error"), "rulz");
    await page.find('//button[@disabled][normalize-space()="Review and save…"]');
    await page.press("Discard");

    await typeAtEnd(...'tools: {allow: [run_command], deny: ["run_*"]}');
    assert.match(await page.text("[data-severity=warning]"), /Line 3/);
    await page.press("Discard");
  });

  await t.test("the simple view edits the same YAML, and the try box follows the draft", async () => {
    await tab(page, "rules");
    await page.press("Try it");
    await page.type("textarea", "rm -rf ~/photos");
    await page.find("[data-verdict=block]");
    await choose(page, "[data-rule=rm_rf]", "ask");
    await page.find("[data-verdict=ask]");
    await page.press("Try it");
    await page.press("Review and save…");
    await page.press("Save policy");
    await until(() => /^# Mine, keep it\.[^]*rm_rf: ask/.test(saved()));
  });

  await t.test("an edit made outside is noticed, and overwritten only on request", async () => {
    await choose(page, "[data-rule=rm_rf]", "flag");
    await page.shows("Unsaved changes");
    box.policy("# Edited outside.\nversion: 1\n");
    await page.shows("The policy file changed while you were editing");
    await page.press("Review and save…");
    assert.match(await page.text("dialog .diff .removed"), /Edited outside/);
    await page.find('//button[@disabled][normalize-space()="Save policy"]');
    await page.click("dialog input[type=checkbox]");
    assert.match(saved(), /Edited outside/);
    await page.press("Save policy");
    await until(() => saved().includes("rm_rf: flag"));
  });

  await t.test("Learn proposes what the server was seen doing", async () => {
    await tab(page, "tools");
    await page.press("Learn from activity…");
    assert.match(await page.text("dialog .diff"), /allow:[^]*run_command/);
    await page.press("Cancel");
  });

  await t.test("a template from the library shows its diff and can be used", async () => {
    await tab(page, "library");
    assert.ok((await until(() => page.all("[aria-label=Templates] input").then((all) => all.length))) >= 8);
    await page.click("[aria-label=Templates] input[value='1']");
    await page.find(".diff .removed");
    await page.press("Use this template…");
    await page.press("Save policy");
    await page.shows("This is your current policy");
    assert.doesNotMatch(saved(), /Mine, keep it/);
  });
});
