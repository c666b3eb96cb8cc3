// @ts-check
// What looking at the disk adds to a hook, in a repository of 50,000 files. No command here is run.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

import { BIN, median, rounded, scratchHome } from "./lib/bench.mjs";

const FOLDERS = 2000;
const FILES_EACH = 25;
const RUNS = 21;
const TARGET_MS = 50;
const { home, env } = scratchHome();
const project = path.join(home, "project");

/** @param {string} top @param {number} folders */
function fill(top, folders) {
  for (let at = 0; at < folders; at++) {
    const folder = path.join(project, top, `part${at % 40}`, `module${at}`);
    fs.mkdirSync(folder, { recursive: true });
    for (let file = 0; file < FILES_EACH; file++) fs.writeFileSync(path.join(folder, `file${file}.js`), `// ${file}\n`);
  }
}

/** @param {string} line */
const git = (line) => execFileSync("git", line.split(" "), { cwd: project, env, stdio: "ignore" });

fill("src", FOLDERS);
fill("node_modules", FOLDERS / 4);
fill("dist", FOLDERS / 20);
fs.writeFileSync(path.join(project, ".gitignore"), "node_modules/\ndist/\n");
git("init");
git("add .");
git("-c user.name=Developer -c user.email=dev@example.com -c gc.auto=0 commit -m start");

/** The median time of the hook, which must have nothing against the command. @param {string} command */
function time(command) {
  const input = JSON.stringify({ hook_event_name: "PreToolUse", session_id: "bench", cwd: project, tool_name: "Bash", tool_input: { command } });
  const once = () => {
    const started = performance.now();
    const { status, stdout } = spawnSync(BIN, ["hook", "claude-code"], { env, input, encoding: "utf8" });
    if (status !== 0 || stdout !== "") throw new Error(`${command} did not pass: ${stdout}`);
    return performance.now() - started;
  };
  return median(Array.from({ length: RUNS }, once));
}

const plain = time("ls src");
const COMMANDS = [
  "rm -rf node_modules dist",
  "rm -rf src/part7",
  "find . -name '*.bak' -delete",
  "git clean -fdx",
  "git reset --hard",
  "rm -rf src",
];
const row = (/** @type {string} */ command) => {
  const added = time(command) - plain;
  return [command, { "added ms": rounded(added), [`within ${TARGET_MS} ms`]: added <= TARGET_MS }];
};
console.log(`Looking, in a repository of ${FOLDERS * FILES_EACH} files. A hook that does not look takes ${rounded(plain)} ms.`);
console.table(Object.fromEntries(COMMANDS.map(row)));
