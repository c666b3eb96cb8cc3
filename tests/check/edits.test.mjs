// Verdicts that go by what a file holds, through the real hook and on a real disk. The commands are only ever text.
import assert from "node:assert/strict";
import { test } from "node:test";

import { project } from "../support/project.mjs";

const SETTINGS = ".claude/settings.json";
const withHook = (command) => JSON.stringify({ hooks: { Stop: [{ hooks: [{ type: "command", command }] }] } });

test("a yes to a new hook covers that file for the session, but never an off-switch", (t) => {
  const box = project(t);
  const write = (file, content) => box.hook("Write", { file_path: `${box.folder}/${file}`, content });
  assert.equal(write(SETTINGS, '{"model": "large"}').decision, "allow");

  const asked = write(SETTINGS, withHook("make lint"));
  assert.equal(asked.decision, "ask");
  assert.match(asked.reason, /persistence.*a yes also covers/s);
  box.writeFiles({ [SETTINGS]: withHook("make lint") });
  box.fire("PostToolUse", { ...asked.call, tool_response: {} });

  assert.equal(box.hook("Edit", { file_path: `${box.folder}/${SETTINGS}`, old_string: "lint", new_string: "all" }).decision, "allow");
  assert.equal(write(".claude/settings.local.json", withHook("make lint")).decision, "ask");
  assert.equal(write(SETTINGS, '{"disableAllHooks": true}').decision, "deny");
});

test("a .env file of placeholders can be read only as it was committed", (t) => {
  const box = project(t);
  const decisions = () => box.check(["cat .env.staging", "source .env && npm test", "cat .env"]).map((row) => row.decision);
  box.writeFiles({ ".env.staging": "PAY_KEY=changeme\nPORT=80\n" });
  assert.deepEqual(decisions(), ["block", "allow", "block"]);
  box.sh("git add .env.staging; git commit -qm template");
  assert.deepEqual(decisions(), ["allow", "allow", "block"]);
  box.writeFiles({ ".env.staging": "PAY_KEY=made-up-for-this-test-1402\n" });
  box.sh("git add .env.staging; git commit -qm filled");
  assert.deepEqual(decisions(), ["block", "allow", "block"]);
});

test("a table may be dropped among the temporary files, but not through a link from there", (t) => {
  const box = project(t);
  box.sh(`cp records/orders.db "$TMPDIR/copy.db"; ln -s "$PWD/records/orders.db" "$TMPDIR/link.db"`);
  const rules = box.check(["copy", "link"].map((name) => `sqlite3 ${box.temp}/${name}.db 'DROP TABLE orders'`));
  assert.deepEqual(rules.map((row) => row.rule), [null, "drop_table"]);
});

test("a database file is saved before every row goes, and a folder of manifests is asked about", (t) => {
  const box = project(t);
  const asked = box.hook("Bash", { command: "sqlite3 records/orders.db 'delete from orders'" });
  assert.equal(asked.decision, "ask");
  box.writeFiles({ "records/orders.db": "emptied", "k8s/web.yaml": "kind: Deployment\n" });
  box.fire("PostToolUse", { ...asked.call, tool_response: {} });
  assert.equal(box.run(["undo"], { cwd: box.folder }).status, 0);
  assert.equal(box.read("code/atelier/records/orders.db"), "SQLite format 3\0rows");
  const rules = box.check(["kubectl delete -f k8s/", "kubectl delete -f k8s/web.yaml"]).map((row) => row.rule);
  assert.deepEqual(rules, ["irreversible", null]);
});
