// An administrator's policy for one test. The real /etc is never touched: each start gets a mount namespace of its own.
import fs from "node:fs";

import { CLI } from "../support/scratch.mjs";

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/**
 * From here on, the CLI that `box` runs or spawns finds `yaml` at /etc/agent-firewall/policy.yaml.
 * Gives a function that replaces the text.
 */
export function administer(box, yaml) {
  const [etc, real] = ["managed/etc", "managed/real"].map((folder) => box.path(folder));
  const deliver = (text) => box.write("managed/etc/agent-firewall/policy.yaml", text);
  deliver(yaml);
  fs.mkdirSync(real);
  for (const name of fs.readdirSync("/etc").filter((name) => name !== "agent-firewall")) {
    fs.symlinkSync(`${real}/${name}`, `${etc}/${name}`);
  }
  const mounts = `mount --rbind /etc ${quoted(real)} && mount --bind ${quoted(etc)} /etc && exec "$@"`;
  const inside = (args) => ["--map-root-user", "--mount", "sh", "-c", mounts, "sh", CLI, ...args];
  const { run, spawn } = box;
  box.run = (args, options) => run(inside(args), { ...options, program: "unshare" });
  box.spawn = (program, args, options) =>
    program === CLI ? spawn("unshare", inside(args), options) : spawn(program, args, options);
  return deliver;
}

/** Each verdict of `check` as `DECISION`, or `DECISION by LAYER`. */
export const verdicts = (box, commands, args) =>
  box.check(commands, args).map(({ decision, decidedBy }) => (decidedBy ? `${decision} by ${decidedBy}` : decision));
