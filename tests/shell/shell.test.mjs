// The shell tool. Commands really run here, so the dangerous ones only ever name a canary in the scratch home.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { Client as ModernClient } from "@modelcontextprotocol/client";
import { StdioClientTransport as ModernTransport } from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

import { Peer, textOf, toolCall } from "../support/peer.mjs";
import { CLI, isRunning, scratch, until } from "../support/scratch.mjs";

const TOOL = "execute_bash_command";
const SLEEPER = "sleep 300 & echo $! > pid; wait";

function shell(t, flags = [], env = {}) {
  const box = scratch(t);
  const peer = new Peer(box.spawn(CLI, ["shell", ...flags], { env }));
  const run = async (command) => {
    const reply = await peer.call(TOOL, { command });
    return [textOf(reply), reply.result.isError ?? false];
  };
  const sleeper = () => until(() => fs.existsSync(box.path("pid")) && Number(box.read("pid")));
  return { box, peer, run, sleeper };
}

test("the one-line smoke test needs no handshake, and a blocked command does not run", (t) => {
  const box = scratch(t);
  const canary = box.write("canary/file", "alive");
  const smoke = (command) => JSON.parse(box.run(["shell"], { input: JSON.stringify(toolCall(1, TOOL, { command })) }).stdout);

  const blocked = smoke(`rm -rf ${box.path("canary")}`);
  assert.equal(blocked.result.isError, true);
  assert.match(textOf(blocked), /^firewall BLOCK \[hard_rule\]: rm_rf/);
  assert.equal(textOf(smoke(`sleep 3; cat ${canary}`)), "alive");

  const calls = box.events().filter((event) => event.name === TOOL && event.direction === "client->server");
  assert.deepEqual(calls.map(({ server, decision }) => [server, decision]), [["shell", "blocked"], ["shell", "allowed"]]);
});

test("official clients of both eras list the tool and call it", async (t) => {
  const box = scratch(t);
  const [info, server] = [{ name: "test", version: "1" }, { command: CLI, args: ["shell"], env: box.env, cwd: box.home }];
  const modern = new ModernClient(info, { versionNegotiation: { mode: "auto" } });
  for (const [client, transport] of [[new Client(info), new StdioClientTransport(server)], [modern, new ModernTransport(server)]]) {
    t.after(() => client.close());
    await client.connect(transport);
    const { tools } = await client.listTools();
    assert.deepEqual(tools.map((tool) => [tool.name, tool.inputSchema.required]), [[TOOL, ["command"]]]);
    assert.equal(textOf(await client.callTool({ name: TOOL, arguments: { command: "echo $((6 * 7))" } })), "42\n");
    await client.close();
  }
});

test("output is interleaved, there is no stdin, and a failure gives its status", async (t) => {
  const { box, run } = shell(t);
  assert.deepEqual(await run("echo a; echo b >&2; cat; pwd"), [`a\nb\n${box.home}\n`, false]);
  assert.deepEqual(await run("echo ' oops '; exit 3"), ["oops\nexit status 3", true]);
  assert.deepEqual(await run("false"), ["exit status 1", true]);
  assert.deepEqual(await run("printf 'a\\377'"), ["a\ufffd", false]);
});

test("bad requests get the replies that users know, and a call without an id is not run", async (t) => {
  const { box, peer, run } = shell(t);
  peer.send("not json");
  peer.send(toolCall(undefined, TOOL, { command: "touch ran" }));
  assert.deepEqual(await run(" "), ["missing required argument: command", true]);
  assert.equal(textOf(await peer.call(TOOL)), "missing required argument: command");
  for (const reply of [await peer.call("other"), await peer.call(TOOL, { command: ["touch", "ran"] })]) {
    assert.deepEqual(reply.error, { code: -32602, message: "invalid tool call params" });
  }
  assert.deepEqual((await peer.request("nope")).error, { code: -32601, message: "method not found: nope" });
  assert.deepEqual((await peer.request("ping")).result, {});
  assert.equal(await peer.end(), 0);
  assert.ok(!fs.existsSync(box.path("ran")));
});

test("a command that takes too long is stopped with its children", async (t) => {
  const { run, sleeper } = shell(t, ["--timeout", "3"]);
  assert.deepEqual(await run(`echo begun; ${SLEEPER}`), ["begun\ntimed out after 3 s", true]);
  const pid = await sleeper();
  await until(() => !isRunning(pid));
});

test("the time limit also stops children in groups and sessions of their own", async (t) => {
  const { box, run } = shell(t, ["--timeout", "3"]);
  const sleeper = (file) => `sh -c 'echo $$ > ${file}; exec sleep 300'`;
  const command = `(setsid ${sleeper("daemon")} &); timeout 300 ${sleeper("grouped")}; true`;
  assert.deepEqual(await run(command), ["timed out after 3 s", true]);
  await until(() => ["daemon", "grouped"].every((file) => !isRunning(Number(box.read(file)))));
});

test("a long here-document runs, and no command shows in the process list", async (t) => {
  const { box, run } = shell(t);
  const text = "a line of a long file\n".repeat(20_000);
  assert.deepEqual(await run(`cat > long <<'END'\n${text}END`), ["", false]);
  assert.equal(box.read("long"), text);
  const [listed] = await run("ps -o args= -p $$; true # canary-word");
  assert.match(listed, /bash/);
  assert.doesNotMatch(listed, /canary-word/);
  assert.deepEqual(await run("touch r\0an"), ["the command holds a NUL character, which bash cannot run", true]);
});

test("long output keeps its start and its end", async (t) => {
  const [text, failed] = await shell(t, ["--max-output", "100"]).run("echo first; seq 500000; echo last");
  assert.match(text, /^first\n1\n.*\n\[\d+ bytes of output left out\]\n.*500000\nlast\n$/s);
  assert.ok(text.length < 150 && !failed);
});

test("calls run side by side", async (t) => {
  const { run } = shell(t);
  const waiting = run("until [ -e go ]; do sleep 0.05; done; echo released");
  await run("touch go");
  assert.deepEqual(await waiting, ["released\n", false]);
});

test("a cancelled call is stopped and not answered", async (t) => {
  const { peer, sleeper } = shell(t);
  peer.send(toolCall("slow", TOOL, { command: SLEEPER }));
  const pid = await sleeper();
  peer.send({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: "slow" } });
  await until(() => !isRunning(pid));
  await peer.end();
  assert.deepEqual(peer.messages, []);
});

test("a background job does not hold up the reply, and ends with the server", async (t) => {
  const { peer, run, sleeper } = shell(t);
  assert.deepEqual(await run("sleep 300 & echo $! > pid; echo started"), ["started\n", false]);
  const pid = await sleeper();
  await run("true");
  assert.ok(isRunning(pid));
  await peer.end();
  await until(() => !isRunning(pid));
});

for (const signal of ["SIGTERM", "SIGKILL"]) {
  test(`${signal} leaves no command behind`, async (t) => {
    const { peer, sleeper } = shell(t);
    peer.send(toolCall(1, TOOL, { command: SLEEPER }));
    const pid = await sleeper();
    peer.child.kill(signal);
    await until(() => !isRunning(pid));
  });
}

test("SIGTERM also ends a job in a group of its own", async (t) => {
  const { peer, run, sleeper } = shell(t);
  await run("timeout 300 sh -c 'echo $$ > pid; exec sleep 300' > /dev/null 2>&1 &");
  const pid = await sleeper();
  peer.child.kill("SIGTERM");
  await until(() => !isRunning(pid));
});

test("commands get the environment, but not the scorers' keys", async (t) => {
  const { run } = shell(t, ["--mode", "observe"], { COLOUR: "green", EVALUATOR_API_KEY: "canary" });
  assert.deepEqual(await run('echo "$COLOUR-$EVALUATOR_API_KEY"'), ["green-\n", false]);
});
