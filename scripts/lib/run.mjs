// @ts-check
// Running other programs from the project's scripts.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const WINDOWS = process.platform === "win32";

/** @typedef {import("node:child_process").SpawnSyncOptions} Options */

/**
 * @param {string} message
 * @returns {never}
 */
export function fail(message) {
  console.error(message);
  process.exit(1);
}

/**
 * Runs a program in the project's root with its output shown, and says whether it succeeded.
 * @param {string[]} command
 * @param {Options} [options]
 */
export function attempt([program, ...args], options = {}) {
  const { status, error } = spawnSync(program, args, { cwd: ROOT, stdio: "inherit", ...options });
  if (error) console.error(`cannot run ${program}: ${error.message}`);
  return status === 0;
}

/**
 * Like `attempt`, but a failure ends the script.
 * @param {string[]} command
 * @param {Options} [options]
 */
export function run(command, options) {
  if (!attempt(command, options)) fail(`failed: ${command.join(" ")}`);
}

/**
 * What a program prints, or undefined if it fails or is missing.
 * @param {string[]} command
 */
export function output([program, ...args]) {
  const { status, stdout } = spawnSync(program, args, { cwd: ROOT, encoding: "utf8" });
  return status === 0 ? stdout.trim() : undefined;
}

/**
 * The command for a program of an npm package. It goes through Node, as Windows cannot start npm's shims directly.
 * @param {string} name
 * @param {string} [program]
 */
export function nodeTool(name, program = name) {
  const folder = path.join(ROOT, "node_modules", name);
  const { bin } = JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8"));
  return [process.execPath, path.join(folder, bin[program] ?? bin)];
}

/**
 * Where cargo puts one of our programs.
 * @param {"debug" | "release"} profile
 * @param {string} name
 */
export const built = (profile, name) =>
  path.resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target", profile, WINDOWS ? `${name}.exe` : name);

/**
 * The files under `folder` whose names end in `ending`, relative to the root.
 * @param {string} folder
 * @param {string} ending
 */
export const filesUnder = (folder, ending) =>
  fs
    .readdirSync(path.join(ROOT, folder), { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(ending))
    .map((file) => path.join(folder, file))
    .sort();

/** The app and the command line both embed the UI, so this comes before any Rust build, and a needless run costs one. */
export function buildUi() {
  /** @param {string} file */
  const changedAt = (file) => fs.statSync(path.join(ROOT, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const sources = filesUnder("ui", "").filter((file) => !["dist", "node_modules"].includes(file.split(path.sep)[1]));
  if (changedAt("ui/dist/index.html") > Math.max(...[...sources, "package-lock.json"].map(changedAt))) return;
  run([...nodeTool("vite"), "build", "ui", "--logLevel", "warn"]);
}
