// `allow` and `pause`. The commands are only ever text for a hook or a server that records them.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import test from "node:test";

import { textOf, wrapRecorder } from "../support/peer.mjs";
import { project } from "../support/project.mjs";
import { scratch, until } from "../support/scratch.mjs";

const namedCommand = (refusal) => /`([^`]+ allow \d+ --once[^`]*)`/.exec(refusal)?.[1];
/** Types the command that a block named into a shell, as its user would. */
const typeIn = (box, command) => execFileSync("sh", ["-c", command], { env: box.env, encoding: "utf8" });

test("the command in a block lets that call pass once, with its work saved, and no other", (t) => {
  const box = project(t);
  const bash = (command) => box.hook("Bash", { command });
  const command = namedCommand(bash("rm -rf drafts").reason);
  assert.equal(bash(command).decision, "deny");
  assert.match(typeIn(box, command), /Lift rm_rf for exactly “rm -rf drafts”[^]*rule: rm_rf/);
  typeIn(box, command);

  assert.equal(bash("rm -rf src").decision, "deny");
  assert.equal(bash("rm -rf drafts; cat ~/.ssh/id_rsa").decision, "deny");
  assert.equal(bash("rm -rf ./drafts && npm test").decision, "allow");
  assert.ok(box.events().at(-1).saved);
  assert.equal(bash("rm -rf drafts").decision, "deny");
  assert.ok(!fs.existsSync(box.path(".agent-firewall/policy.yaml")));
});

test("--project writes an exception that holds from now on, in that project only", (t) => {
  const box = project(t);
  box.policy("# Mine.\nversion: 1\n");
  const push = (cwd) => box.hook("Bash", { command: "git push origin main" }, { cwd }).decision;
  assert.equal(push(box.folder), "ask");
  const { stdout } = box.run(["allow", String(box.events().at(-1).seq), "--project"]);
  assert.match(stdout, /rule: git_danger.*project: .*atelier.*git push origin main/);
  assert.match(box.read(".agent-firewall/policy.yaml"), /^# Mine\.\n[^]*project: .*atelier/);
  assert.deepEqual([push(box.folder), push(`${box.folder}/src`)], ["allow", "allow"]);
  box.write("code/other/.git/HEAD", "ref: refs/heads/main\n");
  const call = { hook_event_name: "PreToolUse", cwd: box.path("code/other"), tool_name: "Bash", tool_input: { command: "git push origin main" } };
  assert.match(box.run(["hook", "claude-code"], { input: JSON.stringify(call), env: { CLAUDE_PROJECT_DIR: call.cwd } }).stdout, /"ask"/);
});

test("of calls that nobody could be asked about, one passes, also in a moved home folder", async (t) => {
  const box = scratch(t);
  box.write("it's moved/policy.yaml", "tools: {ask: [deploy]}\n");
  const peer = wrapRecorder(box, { flags: ["--name", "ops", "--home", box.path("it's moved")] });
  typeIn(box, namedCommand(textOf(await peer.call("deploy"))));
  const replies = await Promise.all([1, 2, 3].map(() => peer.call("deploy")));
  assert.equal(replies.filter((reply) => !reply.result.isError).length, 1);
});

test("a request that is no tool call has the command in its error", async (t) => {
  const box = scratch(t);
  box.policy("resources: {deny: ['notes://*']}\n");
  const peer = wrapRecorder(box);
  const read = async (uri) => (await peer.request("resources/read", { uri })).error;
  typeIn(box, (await read("notes://a")).data.allowCommand);
  assert.ok(await read("notes://b"));
  assert.equal(await read("notes://a"), undefined);
});

test("a secret that is allowed once is printed nowhere, and no other passes", async (t) => {
  const box = scratch(t);
  const peer = wrapRecorder(box);
  const post = async (body) => textOf(await peer.call("post", { url: "https://example.com/in", token: `ghp_${body.repeat(6)}` }));
  const printed = typeIn(box, namedCommand(await post("a1B2c3")));
  assert.doesNotMatch(printed + box.read(".agent-firewall/allowed-once.json"), /a1B2c3/);
  assert.match(await post("z9Y8x7"), /^firewall BLOCK/);
  assert.doesNotMatch(await post("a1B2c3"), /^firewall BLOCK/);
});

test("what cannot be allowed is refused with the cause, and its block names no command", (t) => {
  const box = project(t);
  box.hook("Bash", { command: "ls" });
  const unreadable = box.run(["hook", "claude-code"], { input: "{" }).stdout;
  assert.deepEqual([/deny/.test(unreadable), namedCommand(unreadable)], [true, undefined]);
  box.hook("Bash", { command: "git push origin main" }, { cwd: "/" });
  const refusals = [[["1"], /not stopped/], [["2"], /No rule decided/], [["99"], /no event 99/]];
  for (const [args, cause] of refusals) {
    const { status, stderr } = box.run(["allow", ...args]);
    assert.deepEqual([status, cause.test(stderr)], [1, true], stderr);
  }
  assert.equal(box.run(["allow", "3", "--once", "--project"]).status, 2);
});

test("a pause reaches a running wrapper, and ends by itself", async (t) => {
  const box = scratch(t);
  box.policy("tools: {deny: [wipe]}\n");
  const peer = wrapRecorder(box);
  const isBlocked = async () => Boolean((await peer.call("wipe")).result.isError);
  assert.match(box.run(["pause", "10m"]).stdout, /paused until/);
  await until(async () => !(await isBlocked()));
  assert.equal(box.run(["pause", "1s"]).status, 0);
  await until(isBlocked);
  assert.deepEqual(["10", "soon", "0m", "2d"].map((time) => box.run(["pause", time]).status), [2, 2, 2, 1]);
});
