// A real Git project in a scratch HOME, with every kind of file that a call may destroy.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";

import { jsonLines, scratch } from "./scratch.mjs";

const COMMITTED = {
  ".gitignore": "node_modules/\ndist/\nrecords/\n.env\n",
  ".env.example": "PAY_KEY=\n",
  "package.json": "{}\n",
  "README.md": "# Atelier\n",
  "src/order.js": "export const order = 0;\n",
  "src/stock.js": "export const stock = 0;\n",
  "src/tax.js": "export const tax = 0;\n",
  "legacy/old.js": "export const old = 1;\n",
  "legacy/older.js": "export const older = 1;\n",
};
const UNCOMMITTED = {
  "src/order.js": "export const order = 1; // a day's work\n",
  "src/stock.js": "export const stock = 2; // another\n",
  "src/refund.js": "export const refund = () => {};\n",
  "drafts/plan.md": "The plan.\n",
  "drafts/run.sh": "#!/bin/sh\n",
  "node_modules/left/index.js": "module.exports = 1;\n",
  "dist/order.js": "built\n",
  "src/__pycache__/order.pyc": "compiled\n",
  "records/clients.csv": "name\nA. Client\n",
  "records/orders.db": "SQLite format 3\0rows",
  ".env": "PAY_KEY=made-up-for-this-test-7391\n",
  "../../Documents/taxes/return.txt": "The only copy.\n",
};

/**
 * On the branch `work`, with a stash, a merged branch `merged` and an unmerged one, `idea`.
 * `origin` has a made-up address, and nothing here connects to it.
 */
export function project(t) {
  const box = scratch(t);
  const folder = box.path("code/atelier");
  // The scratch HOME lies among the temporary files, so those get a folder of their own in it.
  const temp = box.path("temp");
  fs.mkdirSync(temp);
  const identity = { GIT_AUTHOR_NAME: "Developer", GIT_AUTHOR_EMAIL: "dev@example.com" };
  Object.assign(box.env, identity, { GIT_COMMITTER_NAME: "Developer", GIT_COMMITTER_EMAIL: "dev@example.com", TMPDIR: temp });
  const write = (files) => Object.entries(files).forEach(([name, text]) => box.write(path.join("code/atelier", name), text));
  /** Really runs a command, so only ever give it this project's own canaries. */
  const sh = (command) => execFileSync("bash", ["-ec", command], { cwd: folder, env: box.env, encoding: "utf8", stdio: "pipe" }).trim();

  write(COMMITTED);
  sh(`git init -qb main; git add .; git commit -qm start; git branch merged
      git remote add origin https://git.example.com/acme/atelier.git
      git update-ref refs/remotes/origin/main main; git remote set-head origin main
      git switch -qc idea; echo idea > idea.txt; git add .; git commit -qm idea
      git switch -qc work main; echo stashed >> README.md; git stash -q`);
  write(UNCOMMITTED);
  sh("chmod 751 drafts/run.sh; chmod 700 drafts; ln -s plan.md drafts/latest");

  const session = randomUUID();
  const fire = (event, fields) => {
    const payload = { session_id: session, cwd: folder, permission_mode: "default", hook_event_name: event, ...fields };
    const done = box.run(["hook", "claude-code"], { cwd: folder, input: JSON.stringify(payload), env: { CLAUDE_PROJECT_DIR: folder } });
    assert.equal(done.status, 0, done.stderr);
    return JSON.parse(done.stdout || "{}").hookSpecificOutput ?? {};
  };
  return Object.assign(box, {
    folder,
    temp,
    sh,
    fire,
    writeFiles: write,
    /** Claude Code's hook before a tool: `{ decision, reason, call }`. */
    hook(tool, input, fields = {}) {
      const call = { tool_name: tool, tool_input: input, tool_use_id: randomUUID(), ...fields };
      const reply = fire("PreToolUse", call);
      return { decision: reply.permissionDecision ?? "allow", reason: reply.permissionDecisionReason ?? "", call };
    },
    /** What `check` says of each command in the project. Nothing is run. */
    check(commands, args = []) {
      const input = commands.map((command) => JSON.stringify({ command })).join("\n");
      const done = box.run(["check", "--batch", "-", ...args], { cwd: folder, input });
      assert.equal(done.status, 0, done.stderr);
      return jsonLines(done.stdout);
    },
    /** Every file with its mode and content, and every branch and stash. */
    snapshot: () =>
      sh(`cd "$HOME"; find code Documents -name .git -prune -o -name node_modules -prune -o -name __pycache__ -prune -o -name dist -prune -o -printf '%p %y %m %l\\n' -type f -exec cksum {} + | sort
          cd code/atelier; git for-each-ref refs/heads; git stash list --format=%H`),
  });
}
