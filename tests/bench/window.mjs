// @ts-check
// In the real window, on a log of 100,000 events: how soon a new event is drawn, and how long a filter takes.
import { setTimeout as sleep } from "node:timers/promises";

import { BIN, median } from "./lib/bench.mjs";

process.env.AGENT_FIREWALL_BIN = BIN;
process.env.AGENT_FIREWALL_APP ??= `${BIN}-app`;
const { toolCall, wrapRecorder } = await import("../support/peer.mjs");
const { desktop } = await import("../support/window.mjs");

const [EVENTS, SERVERS, BATCH, ROUNDS] = [100_000, 4, 1000, 11];
const [MAX_SHOWN_MS, MAX_FILTER_MS] = [200, 100];
const SHOWN = { "an allowed call is drawn": "echo", "a blocked call is drawn": "rm -rf ~/" };
const FILTERS = {
  "search, many matches": ["Search activity", "module"],
  "search, one match": ["Search activity", "module-12345.ts server-2"],
  "search, no match": ["Search activity", "nowhere"],
  decision: ["Decision", "blocked"],
  server: ["Filter by server", "server-1"],
  rule: ["Filter by rule", "secret_leak"],
  time: ["Time", "60"],
};

/** @param {Parameters<typeof wrapRecorder>[0]} box */
async function fill(box) {
  for (let server = 0; server < SERVERS; server++) {
    const peer = wrapRecorder(box, { flags: ["--host", "cursor", "--name", `server-${server}`] });
    for (let id = 1; id <= EVENTS / SERVERS; id++) {
      peer.send(toolCall(id, "read_file", { path: id % 100 ? `/srv/shop/src/module-${id}.ts` : "~/.ssh/id_rsa" }));
      if (id % BATCH === 0) await peer.reply(id - 1);
    }
    await peer.end();
  }
}

/** In the page: sets `window.drawn` to the time of the first frame that holds `text`. */
function awaitRow(/** @type {string} */ text) {
  const drawn = new Promise((resolve) => {
    const check = () =>
      document.querySelector("[role=listbox]")?.textContent?.includes(text)
        ? resolve(Date.now())
        : requestAnimationFrame(check);
    check();
  });
  Object.assign(window, { drawn });
}

/** In the page: sets a filter, and gives the time until the frame that holds its result. */
async function timeFilter(/** @type {string} */ label, /** @type {string} */ value) {
  const control = /** @type {HTMLInputElement} */ (document.querySelector(`[aria-label="${label}"]`));
  const started = performance.now();
  control.value = value;
  for (const type of ["input", "change"]) control.dispatchEvent(new Event(type, { bubbles: true }));
  do await new Promise(requestAnimationFrame);
  while (document.querySelector(".panes[aria-busy=true]"));
  return performance.now() - started;
}

/**
 * @param {number} limit
 * @param {(round: number) => Promise<number>} once
 */
async function measure(limit, once) {
  const times = [];
  for (let round = 0; round < ROUNDS; round++) times.push(await once(round));
  return { "p50 ms": Math.round(median(times)), "max ms": Math.round(Math.max(...times)), "target ms": limit };
}

/** @type {(() => unknown)[]} */
const cleanups = [];
const desk = await desktop({ after: (/** @type {() => unknown} */ cleanup) => cleanups.push(cleanup) });
try {
  await fill(desk.box);
  const page = await desk.open();
  await page.click('nav a[href="#/activity"]');
  console.log(await page.text("[data-total]"));

  /** @type {Record<string, Awaited<ReturnType<typeof measure>>>} */
  const rows = {};
  rows["baseline: the first page, unfiltered"] = await measure(MAX_FILTER_MS, () =>
    page.evaluate(timeFilter, "Search activity", ""),
  );
  const peer = wrapRecorder(desk.box);
  await peer.call("warm_up");
  for (const [name, command] of Object.entries(SHOWN)) {
    rows[name] = await measure(MAX_SHOWN_MS, async (round) => {
      const text = `${command} marker-${round}.`;
      await page.evaluate(awaitRow, text);
      await sleep(300 + round * 17); // Out of step with any timer on the way.
      const sent = Date.now();
      peer.send(toolCall(text, "run_command", { command: text }));
      return (await page.evaluate("return window.drawn")) - sent;
    });
  }
  for (const [name, [label, value]] of Object.entries(FILTERS)) {
    rows[`filter: ${name}`] = await measure(MAX_FILTER_MS, async () => {
      const took = await page.evaluate(timeFilter, label, value);
      await page.evaluate(timeFilter, label, "");
      await sleep(200); // With no GPU, painting that frame takes the processor from the next round.
      return took;
    });
  }
  console.table(rows);
  if (Object.values(rows).some((row) => row["p50 ms"] > row["target ms"])) process.exitCode = 1;
} finally {
  for (const cleanup of cleanups) await cleanup();
}
