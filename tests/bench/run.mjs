// What `run` adds at start, and to work on files. The variants take turns, so that noise reaches both alike.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

import { BIN, median, scratchHome } from "./lib/bench.mjs";

const FILES = 2000;
const { home, env } = scratchHome();
const project = path.join(home, "project");

// As crowded as a developer's home, since each entry beside a secret store needs a rule.
const entries = Array.from({ length: 100 }, (_, index) => [`folder-${index}`, `.config/app-${index}`]).flat();
for (const folder of [...entries, ".ssh", ".aws", ".claude", "bin", "project/source"]) fs.mkdirSync(path.join(home, folder), { recursive: true });
for (let index = 0; index < FILES; index++) fs.writeFileSync(path.join(project, `source/${index}`), "text\n");
execFileSync("sh", ["-c", "git init -q && git remote add origin https://example.com/a.git"], { cwd: project, env });
// A known agent that starts at once, so that ours is the only start-up measured.
const agent = path.join(home, "bin/claude");
fs.symlinkSync("/bin/sh", agent);

/** @type {Record<string, { script: string, rounds: number }>} */
const TASKS = {
  "start and exit (at most 20 added)": { script: "true", rounds: 60 },
  [`read ${FILES} files`]: { script: "grep -r absent source; true", rounds: 9 },
  [`copy and remove ${FILES} files`]: { script: "cp -r source copy && rm -r copy", rounds: 9 },
};

/** @param {string} program @param {string[]} args */
function timed(program, args) {
  const begun = performance.now();
  execFileSync(program, args, { cwd: project, env, stdio: "inherit" });
  return performance.now() - begun;
}

const rows = Object.entries(TASKS).map(([name, { script, rounds }]) => {
  const pairs = Array.from({ length: rounds }, () => ({
    bare: timed(agent, ["-c", script]),
    contained: timed(BIN, ["run", "--", agent, "-c", script]),
  }));
  const bare = median(pairs.map((pair) => pair.bare));
  const contained = median(pairs.map((pair) => pair.contained));
  return [name, { "bare, ms": +bare.toFixed(1), "under run, ms": +contained.toFixed(1), "added, ms": +(contained - bare).toFixed(1) }];
});
console.table(Object.fromEntries(rows));
