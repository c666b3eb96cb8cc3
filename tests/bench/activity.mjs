// @ts-check
// The backend of the Activity view, through the dashboard: queries at 100,000 events and at ten times that, how soon an
// event is announced, and what watching costs while nothing happens.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { BIN, median, rounded, scratchHome } from "./lib/bench.mjs";
import { call, session } from "./lib/session.mjs";

const SIZES = (process.env.EVENTS ?? "100000,1000000").split(",").map(Number);
const IDLE_SECONDS = 10;
const { home, env } = scratchHome();
fs.mkdirSync(path.join(home, ".agent-firewall"));
fs.writeFileSync(path.join(home, ".agent-firewall/settings.json"), '{"retention": {"max_events": 10000000}}');

const dashboard = spawn(BIN, ["serve", "--no-proxy", "--ui", "127.0.0.1:0", "--api-token", "bench"], { env });
process.on("exit", () => dashboard.kill());
const origin = /http:\/\/[^/]+/.exec(String(await once(dashboard.stderr, "data")))?.[0];

/** @param {object} request */
async function rpc(request) {
  const response = await fetch(`${origin}/api/rpc?token=bench`, { method: "POST", body: JSON.stringify(request) });
  assert.equal(response.status, 200);
  return response.json();
}

/** @param {() => Promise<unknown>} work */
async function milliseconds(work) {
  const samples = [];
  for (let round = 0; round < 7; round++) {
    const started = performance.now();
    await work();
    samples.push(performance.now() - started);
  }
  return rounded(median(samples));
}

/** @param {number} from @param {number} to */
async function fill(from, to) {
  const wrapper = session(env, ["--name", "files", "--host", "cursor"]);
  for (let first = from; first < to; first += 5000) {
    const ids = Array.from({ length: Math.min(5000, to - first) }, (_, index) => first + index);
    await wrapper.exchange(ids.map((id) => call(id, `Open src/module_${id % 500}/index.ts and list what it exports`)));
  }
  await wrapper.close();
}

/** @param {object} filter */
const page = (filter) => ({ op: "events", filter, limit: 200 });
const QUERIES = {
  "baseline: a request that reads nothing": { op: "about" },
  "first page, and the count": page({}),
  "filter that matches none": page({ decisions: ["blocked"], server: "files" }),
  "search that matches 1 in 500": page({ search: "module_77/" }),
  "search for two words": page({ search: "exports module_77/" }),
  "search that matches none": page({ search: "index.rs" }),
  "chart and top lists": { op: "stats", filter: {}, seconds: 60 },
  "the filters' menus": { op: "facets" },
  "impact on 5,000 calls": { op: "impact", yaml: "tools: {deny: [echo]}" },
};

/** @type {Record<string, Record<string, number>>} */
const table = {};
for (const [index, size] of SIZES.entries()) {
  await fill(SIZES[index - 1] ?? 0, size);
  assert.equal((await rpc(page({}))).total, size);
  for (const [name, request] of Object.entries(QUERIES)) {
    (table[name] ??= {})[`ms at ${size.toLocaleString("en")} events`] = await milliseconds(() => rpc(request));
  }
}
console.table(table);

const notices = (await fetch(`${origin}/api/notices?token=bench`)).body?.pipeThrough(new TextDecoderStream()).getReader();
const wrapper = session(env);
let marks = 0;
const announced = await milliseconds(async () => {
  const mark = `mark-${++marks}`;
  await wrapper.exchange([call(1, mark)]);
  for (let text = ""; !text.includes(mark); ) text += (await notices?.read())?.value ?? assert.fail("the stream ended");
});

/** The time that the dashboard's threads have run, in nanoseconds. */
function busy() {
  const tasks = `/proc/${dashboard.pid}/task`;
  const times = fs.readdirSync(tasks).map((task) => parseInt(fs.readFileSync(`${tasks}/${task}/schedstat`, "utf8")));
  return times.reduce((sum, time) => sum + time);
}
// Threads that served the queries end after ten idle seconds, and their time would leave the sum.
await sleep(11_000);
const before = busy();
await sleep(IDLE_SECONDS * 1000);
console.table({
  "from an allowed call to its notice, ms": announced,
  "idle, % of a core": rounded((busy() - before) / 1e7 / IDLE_SECONDS),
});
await wrapper.close();
await notices?.cancel();
dashboard.kill();
