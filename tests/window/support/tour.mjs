// Walks through every view and dialog, in the real window or in a browser, and stops at each for `visit(name)`.
import { setTimeout as sleep } from "node:timers/promises";

import { until } from "../../support/scratch.mjs";

export const open = (page, view) => page.click(`nav a[href="#/${view}"]`);
export const choose = (page, group, value) => page.click(`${group} input[value="${value}"]`);
export const tab = (page, value) => page.click(`input[name=tab][value="${value}"]`);

/** Waits until nothing is loading. */
export async function settled(page) {
  await sleep(60);
  await until(
    () => page.evaluate(() => !document.querySelector("[data-loading], [aria-busy=true]")),
    "the page to settle",
  );
}

const stopper = (page, visit) => async (name) => {
  await settled(page);
  await visit(name);
};

/** The views, which exist whatever the home holds. */
export async function tourViews(page, visit) {
  const stop = stopper(page, visit);
  const tabs = {
    policy: ["rules", "tools", "yaml", "team", "library", "history"],
    settings: ["general", "scorer", "listeners", "health"],
  };
  for (const view of ["overview", "sessions", "activity", "approvals", "servers", "policy", "settings"]) {
    await open(page, view);
    if (!tabs[view]) await stop(view);
    for (const section of tabs[view] ?? []) {
      await tab(page, section);
      await stop(`${view}-${section}`);
    }
  }
}

/** The panes, menus and dialogs, which need a seeded home. It saves nothing. */
export async function tourDetails(page, visit) {
  const stop = stopper(page, visit);
  const dialog = async (name) => {
    await page.find("dialog[open]");
    await stop(name);
    await page.keys("Escape");
  };

  await open(page, "overview");
  await page.click('//ol//button[contains(., "rm -rf")]');
  await page.press("Replay");
  await stop("activity-detail");
  await page.press("Allow this…");
  await dialog("activity-allow");
  await page.press("Presets");
  await stop("activity-menu");
  await page.keys("Escape");

  await open(page, "servers");
  await page.click("[data-server=files] > button");
  await stop("servers-detail");
  await page.press("Sandbox access…");
  await dialog("servers-grants");
  await page.press("Unprotect all");
  await dialog("servers-preview");
  await page.click('[aria-label="Actions for Cursor"]');
  await page.click('//*[@role="menuitem"][normalize-space()="Backups…"]');
  await dialog("servers-backups");

  await open(page, "policy");
  await choose(page, "[data-rule=drop_table]", "flag");
  await page.press("Try it");
  await page.type("textarea", "sudo rm -rf /var/lib");
  await page.find("[data-verdict=block]");
  await stop("policy-try");
  await page.keys("Escape");
  await page.press("Review and save…");
  await dialog("policy-review");
  await tab(page, "yaml");
  await focusEditor(page);
  await page.keys(["Control", "End"], ..."insp");
  await page.find("[data-severity=error]");
  await sleep(400);
  await stop("policy-error");
  await page.keys("Escape");
  await page.press("Discard");
  await page.click("[aria-label=Dismiss]");

  await open(page, "settings");
  await tab(page, "scorer");
  await page.click("input[name=scorer][value=typesafe]");
  await stop("settings-key");
}

export function focusEditor(page) {
  const focus = () => {
    const content = document.querySelector(".editor")?.shadowRoot.querySelector(".cm-content");
    content?.focus();
    return Boolean(content);
  };
  return until(() => page.evaluate(focus), "the editor");
}
