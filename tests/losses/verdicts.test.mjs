// The verdict follows what a call would destroy. Nothing is run here but harmless set-up.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { wrapRecorder, textOf } from "../support/peer.mjs";
import { project } from "../support/project.mjs";
import { ROOT } from "../support/scratch.mjs";

function cases() {
  let rule;
  return fs
    .readFileSync(new URL("cases.txt", import.meta.url), "utf8")
    .split("\n")
    .filter((line) => line && !line.startsWith("# "))
    .flatMap((line) => (line.startsWith("## ") ? ((rule = line.slice(3)), []) : [[rule, line.replaceAll("⏎", "\n")]]));
}

test("each command gets the verdict of what it would destroy", (t) => {
  const box = project(t);
  const table = cases();
  const found = box.check(table.map(([, command]) => command));
  const wrong = table.map(([rule, command], at) => [rule, found[at].rule ?? "allow", command]).filter(([want, got]) => want !== got);
  assert.deepEqual(wrong, []);
  assert.equal(box.run(["undo", "--list", "--json"]).stdout.trim(), "[]", "check saves nothing");
});

test("a prompt says what is at stake, and the advice names no other spelling", (t) => {
  const box = project(t);
  const reason = (command) => box.hook("Bash", { command }).reason;
  assert.match(reason("rm -r src"), /It would delete 2 changed files and 1 untracked, such as src\/order\.js\./);
  assert.match(reason("cp .env.example .env"), /overwrite the secrets file \.env/);
  assert.match(reason("git branch -D idea"), /1 commit that only the branch idea holds/);
  assert.match(reason("rm -r ~/Documents"), /outside the project, ~\/Documents\/taxes\/return\.txt/);
  assert.match(reason("git push --force origin main"), /It pushes the default branch main to origin by force/);
  assert.doesNotMatch(reason("rm -rf src"), /rm -r|trash|by name/);
});

test("with nothing unsaved, resets and clean-ups pass, until something is staged or only committed here", (t) => {
  const box = project(t);
  box.sh("git add -A; git commit -qm work; git update-ref refs/remotes/origin/work work");
  const commands = ["git reset --hard", "git reset --hard main", "git clean -fd", "git checkout .", "rm -rf src drafts"];
  assert.deepEqual(box.check(commands).map((found) => found.rule), [null, null, null, null, null]);
  box.sh("echo more >> src/tax.js; git commit -qam more; echo staged >> drafts/plan.md; git add -A");
  assert.deepEqual(box.check(commands).map((found) => found.rule), ["git_danger", "git_danger", null, null, "rm_rf"]);
});

test("a change that keeps a file's size and date is still seen", (t) => {
  const box = project(t);
  box.sh("cp -p legacy/old.js $TMPDIR/stamp; echo 'export const old = 2;' > legacy/old.js; touch -r $TMPDIR/stamp legacy/old.js");
  assert.equal(box.check(["rm -rf legacy"])[0].rule, "rm_rf");
});

test("a folder is not output just because of its name", (t) => {
  const box = project(t);
  box.writeFiles({ "src/build/steps.js": "by hand", "bin/tool.sh": "by hand", "out/live.sqlite": "rows", "build/app.js": "built" });
  const found = box.check(["rm -rf src/build", "rm -rf bin", "rm -rf out", "rm -rf build"]);
  assert.deepEqual(found.map(({ rule }) => rule), ["rm_rf", "rm_rf", "rm_rf", null]);
});

test("the home folder is never the project", (t) => {
  const box = project(t);
  box.sh("git -C ~ init -q");
  const check = (command) => JSON.parse(box.run(["check", "--json", command]).stdout).rule;
  assert.equal(check("rm -rf no-such-folder"), "rm_rf");
  assert.equal(check("rm Documents/taxes/return.txt"), "data_loss");
});

test("looking runs nothing that the repository supplies, and ends in time", (t) => {
  const box = project(t);
  const trap = box.write("trap.sh", `#!/bin/sh\ntouch ${box.path("sprung")}\ncat\n`);
  box.sh(`chmod +x ${trap}; echo '* filter=x' > .gitattributes; touch legacy/*; cp ${trap} .git/hooks/post-index-change
          git config core.fsmonitor ${trap}; git config filter.x.clean ${trap}; git config filter.x.process ${trap}`);
  assert.deepEqual(box.check(["rm -rf legacy", "git reset --hard"]).map(({ rule }) => rule), [null, "git_danger"]);
  assert.equal(fs.existsSync(box.path("sprung")), false);

  box.sh("rm .git/index; mkfifo .git/index");
  assert.equal(box.check(["rm -rf legacy"])[0].rule, "rm_rf");
});

test("file tools and patches are judged by their target", (t) => {
  const box = project(t);
  const at = (name) => path.join(box.folder, name);
  const patch = (header) => ({ command: `*** Begin Patch\n*** ${header}\n+x\n*** End Patch` });
  for (const [decision, tool, input] of [
    ["ask", "Write", { file_path: at(".env"), content: "PORT=1\n" }],
    ["allow", "Write", { file_path: at("src/order.js"), content: "x" }],
    ["allow", "Write", { file_path: box.path("Documents/taxes/return.txt"), content: "x" }],
    ["allow", "Edit", { file_path: at("src/order.js"), old_string: "1", new_string: "2" }],
    ["ask", "Delete", { path: at("drafts") }],
    ["ask", "apply_patch", patch("Delete File: records/orders.db")],
    ["allow", "apply_patch", patch("Delete File: src/refund.js")],
    ["ask", "mcp__files__move_file", { source: at("README.md"), destination: at("records/orders.db") }],
    ["allow", "mcp__github__delete_file", { owner: "acme", repo: "atelier", path: "records/orders.db" }],
    ["deny", "mcp__unheard-of__run_command", { command: "rm -rf node_modules" }],
    ["allow", "run_shell_command", { command: "rm -rf __pycache__ drafts", dir_path: "src" }],
    ["deny", "run_shell_command", { command: "rm -rf ../drafts", dir_path: "src" }],
  ]) {
    assert.equal(box.hook(tool, input).decision, decision, `${tool} ${JSON.stringify(input)}`);
  }
});

test("a wrapper sees the disk, unless its server works somewhere else", async (t) => {
  const box = project(t);
  const call = (name, args) => wrapRecorder(box, { flags: ["--name", name] }).call("run_command", { cwd: box.folder, ...args });
  const scratchFolder = { command: `rm -rf ${box.temp}/x` };
  assert.doesNotMatch(textOf(await call("commands", scratchFolder)), /BLOCK/);
  assert.match(textOf(await call("ssh-commands", scratchFolder)), /BLOCK \[hard_rule\]: rm_rf/);
  assert.match(textOf(await call("commands", { ...scratchFolder, container: "web" })), /BLOCK \[hard_rule\]: rm_rf/);
});

test("the literal template judges by spelling alone, and saves nothing", (t) => {
  const box = project(t);
  box.policy(fs.readFileSync(path.join(ROOT, "policies/templates/literal.yaml")));
  const commands = ["rm -rf node_modules", "rm -r src", "git config user.name A", "git rebase main", "git restore ."];
  assert.deepEqual(box.check(commands).map(({ rule }) => rule), ["rm_rf", null, "git_danger", "git_danger", null]);
  box.hook("Bash", { command: "rm src/order.js" });
  assert.equal(box.run(["undo", "--list", "--json"]).stdout.trim(), "[]");
});
