// What the app costs while nothing happens: CPU and memory of all its processes, with and without the window.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

import { ROOT } from "./lib/bench.mjs";

process.env.AGENT_FIREWALL_APP ??= `${ROOT}target/release/agent-firewall-app`;
const { desktop } = await import("../support/window.mjs");

const SECONDS = 15;
const TICKS_A_SECOND = Number(execFileSync("getconf", ["CLK_TCK"]));

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const proc = (pid, file) => fs.readFileSync(`/proc/${pid}/${file}`, "utf8");
/** User and system time, the 14th and 15th fields. */
const ticks = (pid) => sum(proc(pid, "stat").split(") ").at(-1).split(" ").slice(11, 13).map(Number));
const mebibytes = (pid, key) => Number(proc(pid, "smaps_rollup").match(`${key}: +(\\d+)`)[1]) / 1024;

async function measure(desk, app) {
  // With no GPU, a new window goes on painting for several seconds.
  await sleep(10_000);
  const pids = await desk.processesOf(app).then((processes) => processes.map(({ pid }) => pid));
  const before = sum(pids.map(ticks));
  await sleep(SECONDS * 1000);
  const memory = (key) => Math.round(sum(pids.map((pid) => mebibytes(pid, key))));
  const cpu = (100 * (sum(pids.map(ticks)) - before)) / TICKS_A_SECOND / SECONDS;
  return { processes: pids.length, "CPU %": Number(cpu.toFixed(2)), "RSS MiB": memory("Rss"), "PSS MiB": memory("Pss") };
}

const cleanups = [];
const desk = await desktop({ after: (cleanup) => cleanups.push(cleanup) });
try {
  desk.box.write(".cursor/mcp.json", JSON.stringify({ mcpServers: { notes: { command: "notes-server" } } }));
  const app = desk.launch(["--hidden"]);
  await desk.tray.item("Quit");
  const rows = { "started in the tray": await measure(desk, app) };
  await desk.tray.click("Open Agent Firewall");
  rows["window open"] = await measure(desk, app);
  await desk.close();
  rows["window closed"] = await measure(desk, app);
  console.table(rows);
} finally {
  for (const cleanup of cleanups) await cleanup();
}
