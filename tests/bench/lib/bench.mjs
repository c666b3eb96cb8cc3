// @ts-check
// What the benchmarks share: the binary under test and a scratch HOME.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
export const BIN = path.resolve(ROOT, process.env.AGENT_FIREWALL_BIN ?? "target/release/agent-firewall");

/** A HOME that is removed at exit, and an environment that points at it. */
export function scratchHome() {
  const home = fs.mkdtempSync(path.join(os.tmpdir(), "af-bench-"));
  process.on("exit", () => fs.rmSync(home, { recursive: true, force: true }));
  return { home, env: { HOME: home, PATH: process.env.PATH } };
}

/** @param {number[]} samples */
export const median = (samples) => [...samples].sort((one, other) => one - other)[samples.length >> 1] ?? NaN;

/** @param {number} value */
export const rounded = (value) => Number(value.toPrecision(3));

/** A line of /proc/PID/status, in MiB.
 * @param {number | undefined} pid @param {"VmRSS" | "VmHWM"} field */
export function memory(pid, field) {
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;
}
