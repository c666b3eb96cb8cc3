// @ts-check
// Photographs every view, light and dark, empty and full, small and large.
// usage: node tests/window/screenshots.mjs FOLDER [--browser] [--only PATTERN]
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { parseArgs } from "node:util";

import { browse, serve } from "../browser/dashboard.mjs";
import { wrapRecorder } from "../support/peer.mjs";
import { scratch } from "../support/scratch.mjs";
import { desktop } from "../support/window.mjs";
import { seedDay, seedHosts, seedTrouble, seedWithheldTool } from "./support/seed.mjs";
import { open, settled, tourDetails, tourViews } from "./support/tour.mjs";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { browser: { type: "boolean" }, only: { type: "string", default: "" } },
});
const [folder = "target/screenshots"] = positionals;
const SIZES = [
  [900, 600],
  [1440, 900],
];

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

scene("full", seedDay, async ({ box, page }, shoot) => {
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
    command: "git fetch && git push --force origin main",
  });
  await page.find("dialog[open]");
  await shoot("prompt");
  await page.evaluate(() => void (location.hash = "#/approvals"));
  await shoot("held");
  await page.press("Deny");
  await held;
});
