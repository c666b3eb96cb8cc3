// What containment adds at start and for each call. The variants take turns, so that noise reaches all alike.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import readline from "node:readline";

import { BIN, median, scratchHome } from "./lib/bench.mjs";

const [STARTS, CALLS] = [40, 4000];
const VARIANTS = {
  enforce: ["--mode", "enforce"],
  contain: ["--mode", "contain"],
  "contain, --allow-bin": ["--mode", "contain", "--allow-bin", "git"],
};
// A server that starts at once, so that ours is the only start-up measured.
const SERVER = ["sed", "-u", 's/"method".*/"result":{"content":[]}}/'];

const { home, env } = scratchHome();
// As crowded as a developer's home, since each entry beside a secret store needs a rule.
const entries = Array.from({ length: 100 }, (_, index) => [`folder-${index}`, `.config/app-${index}`]).flat();
for (const folder of [...entries, ".ssh", ".aws", "project"]) fs.mkdirSync(path.join(home, folder), { recursive: true });

function start(flags) {
  const options = { cwd: path.join(home, "project"), env, stdio: ["pipe", "pipe", "inherit"] };
  const child = spawn(BIN, ["wrap", ...flags, "--", ...SERVER], options);
  const replies = readline.createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  let id = 0;
  return {
    async call() {
      child.stdin.write(`{"jsonrpc":"2.0","id":${++id},"method":"tools/call","params":{"name":"echo","arguments":{}}}\n`);
      const { value } = await replies.next();
      if (!value?.includes('"content":[]')) throw new Error(`unexpected reply: ${value}`);
    },
    stop: () => Promise.all([once(child, "close"), child.stdin.end()]),
  };
}

async function timed(samples, action) {
  const begun = performance.now();
  await action();
  samples.push(performance.now() - begun);
}

const runs = Object.entries(VARIANTS).map(([name, flags]) => ({ name, flags, starts: [], calls: [] }));

for (let round = 0; round < STARTS; round++) {
  for (const run of runs) {
    await timed(run.starts, () => (run.peer = start(run.flags)).call());
    if (round < STARTS - 1) await run.peer.stop();
  }
}
for (let round = 0; round < CALLS; round++) {
  for (const run of runs) await timed(run.calls, run.peer.call);
}
await Promise.all(runs.map((run) => run.peer.stop()));

const row = ({ starts, calls }) => ({
  "first reply, ms": +median(starts).toFixed(1),
  "added (at most 15)": +(median(starts) - median(runs[0].starts)).toFixed(1),
  "call p50, µs": Math.round(median(calls) * 1000),
  "added, µs": Math.round((median(calls) - median(runs[0].calls)) * 1000),
});
console.table(Object.fromEntries(runs.map((run) => [run.name, row(run)])));
