// The page in the app's real window, over W3C WebDriver. A selector that starts with "/" or "(" is XPath; others are CSS.
import fs from "node:fs";

import { until } from "./scratch.mjs";

const ELEMENT = "element-6066-11e4-a52e-4f735466cecf";
const WORTH_RETRYING = /stale element|not interactable|click intercepted/;

export const KEYS = {
  Backspace: "\uE003",
  Tab: "\uE004",
  Enter: "\uE007",
  Shift: "\uE008",
  Control: "\uE009",
  Escape: "\uE00C",
  Space: "\uE00D",
  End: "\uE010",
  Home: "\uE011",
  ArrowLeft: "\uE012",
  ArrowUp: "\uE013",
  ArrowRight: "\uE014",
  ArrowDown: "\uE015",
};

async function send(method, url, body) {
  const response = await fetch(url, { method, body: JSON.stringify(body), signal: AbortSignal.timeout(120_000) });
  const { value } = await response.json();
  if (!response.ok) throw new Error(`${value.error}: ${value.message}`);
  return value;
}

/** Runs in the page. */
function cancelStrayClick(node) {
  window.hasMissed = false;
  window.aim = new AbortController();
  const check = (event) => {
    window.hasMissed = !event.composedPath().includes(node);
    if (!window.hasMissed) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  window.addEventListener("click", check, { capture: true, once: true, signal: window.aim.signal });
}

export class Page {
  #session;

  static async connect(driver, binary) {
    await until(() => send("GET", `${driver}/status`).catch(() => false), "WebKitWebDriver");
    const capabilities = { alwaysMatch: { "webkitgtk:browserOptions": { binary, args: [] } } };
    const page = new Page();
    page.#session = `${driver}/session/${(await send("POST", `${driver}/session`, { capabilities })).sessionId}`;
    return page;
  }

  #post(route, body = {}) {
    return send("POST", this.#session + route, body);
  }

  /** Runs a function, which may be async, or a function's body, in the page. */
  evaluate(code, ...args) {
    const script = typeof code === "function" ? `return (${code})(...arguments)` : code;
    return this.#post("/execute/sync", { script, args });
  }

  /** What matches now. The elements can be passed to `evaluate`. */
  all(selector) {
    return this.#post("/elements", { using: /^[/(]/.test(selector) ? "xpath" : "css selector", value: selector });
  }

  /** Waits for an element. */
  find(selector) {
    return this.#withElement(selector, (element) => element);
  }

  async #withElement(selector, action) {
    const attempt = async () => {
      const [element] = await this.all(selector);
      try {
        return element && { value: await action(element) };
      } catch (error) {
        if (!WORTH_RETRYING.test(error.message)) throw error;
      }
    };
    const { value } = await until(attempt, selector).catch(async (cause) => {
      throw new Error(`${cause.message}\nThe page reads:\n${await this.evaluate(() => document.body.innerText)}`);
    });
    return value;
  }

  /** The page may move between aiming and clicking. A click that lands elsewhere is cancelled, and made again. */
  click(selector) {
    return this.#withElement(selector, async (element) => {
      await this.evaluate(cancelStrayClick, element);
      await this.#post(`/element/${element[ELEMENT]}/click`).finally(() => this.evaluate(() => window.aim.abort()).catch(() => {}));
      // The click may have closed the page.
      if (await this.evaluate(() => window.hasMissed).catch(() => false)) throw new Error("element click intercepted");
    });
  }

  /** Clicks the enabled button or link with exactly this text. */
  press(text) {
    return this.click(`//*[self::button or self::a][not(@disabled)][normalize-space()="${text}"]`);
  }

  type(selector, text) {
    return this.#withElement(selector, (element) => this.#post(`/element/${element[ELEMENT]}/value`, { text }));
  }

  text(selector = "body") {
    return this.#withElement(selector, (element) => this.evaluate((node) => node.innerText, element));
  }

  /** Waits until the page shows this text. */
  shows(text) {
    return this.find(`//body[contains(normalize-space(), "${text}")]`);
  }

  /** Real key presses, in turn. Each is a character, a name from `KEYS`, or a list of those held together. */
  keys(...presses) {
    const actions = presses.flatMap((press) => {
      const values = [press].flat().map((key) => KEYS[key] ?? key);
      const all = (type) => values.map((value) => ({ type, value }));
      return [...all("keyDown"), ...all("keyUp").reverse()];
    });
    return this.#post("/actions", { actions: [{ type: "key", id: "keyboard", actions }] });
  }

  async resize(width, height) {
    await this.#post("/window/rect", { width, height });
    const fits = () => this.evaluate((w, h) => window.innerWidth === w && window.innerHeight === h, width, height);
    await until(fits, `a page of ${width} by ${height}`);
  }

  async screenshot(file) {
    fs.writeFileSync(file, await send("GET", `${this.#session}/screenshot`), "base64");
  }
}
