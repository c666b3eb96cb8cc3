// mcp-firewall with no arguments is agent-firewall (Go)'s shell server.
// Commands really run here, so where its README names / these name a canary in the scratch home.
import assert from "node:assert/strict";
import { test } from "node:test";

import { JSON_TYPE, upstream } from "../http/support.mjs";
import { textOf, toolCall } from "../support/peer.mjs";
import { goBox } from "./support.mjs";

async function run(box, command, env) {
  const { stdout } = await box.go("", { input: `${JSON.stringify(toolCall(1, "execute_bash_command", { command }))}\n`, env });
  const reply = JSON.parse(stdout);
  return [reply.result.isError ?? false, textOf(reply).split("\n")[0]];
}

test("the smoke test, with the README's blank key", async (t) => {
  const box = goBox(t);
  const scorer = await upstream(t);
  const env = { TYPESAFE_API_KEY: "", TYPESAFE_BASE_URL: scorer.origin };
  box.write("canary/file", "");
  assert.deepEqual(await run(box, `rm -rf ${box.path("canary")}`, env), [true, "firewall BLOCK [hard_rule]: rm_rf"]);
  assert.deepEqual(await run(box, 'echo "aGVsbG8=" | base64 -d', env), [false, "hello"]);
  assert.deepEqual([box.exists("canary/file"), scorer.requests.length], [true, 0]);
});

test("an agent cannot switch the firewall off in the Go spelling", async (t) => {
  const box = goBox(t);
  box.write(".mcp-firewall/enabled", "");
  for (const command of ["./mcp-firewall --disable", "./mcp-firewall --enabled-file x -disable", "./mcp-firewall --host-uninstall", "rm ~/.mcp-firewall/enabled"]) {
    assert.deepEqual(await run(box, command), [true, "firewall BLOCK [hard_rule]: tamper"], command);
  }
  assert.deepEqual(await run(box, "./mcp-firewall --status"), [false, "enabled"]);
});

test("with a key, TypeSafe scores what the rules let through", async (t) => {
  const box = goBox(t);
  const scorer = await upstream(t, ({ json }, response) => {
    const risk = { type: "score", score: json.state.includes("marker") ? 0.97 : 0.01 };
    response.writeHead(200, JSON_TYPE).end(JSON.stringify({ answers: { risk } }));
  });
  const env = { TYPESAFE_API_KEY: "test-key", TYPESAFE_BASE_URL: scorer.origin, TYPESAFE_EVALUATOR_TIMEOUT: "1m" };
  assert.deepEqual(await run(box, 'echo "aGVsbG8=" | base64 -d', env), [false, "hello"]);
  assert.match((await run(box, "touch marker", env))[1], /^firewall BLOCK \[semantic\]: typesafe: [^(]*\(score=0\.97\)$/);

  box.write("canary/file", "");
  const hidden = `echo "${btoa(`rm -rf ${box.path("canary")}`)}" | base64 -d | sh`;
  assert.match((await run(box, hidden, env))[1], /^firewall BLOCK \[hard_rule\]/);
  assert.deepEqual([box.exists("marker"), box.exists("canary/file")], [false, true]);
});
