// The UI as `serve --ui` offers it, in Chromium, behind the same methods as the real window's page.
import { execFileSync } from "node:child_process";

import { chromium } from "playwright-core";

import { CLI, until } from "../support/scratch.mjs";

/** Starts the dashboard and gives the address that it prints. */
export async function serve(box, flags = ["--policy-write"]) {
  const server = box.spawn(CLI, ["serve", "--listen", "127.0.0.1:0", "--ui", "127.0.0.1:0", ...flags]);
  let printed = "";
  server.stderr.on("data", (data) => (printed += data));
  return until(() => printed.match(/http:\S+token=\S+(?=\s)/)?.[0], "the dashboard's address");
}

/** Opens `address`. The page's `errors` collects exceptions and breaches of the content security policy. */
export async function browse(t, box, address, options = {}) {
  const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath, env: { ...box.env, HOME: box.path("browser") } });
  t.after(() => browser.close());
  const tab = await browser.newPage({ viewport: { width: 1180, height: 760 }, ...options });
  const errors = [];
  tab.on("pageerror", (error) => errors.push(error.message));
  tab.on("console", (line) => line.text().includes("Content Security Policy") && errors.push(line.text()));
  await tab.goto(address);

  const first = (selector) => tab.locator(selector).first();
  return {
    tab,
    errors,
    evaluate: (code, argument) => tab.evaluate(code, argument),
    find: (selector) => first(selector).waitFor({ state: "attached" }),
    click: (selector) => first(selector).click(),
    press: (text) => first(`//*[self::button or self::a][normalize-space()="${text}"]`).click(),
    type: (selector, text) => first(selector).pressSequentially(text),
    text: (selector = "body") => first(selector).innerText(),
    shows: (text) => tab.getByText(text).first().waitFor(),
    async keys(...presses) {
      for (const press of presses) await tab.keyboard.press([press].flat().join("+"));
    },
    resize: (width, height) => tab.setViewportSize({ width, height }),
    screenshot: (path) => tab.screenshot({ path }),
  };
}
