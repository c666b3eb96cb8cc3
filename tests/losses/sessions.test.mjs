// What one agent session has made, moved and been allowed. Pushes are only text for the hook.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { project } from "../support/project.mjs";
import { ROOT } from "../support/scratch.mjs";

const decide = (box, command, fields) => box.hook("Bash", { command }, fields).decision;

/** The host asks, the user says yes, and the hook after the tool shows that. */
function approve(box, command) {
  const { decision, reason, call } = box.hook("Bash", { command });
  assert.equal(decision, "ask");
  box.fire("PostToolUse", { ...call, tool_response: { stdout: "", stderr: "" } });
  return reason;
}

function carryOut(box, command) {
  assert.equal(decide(box, command), "allow");
  box.sh(command);
}

test("a yes to a push covers the same kind for that session, and says so", (t) => {
  const box = project(t);
  box.sh("git remote add fork https://git.example.com/other/atelier.git; git tag v1");
  assert.equal(decide(box, "git push"), "ask");
  assert.equal(decide(box, "git push"), "ask", "a question that was not answered with yes covers nothing");
  assert.match(approve(box, "git push -u origin work"), /a yes also covers later pushes to origin, but not those that force/);

  const covered = ["git push", "git push -u origin $(git branch --show-current)", "git push origin idea", "git push --force-with-lease", "git -C src push origin HEAD", "git switch -c new && git push -u origin HEAD"];
  const asked = [
    ...["git push --force", "git push origin +work", "git push origin main", "git push origin work:main", "git push origin :idea"],
    ...["git push --delete origin idea", "git push fork", "git push --tags", "git push origin v1", "git push --all", "git push origin $BRANCH"],
    ...["git checkout main && git push", "git -c remote.origin.url=https://example.net/x push", "ssh build.example.com git push origin work"],
    "git push --force-with-lease origin main",
  ];
  assert.deepEqual([...covered, ...asked].filter((command) => decide(box, command) === "allow"), covered);
  assert.equal(decide(box, "git push", { session_id: "another" }), "ask");
  box.sh("git remote set-url origin https://example.net/elsewhere.git");
  assert.equal(decide(box, "git push"), "ask");
});

test("a yes to a clone covers its host", (t) => {
  const box = project(t);
  approve(box, "git clone https://git.example.com/acme/one.git");
  assert.equal(decide(box, "git clone git@git.example.com:acme/two.git"), "allow");
  assert.equal(decide(box, "git clone https://git.example.com@example.net/two.git"), "ask");
});

test("the literal template remembers no answer", (t) => {
  const box = project(t);
  box.policy(fs.readFileSync(path.join(ROOT, "policies/templates/literal.yaml")));
  assert.doesNotMatch(approve(box, "git push"), /covers/);
  assert.equal(decide(box, "git push"), "ask");
});

test("a tree that the session made is saved, and then may go", (t) => {
  const box = project(t);
  carryOut(box, "mkdir -p trial/deep && echo 1 > trial/deep/a.js && echo 2 > trial/b.js");
  assert.equal(decide(box, "rm -rf trial", { session_id: "another" }), "deny");
  const before = box.snapshot();
  carryOut(box, "rm -rf trial");
  assert.equal(box.run(["undo"]).status, 0);
  assert.equal(box.snapshot(), before);

  assert.equal(box.hook("Write", { file_path: path.join(box.folder, "made/by/tool.js"), content: "x" }).decision, "allow");
  box.writeFiles({ "made/by/tool.js": "x" });
  assert.equal(decide(box, "rm -r made"), "allow");
});

test("the user's work does not become the session's, or scratch, by being moved", async (t) => {
  const box = project(t);
  // Files tell their age only to within a tick of the system's clock.
  await sleep(50);
  carryOut(box, "mkdir -p drafts box && mv records box/");
  assert.equal(decide(box, "rm -r drafts"), "ask");
  assert.equal(decide(box, "rm -r box"), "ask");
  approve(box, "mkdir $TMPDIR/aside && mv drafts $TMPDIR/aside");
  box.sh("mkdir $TMPDIR/aside && mv drafts $TMPDIR/aside");
  assert.equal(decide(box, "rm -rf $TMPDIR/aside"), "deny");
  assert.equal(decide(box, "rm -r $TMPDIR/aside/*"), "ask");
  assert.equal(decide(box, "rm -rf $TMPDIR/other"), "allow");
});
