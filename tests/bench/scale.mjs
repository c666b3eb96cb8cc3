// @ts-check
// Time and memory at the usual size and at ten times that: of a message, of the policy, and of the number of servers.
import fs from "node:fs";
import path from "node:path";

import { median, memory, rounded, scratchHome } from "./lib/bench.mjs";
import { call, session } from "./lib/session.mjs";

const { home, env } = scratchHome();
const PROSE = "The cache keeps the previous entry until the queue is ready, so that no report is lost.\n";

/** @template T @param {number} count @param {(index: number) => T} make */
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** @param {{ servers?: number, flags?: string[], calls: string[] }} load */
async function measure({ servers = 1, flags = [], calls }) {
  const sessions = times(servers, (index) => session(env, ["--name", `server-${index}`, ...flags]));
  const rounds = [];
  for (let round = 0; round < 7; round++) {
    rounds.push(Math.max(...(await Promise.all(sessions.map((each) => each.exchange(calls))))));
  }
  const peak = sessions.reduce((sum, each) => sum + memory(each.pid, "VmHWM"), 0);
  await Promise.all(sessions.map((each) => each.close()));
  return { ms: rounded(median(rounds)), "peak RSS, MiB": rounded(peak) };
}

/** As many denied tools, rules on arguments, exceptions and server sections each.
 * @param {number} size */
function policy(size) {
  const file = path.join(home, `policy-${size}.yaml`);
  const document = {
    tools: { deny: times(size, (n) => `*_delete_${n}`) },
    arguments: times(size, (n) => ({ id: `rule-${n}`, match: `*production-${n}*` })),
    exceptions: times(size, (n) => ({ rule: "git_danger", match: `git push origin branch-${n}` })),
    servers: Object.fromEntries(times(size, (n) => [`server-${n}`, { tools: { ask: ["deploy"] } }])),
  };
  fs.writeFileSync(file, JSON.stringify(document, null, 1));
  return ["--policy", file];
}

/** @param {number} mebibytes */
const large = (mebibytes) => [call(1, PROSE.repeat((mebibytes << 20) / PROSE.length))];
const calls = times(1000, (id) => call(id, PROSE));
console.table({
  "1 MiB, there and back": await measure({ calls: large(1) }),
  "10 MiB, there and back": await measure({ calls: large(10) }),
  "1,000 calls, 100 policy entries": await measure({ flags: policy(25), calls }),
  "1,000 calls, 1,000 policy entries": await measure({ flags: policy(250), calls }),
  "1,000 calls each, 3 servers": await measure({ servers: 3, calls }),
  "1,000 calls each, 30 servers": await measure({ servers: 30, calls }),
});
