// @ts-check
// node scripts/icons.mjs: draws every file in icons/. The mark is a shell prompt meeting a wall, on a shield.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

import { nodeTool, ROOT, run } from "./lib/run.mjs";

const SHIELD = "M32 2 58 11v20c0 15-10.5 25.5-26 31C16.5 56.5 6 46 6 31V11z";
const PROMPT_AT_WALL = "m20 21 10 9-10 9M42 18v24";
const [BLUE, AMBER, GREY, RED] = ["#2f6ae0", "#c97c00", "#7b808a", "#dd4449"];

/** The tray's states differ in shape as well as in colour. */
const TRAY = {
  enforcing: [BLUE, PROMPT_AT_WALL],
  containing: [BLUE, "M20 19h24v24H20zM32 31h0"],
  observing: [AMBER, "M15 30c9-14 25-14 34 0-9 14-25 14-34 0zM32 30h0"],
  paused: [GREY, "M25 20v21M39 20v21"],
  off: [GREY, "m22 20 20 20M42 20 22 40"],
  attention: [RED, "M32 16v17M32 44h0"],
  asking: [AMBER, "M24 23c0-10 16-10 16 0 0 6-8 6-8 12M32 45h0"],
};

/** @param {string} body */
const svg = (body) => `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 64 64">${body}</svg>\n`;

/**
 * @param {string} fill
 * @param {string} glyph
 * @param {string} ink
 */
const shield = (fill, glyph, ink) =>
  `<path fill="${fill}" d="${SHIELD}"/>` +
  `<path fill="none" stroke="${ink}" stroke-width="6" stroke-linecap="round" stroke-linejoin="round" d="${glyph}"/>`;

const APP = svg(
  '<linearGradient id="sky" x2="0" y2="1"><stop stop-color="#3b7cf5"/><stop offset="1" stop-color="#173c96"/></linearGradient>' +
    '<rect x="4" y="4" width="56" height="56" rx="13" fill="url(#sky)"/>' +
    `<g transform="translate(11.5 12) scale(.64)">${shield("#fff", PROMPT_AT_WALL, "#1f4fb8")}</g>`,
);

const work = fs.mkdtempSync(path.join(os.tmpdir(), "icons-"));

/**
 * @param {string} drawing
 * @param {string[]} options
 * @param {Record<string, string>} kept Tauri's file names, and ours.
 */
function render(drawing, options, kept) {
  const source = path.join(work, "source.svg");
  fs.writeFileSync(source, drawing);
  run([...nodeTool("@tauri-apps/cli", "tauri"), "icon", source, "--output", work, ...options], { stdio: "ignore" });
  for (const [from, to] of Object.entries(kept)) fs.copyFileSync(path.join(work, from), path.join(ROOT, "icons", to));
}

const APP_FILES = ["32x32.png", "128x128.png", "icon.png", "icon.icns", "icon.ico"];
render(APP, [], { ...Object.fromEntries(APP_FILES.map((name) => [name, name])), "source.svg": "icon.svg" });
for (const [state, [fill, glyph]] of Object.entries(TRAY)) {
  render(svg(shield(fill, glyph, "#fff")), ["--png", "64"], { "64x64.png": `tray/${state}.png` });
}
fs.rmSync(work, { recursive: true });
