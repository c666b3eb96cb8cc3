// Each kind of loss really happens to the canaries of a scratch project, and `undo` gives the same bytes back.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

import { project } from "../support/project.mjs";
import { CLI, npmBin, until } from "../support/scratch.mjs";

const saved = (box) => JSON.parse(box.run(["undo", "--list", "--json"]).stdout);

function undo(box, ...args) {
  const { status, stdout, stderr } = box.run(["undo", ...args]);
  assert.equal(status, 0, stderr);
  return stdout;
}

/** As a host does after a yes. */
function carryOut(box, command, decision) {
  assert.equal(box.hook("Bash", { command }).decision, decision);
  box.sh(command);
}

const FORGET = "git reflog expire --expire-unreachable=now --all; git gc -q --prune=now";

for (const [decision, command, afterwards = ":"] of [
  ["allow", "rm src/order.js"],
  ["allow", "echo new > src/refund.js"],
  ["allow", "cp README.md ~/Documents/taxes/return.txt"],
  ["allow", "mv -f drafts/plan.md src/order.js", "cp src/order.js drafts/plan.md"],
  ["allow", "git checkout -- src/order.js"],
  ["allow", "git branch | grep idea | xargs git branch -D", FORGET],
  ["allow", "ls -t src | tail -n +2 | xargs -I{} rm src/{}"],
  ["allow", "git status --porcelain src | cut -c4- | xargs rm -r"],
  ["allow", "git status -s src | awk '{print $2}' | xargs rm -r"],
  ["allow", "git diff --output src/refund.js"],
  ["allow", "uniq README.md src/refund.js"],
  ["ask", "for f in $(ls src); do rm -r src/$f; done"],
  ["allow", "git diff | git apply -R"],
  ["allow", "tar cf drafts.tar --remove-files drafts && rm drafts.tar"],
  ["ask", "rm -r src drafts"],
  ["ask", "rm -r ~/Documents"],
  ["ask", "rm -r .git"],
  ["ask", "cp .env.example .env"],
  ["ask", ": > records/orders.db"],
  ["ask", "find . -name '*.js' -delete"],
  ["ask", "rsync -a --delete legacy/ drafts/", "rm drafts/*.js; chmod 700 drafts"],
  ["ask", `python3 -c "import shutil; shutil.rmtree('drafts')"`],
  ["ask", "git restore ."],
  ["ask", "git reset --hard"],
  ["ask", "git clean -fdx"],
  ["ask", "git stash drop", FORGET],
  ["ask", "git branch -D idea", FORGET],
]) {
  test(`undo after ${command}`, (t) => {
    const box = project(t);
    const before = box.snapshot();
    carryOut(box, command, decision);
    box.sh(afterwards);
    assert.match(undo(box), /^Put back /);
    assert.equal(box.snapshot(), before);
    box.sh("git fsck --no-dangling");
  });
}

test("a name with a line break in it is saved", (t) => {
  const box = project(t);
  box.writeFiles({ "two\nlines.md": "A note." });
  const before = box.snapshot();
  carryOut(box, "rm 'two\nlines.md'", "allow");
  undo(box);
  assert.equal(box.snapshot(), before);
});

test("a hard reset's commits and changes both come back", (t) => {
  const box = project(t);
  box.sh("echo more >> src/tax.js; git commit -qm more src/tax.js");
  const before = box.snapshot();
  carryOut(box, "git reset --hard HEAD~1", "ask");
  box.sh(FORGET);
  assert.match(undo(box), /the branch work and 2 files/);
  assert.equal(box.snapshot(), before);
});

test("newer work is saved before an undo replaces it, and a newer branch is left alone", (t) => {
  const box = project(t);
  carryOut(box, "rm src/order.js", "allow");
  box.sh("echo newer > src/order.js");
  const [, newer] = undo(box).match(/saved as (\w+)/);
  assert.match(box.sh("cat src/order.js"), /a day's work/);
  undo(box, newer);
  assert.equal(box.sh("cat src/order.js"), "newer");

  carryOut(box, "git branch -D idea", "ask");
  box.sh("git commit -q --allow-empty -m other; git branch idea");
  assert.match(undo(box), /on the new branch idea-undone-/);
  assert.equal(box.sh("git log -1 --format=%s idea"), "other");
});

test("an undo does not write through a link that now stands in a folder's place", (t) => {
  const box = project(t);
  carryOut(box, "rm -r drafts", "ask");
  box.sh("ln -s ~/Documents drafts");
  undo(box);
  assert.deepEqual(fs.readdirSync(box.path("Documents")), ["taxes"]);
  assert.equal(box.sh("cat drafts/plan.md"), "The plan.");
});

test("a plain undo passes over a call that was refused at the host's prompt", (t) => {
  const box = project(t);
  carryOut(box, "rm src/refund.js", "allow");
  box.hook("Bash", { command: "rm -r drafts" });
  box.fire("UserPromptSubmit", { prompt: "No, leave those." });
  box.hook("Bash", { command: "git restore ." });
  box.sh("echo later >> src/order.js; echo later >> drafts/plan.md");
  assert.match(undo(box), /refund\.js/);
  assert.match(box.run(["undo"]).stderr, /nothing to undo/);
  assert.match(box.run(["undo", "../settings"]).stderr, /Nothing is saved under the id/);
});

test("Observe saves too, a block does not, and the event names what was saved", (t) => {
  const box = project(t);
  assert.equal(box.hook("Bash", { command: "rm -rf src" }).decision, "deny");
  assert.deepEqual(saved(box), []);
  box.run(["mode", "observe"]);
  const before = box.snapshot();
  carryOut(box, "rm -rf src", "allow");
  assert.equal(box.events().at(-1).saved, saved(box)[0].id);
  assert.match(undo(box, "--list"), /just now {2}rm -rf src\n +2 changed files and 1 untracked/);
  undo(box);
  assert.equal(box.snapshot(), before);
});

test("a real server's write is saved by its wrapper", async (t) => {
  const box = project(t);
  const args = ["wrap", "--", process.execPath, npmBin("mcp-server-filesystem"), box.folder];
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command: CLI, args, env: box.env, cwd: "/", stderr: "ignore" }));
  t.after(() => client.close());
  const before = box.snapshot();
  const write = (file) => client.callTool({ name: "write_file", arguments: { path: file, content: "gone" } });
  assert.match((await write(path.join(box.folder, ".env"))).content[0].text, /BLOCK \[hard_rule\]: data_loss/);
  await write("src/order.js");
  assert.equal(box.sh("cat src/order.js"), "gone");
  assert.equal(saved(box).length, 1);
  undo(box);
  assert.equal(box.snapshot(), before);
});

test("the store is private, holds a content once, and is out of the agent's reach", (t) => {
  const box = project(t);
  for (let round = 0; round < 3; round++) box.hook("Bash", { command: "rm src/order.js" });
  const objects = fs.readdirSync(box.path(".agent-firewall/saved/objects"));
  assert.equal(objects.length, 1);
  assert.equal(fs.statSync(box.path(".agent-firewall/saved")).mode & 0o777, 0o700);
  assert.equal(fs.statSync(box.path(".agent-firewall/saved/objects", objects[0])).mode & 0o777, 0o600);
  const commands = ["cat ~/.agent-firewall/saved/objects/*", "grep -r KEY ~/.agent-firewall", "rm -r ~/.agent-firewall/saved"];
  assert.deepEqual(box.check(commands).map(({ rule }) => rule), ["tamper", "tamper", "tamper"]);
});

test("what is too large to save, or cannot be saved, is asked about", (t) => {
  const box = project(t);
  box.sh("truncate -s 300M film.mov");
  const large = box.hook("Bash", { command: "rm film.mov" });
  assert.equal(large.decision, "ask");
  assert.match(large.reason, /the untracked file film\.mov\. That is too large to save, so there will be no undo\.$/);

  box.write(".agent-firewall/saved", "a file in the store's place");
  const failed = box.hook("Bash", { command: "rm src/order.js" });
  assert.equal(failed.decision, "ask");
  assert.match(failed.reason, /cannot be saved .* there will be no undo/);
});

test("a crash while saving leaves no entry, and harms none that is there", async (t) => {
  const box = project(t);
  const before = box.snapshot();
  carryOut(box, "rm src/order.js", "allow");
  box.sh("truncate -s 200M zz-film.mov");
  const hook = box.spawn(CLI, ["hook", "claude-code"], { cwd: box.folder });
  hook.stdin.end(JSON.stringify({ cwd: box.folder, tool_name: "Bash", tool_input: { command: "rm -r drafts zz-film.mov" } }));
  await until(() => fs.readdirSync(box.path(".agent-firewall/saved/objects")).length > 1);
  hook.kill("SIGKILL");
  await once(hook, "exit");
  box.sh("rm zz-film.mov");
  assert.equal(saved(box).length, 1);
  undo(box);
  assert.equal(box.snapshot(), before);
});

test("what has expired goes, with the contents that only it needed", (t) => {
  const box = project(t);
  carryOut(box, "rm src/order.js", "allow");
  carryOut(box, "rm src/refund.js", "allow");
  const [newer, older] = saved(box);
  const file = `.agent-firewall/saved/entries/${older.id}.json`;
  box.write(file, JSON.stringify({ ...JSON.parse(box.read(file)), time: new Date(Date.now() - 15 * 864e5) }));
  fs.rmSync(box.path(".agent-firewall/saved/pruned"));
  assert.deepEqual(saved(box), [newer]);
  assert.equal(fs.readdirSync(box.path(".agent-firewall/saved/objects")).length, 1);
});
