// @ts-check
// A million logged calls through one wrapper: memory, open files and the database must stay flat.
import fs from "node:fs";
import path from "node:path";

import { memory, rounded, scratchHome } from "./lib/bench.mjs";
import { call, session } from "./lib/session.mjs";

const [CALLS, BATCH, REPORT_EVERY] = [1_000_000, 1000, 200_000];
const { home, env } = scratchHome();
const wrapper = session(env);
const folder = path.join(home, ".agent-firewall");
const databaseFiles = () => fs.readdirSync(folder).filter((file) => file.startsWith("firewall.db"));

const rows = [];
for (let done = 0, ms = 0; done < CALLS; ) {
  ms += await wrapper.exchange(Array.from({ length: BATCH }, () => call(done++, `Record ${done} was updated.`)));
  if (done % REPORT_EVERY === 0) {
    rows.push({
      calls: done,
      seconds: rounded(ms / 1000),
      "RSS, MiB": rounded(memory(wrapper.pid, "VmRSS")),
      "open files": fs.readdirSync(`/proc/${wrapper.pid}/fd`).length,
      "database, MiB": rounded(databaseFiles().reduce((sum, file) => sum + fs.statSync(path.join(folder, file)).size, 0) / 2 ** 20),
    });
  }
}
await wrapper.close();
console.table(rows);
