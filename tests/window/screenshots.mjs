// @ts-check
// Photographs every view, light and dark, empty and full, small and large.
// usage: node tests/window/screenshots.mjs FOLDER [--browser] [--only PATTERN] [--size 1180x760]...
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";

import { browse, serve } from "../browser/dashboard.mjs";
import { wrapRecorder } from "../support/peer.mjs";
import { scratch } from "../support/scratch.mjs";
import { desktop } from "../support/window.mjs";
import { seedDay, seedHosts, seedTraffic, seedTrouble, seedWithheldTool } from "./support/seed.mjs";
import { seedProject, seedQuietSession, seedSession } from "./support/session.mjs";
import { choose, open, settled, tab, tourDetails, tourViews } from "./support/tour.mjs";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    browser: { type: "boolean" },
    only: { type: "string", default: "" },
    size: { type: "string", multiple: true, default: ["900x600", "1440x900"] },
  },
});
const [folder = "target/screenshots"] = positionals;
const PAINT_MS = 250;
const SIZES = values.size.map((size) => size.split("x").map(Number));

/**
 * @param {import("node:test").TestContext} t
 * @param {string} theme
 * @param {(box: ReturnType<typeof scratch>) => unknown} fill
 */
async function start(t, theme, fill) {
  if (values.browser) {
    const box = scratch(t);
    await fill(box);
    return { box, page: await browse(t, box, await serve(box), { colorScheme: theme }) };
  }
  const desk = await desktop(t, { onboarded: false });
  await fill(desk.box);
  return { box: desk.box, page: await desk.open(theme === "dark" ? { GTK_THEME: "Adwaita:dark" } : {}) };
}

/**
 * @param {string} home What the home folder holds.
 * @param {(box: ReturnType<typeof scratch>) => unknown} fill
 * @param {(started: Awaited<ReturnType<typeof start>>, shoot: (name: string) => Promise<void>) => Promise<void>} walk
 */
function scene(home, fill, walk) {
  for (const theme of ["light", "dark"].filter((theme) => new RegExp(values.only).test(`${home}-${theme}`))) {
    test(`${home}-${theme}`, async (t) => {
      const started = await start(t, theme, fill);
      await walk(started, async (name) => {
        for (const [width, height] of SIZES) {
          await started.page.resize(width, height);
          await settled(started.page);
          await sleep(PAINT_MS);
          await started.page.screenshot(path.join(folder, `${home}-${theme}-${width}-${name}.png`));
        }
      });
    });
  }
}

fs.mkdirSync(folder, { recursive: true });

scene(
  "empty",
  () => {},
  async ({ page }, shoot) => {
    if (!values.browser) {
      await page.shows("No agents found yet");
      await shoot("welcome");
      await page.press("Continue");
    }
    await tourViews(page, shoot);
  },
);

scene("first", seedHosts, async ({ page }, shoot) => {
  await page.shows("Cursor");
  await shoot("welcome");
  await page.press("Preview changes");
  await shoot("preview");
  await page.press("Protect");
  await page.find("[data-self-test]");
  await shoot("proof");
});

/** @param {ReturnType<typeof scratch>} box */
async function seedWorkingDay(box) {
  await seedDay(box);
  seedProject(box);
  seedQuietSession(box);
  seedSession(box);
}

scene("full", seedWorkingDay, async ({ box, page }, shoot) => {
  if (!values.browser) await page.press("Skip for now");
  await shoot("calm");
  await open(page, "activity");
  await page.click("[role=option][data-decision=blocked]");
  await shoot("calm-activity");
  seedTrouble(box);
  await seedWithheldTool(box);
  await tourViews(page, shoot);
  await tourDetails(page, shoot);
  if (values.browser) return;
  await open(page, "overview");
  const held = wrapRecorder(box, { flags: ["--host", "cursor", "--name", "terminal"] }).call("run_command", {
    command: "git push --force origin main && echo export PATH=~/bin >> ~/.bashrc",
  });
  await page.find("dialog[open]");
  await page.find("dialog [aria-disabled=false]");
  await shoot("prompt");
  await page.evaluate(() => void (location.hash = "#/approvals"));
  await shoot("held");
  await page.press("Deny");
  await held;
});

scene("states", seedDay, async ({ box, page }, shoot) => {
  if (!values.browser) await page.press("Skip for now");
  await choose(page, "[aria-label=Mode]", "observe");
  await page.shows("Only watching");
  await seedTraffic(box, 40);
  await shoot("observing");
  await page.press("Pause");
  await page.press("For 5 minutes");
  await shoot("paused");
  await page.click("main [role=switch]");
  await shoot("off");
  await page.click("main [role=switch]");

  await choose(page, "[aria-label=Mode]", "contain");
  await page.shows("Containing");
  const peer = wrapRecorder(box, { flags: ["--host", "cursor", "--name", "terminal"] });
  await peer.call(`<b>read</b>\u202Etxt.${"long_".repeat(30)}`, { path: "~/.ssh/id_rsa", note: "word ".repeat(400) });
  await open(page, "servers");
  await page.click("[data-server=terminal] > button");
  await shoot("sandbox");
  await open(page, "activity");
  await page.click("[role=option][data-decision=blocked]");
  await shoot("long-text");
  await page.type("input[type=search]", "Suspicious");
  await page.click("[role=option][data-decision=flagged]");
  await shoot("flagged");
  await page.type("input[type=search]", " nowhere");
  await shoot("no-match");

  await open(page, "policy");
  await choose(page, "[data-rule=drop_table]", "flag");
  await page.shows("Unsaved changes");
  box.policy("version: 1\ntoolz: {}\n");
  await page.shows("The policy file changed");
  await shoot("overtaken");
  await page.press("Use the file");
  await shoot("broken-policy");
  await tab(page, "history");
  await shoot("history");
  await open(page, "overview");
  await shoot("broken-overview");
});
