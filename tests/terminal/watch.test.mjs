// `watch` in a real pseudo-terminal, answering a real client's calls to a real server.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import test from "node:test";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

import { website } from "../contain/support.mjs";
import { Peer, textOf, wrapRecorder } from "../support/peer.mjs";
import { CLI, npmBin, PYTHON, reloaded, scratch, until } from "../support/scratch.mjs";

const IN_TERMINAL = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";

function terminal(box, command = [CLI, "watch"], env = {}) {
  const child = box.spawn(PYTHON, ["-c", IN_TERMINAL, ...command], { env });
  let seen = 0;
  const screen = {
    text: "",
    exited: once(child, "close").then(([code]) => code),
    type: (keys) => child.stdin.write(keys),
    /** Waits for `pattern` in what has appeared since the last match. */
    async shows(pattern) {
      const match = await until(() => pattern.exec(screen.text.slice(seen)), String(pattern));
      seen += match.index + match[0].length;
      return match;
    },
    question: async () => (await screen.shows(/Question (\d+): [^]*?yes \d+ /))[1],
  };
  child.stdout.setEncoding("utf8").on("data", (text) => (screen.text += text));
  return screen;
}

async function watched(t) {
  const box = scratch(t);
  box.policy("tools: {ask: [write_file]}\n");
  const screen = terminal(box);
  await screen.shows(/asked about here/);
  return { box, screen };
}

test("a real client's held call waits for a typed yes, and no stray key gives one", async (t) => {
  const { box, screen } = await watched(t);
  const client = new Client({ name: "test", version: "1" });
  const args = ["wrap", "--name", "files", "--", process.execPath, npmBin("mcp-server-filesystem"), box.home];
  await client.connect(new StdioClientTransport({ command: CLI, args, env: box.env, cwd: box.home, stderr: "ignore" }));
  t.after(() => client.close());
  const write = (name) => client.callTool({ name: "write_file", arguments: { path: box.path(name), content: "canary" } });

  screen.type("yes 1\n");
  await screen.shows(/No question is waiting/);
  const first = write("first.txt");
  const id = await screen.question();
  assert.match(screen.text, /files wants to use write_file[^]*first\.txt/);
  for (const stray of ["", "y", "yes", id, `y ${id}`, "yes 999"]) {
    screen.type(`${stray}\n`);
    await screen.shows(/Nothing was approved/);
  }
  assert.ok(!fs.existsSync(box.path("first.txt")));
  screen.type(`yes ${id}\n`);
  assert.ok(!(await first).isError);
  assert.equal(box.read("first.txt"), "canary");
  await screen.shows(/allowed .*write_file.*you approved it/);

  const second = write("second.txt");
  await screen.question();
  screen.type(`yes ${id}\n`);
  await screen.shows(/Nothing was approved/);
  screen.type("no\n");
  assert.match(textOf(await second), /The user denied it/);
  assert.ok(!fs.existsSync(box.path("second.txt")));
  await screen.shows(/blocked .*write_file.*you refused it/);
  assert.doesNotMatch(screen.text, /initialize/);
});

test("an answer for the project writes an exception that holds only there", async (t) => {
  const { box, screen } = await watched(t);
  box.write("shop/.git/HEAD", "ref: refs/heads/main\n");
  const push = (folder) => {
    const hook = new Peer(box.spawn(CLI, ["hook", "gemini"]));
    const tool_input = { command: "git push origin main" };
    hook.send({ hook_event_name: "BeforeTool", session_id: folder, cwd: box.path(folder), tool_name: "run_shell_command", tool_input });
    return hook.end().then(() => hook.messages[0]?.decision ?? "allow");
  };
  const held = push("shop");
  screen.type(`project ${await screen.question()}\n`);
  assert.equal(await held, "allow");
  assert.match(box.read(".agent-firewall/policy.yaml"), /project: .*shop/);
  assert.equal(await push("shop"), "allow");

  box.write("other/.git/HEAD", "ref: refs/heads/main\n");
  const elsewhere = push("other");
  screen.type(`no ${await screen.question()}\n`);
  assert.equal(await elsewhere, "deny");
});

test("a contained agent's connection is asked about and logged in its own words", { skip: process.platform !== "linux" }, async (t) => {
  const { box, screen } = await watched(t);
  box.write("shop/.git/HEAD", "ref: refs/heads/main\n");
  const [wanted, other] = [await website(t), await website(t)];
  const script = [wanted, other].map(({ port }) => `: < /dev/tcp/127.0.0.1/${port}`).join("; ");
  const agent = new Peer(box.spawn(CLI, ["run", "--", "bash", "-c", script], { cwd: box.path("shop") }));
  const id = await screen.question();
  await screen.shows(/until the agent ends.*project \d+ +Let contained agents connect to [\d.:]+ from now on, in the project/s);
  assert.match(screen.text, new RegExp(`bash wants to connect to 127.0.0.1:${wanted.port}`));
  assert.doesNotMatch(screen.text, /With:|hour|Lift|built-in/);
  screen.type(`hour ${id}\n`);
  await screen.shows(/Nothing was approved/);
  screen.type(`yes ${id}\n`);
  screen.type(`no ${await screen.question()}\n`);
  await agent.exited;

  const log = box.run(["log"]).stdout;
  assert.match(log, /allowed .*connect +[\d.:]+ +\[containment\] host granted +\(you approved it\)/);
  assert.doesNotMatch(log, /allowed .*not granted|\] *$/m);
  const story = box.run(["sessions", box.events().at(-1).session]).stdout;
  assert.deepEqual([story.match(/is not granted/g).length, /A yes/.test(story)], [1, false]);
});

test("a question shows an agent's text as text, and leaving refuses it", async (t) => {
  const { box, screen } = await watched(t);
  const held = wrapRecorder(box).call("write_file", { note: "\u001b[2J\u009b\u202e\r\n" });
  await screen.question();
  assert.doesNotMatch(screen.text.replaceAll("\r\n", "").replace("\u0007", ""), /[\p{Cc}\p{Cf}]/u);
  screen.type("\u0003");
  assert.match(textOf(await held), /^firewall BLOCK/);
});

test("a second watch shows the log, and takes the questions when the first ends", async (t) => {
  const { box, screen } = await watched(t);
  const second = terminal(box);
  await second.shows(/log only/);
  const peer = wrapRecorder(box);
  await peer.call("read_note");
  await second.shows(/read_note/);
  screen.type("\u0004");
  assert.equal(await screen.exited, 0);
  await second.shows(/from now on/);
  const held = peer.call("write_file");
  second.type(`always ${await second.question()}\n`);
  assert.ok(!(await held).result.isError);
  await reloaded();
  assert.ok(!(await peer.call("write_file")).result.isError);
});

test("it needs a terminal, and does not start under an agent", async (t) => {
  const box = scratch(t);
  const { status, stderr } = box.run(["watch"]);
  assert.deepEqual([status, /needs a terminal/.test(stderr)], [1, true]);

  const standIn = box.write("codex", `#!/bin/sh\nenv -i HOME="$HOME" "${CLI}" watch\nexit $?\n`);
  fs.chmodSync(standIn, 0o700);
  for (const screen of [terminal(box, [CLI, "watch"], { CLAUDECODE: "1" }), terminal(box, [standIn])]) {
    assert.equal(await screen.exited, 1);
    assert.match(screen.text, /does not start under an agent/);
  }
});
