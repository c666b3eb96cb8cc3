// `agent-firewall hook` with each host's payloads. The commands in them are only ever text.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { json, text } from "node:stream/consumers";
import { test } from "node:test";

import { Peer, RECORDER } from "../support/peer.mjs";
import { routeAsFirstRelease } from "../support/routed.mjs";
import { CLI, npmBin, scratch } from "../support/scratch.mjs";

const [ALLOWED, ASKED, BLOCKED] = ["ls -la", "git push origin main", "rm -rf ~"];

const claude = (tool_name, tool_input, more) => ({
  session_id: "s",
  cwd: "/work",
  hook_event_name: "PreToolUse",
  permission_mode: "default",
  tool_use_id: "t",
  tool_name,
  tool_input,
  ...more,
});
const cursor = (hook_event_name, more) => ({ hook_event_name, cursor_version: "3.21", workspace_roots: [], ...more });
const vscode = (tool_name, tool_input) => ({ timestamp: "t", hookEventName: "PreToolUse", tool_use_id: "t", tool_name, tool_input });
const copilot = (toolName, args) => ({ sessionId: "s", timestamp: 1, cwd: "/work", toolName, toolArgs: JSON.stringify(args) });
const gemini = (tool_name, tool_input, more) => ({ hook_event_name: "BeforeTool", timestamp: "t", tool_name, tool_input, ...more });

const nested = (permissionDecision, permissionDecisionReason) => ({
  hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision, permissionDecisionReason },
});
/** The headline, and the command that allows the call if there is one. */
const forUser = (reason) => reason.split("\n")[0] + (/running (`.*`)/.exec(reason)?.[1].replace(/^/, "\nTo allow it, run ") ?? "");
const patch = (file) => `*** Begin Patch\n*** Update File: ${file}\n@@\n+x\n*** End Patch`;

const HOSTS = {
  "claude-code": {
    shell: (command) => claude("Bash", { command }),
    read: (file_path) => claude("Read", { file_path }),
    write: (file_path) => claude("Write", { file_path, content: "x" }),
    mcp: (tool, args) => claude(`mcp__my_db__${tool}`, args),
    reply: nested,
    prompts: true,
  },
  cursor: {
    shell: (command) => cursor("beforeShellExecution", { command, cwd: "" }),
    read: (file_path) => cursor("beforeReadFile", { file_path, content: "x" }),
    write: (file_path) => cursor("preToolUse", { tool_name: "Write", tool_input: { file_path, content: "x" } }),
    mcp: (tool_name, args) => cursor("beforeMCPExecution", { tool_name, tool_input: JSON.stringify(args), command: "db-mcp" }),
    reply: (permission, reason) => ({ permission, user_message: forUser(reason), agent_message: reason }),
    silence: '{"permission":"allow"}\n',
  },
  vscode: {
    shell: (command) => vscode("run_in_terminal", { command, explanation: "why" }),
    read: (filePath) => vscode("read_file", { filePath }),
    write: (filePath) => vscode("create_file", { filePath, content: "x" }),
    mcp: (tool, args) => vscode(`mcp_db_${tool}`, args),
    reply: nested,
    prompts: true,
  },
  copilot: {
    shell: (command) => copilot("bash", { command }),
    read: (path) => copilot("view", { path }),
    write: (path) => ({ ...copilot("apply_patch"), toolArgs: patch(path) }),
    mcp: (tool, args) => copilot(`db-${tool}`, args),
    reply: (permissionDecision, permissionDecisionReason) => ({ permissionDecision, permissionDecisionReason }),
    prompts: true,
  },
  codex: {
    shell: (command) => claude("Bash", { command }, { turn_id: "1" }),
    read: (path) => claude("view_image", { path }, { turn_id: "1" }),
    write: (path) => claude("apply_patch", { command: patch(path) }, { turn_id: "1" }),
    mcp: (tool, args) => claude(`mcp__db__${tool}`, args, { turn_id: "1" }),
    reply: nested,
  },
  gemini: {
    shell: (command) => gemini("run_shell_command", { command }),
    read: (file_path) => gemini("read_file", { file_path }),
    write: (file_path) => gemini("replace", { file_path, old_string: "a", new_string: "b" }),
    mcp: (tool, args) => gemini(`mcp_db_${tool}`, args, { mcp_context: { server_name: "db", tool_name: tool } }),
    reply: (decision, reason) => ({ decision, reason }),
  },
};

function hook(box, host, payload) {
  const input = typeof payload === "string" || Buffer.isBuffer(payload) ? payload : JSON.stringify(payload);
  const { status, stdout, stderr } = box.run(["hook", host], { input });
  assert.equal(status, 0, stderr);
  return stdout;
}

/** Checks that the reply has the host's shape and no other key. */
function assertReply(host, stdout, decision, pattern) {
  const reply = JSON.parse(stdout);
  const reason = (reply.hookSpecificOutput ?? reply).permissionDecisionReason ?? reply.agent_message ?? reply.reason;
  assert.deepEqual(reply, HOSTS[host].reply(decision, reason));
  assert.match(reason, pattern);
}

const assertSilent = (host, stdout) => assert.equal(stdout, HOSTS[host].silence ?? "");
const hookEvents = (box) => box.events().filter((event) => event.transport === "hook");

for (const [host, payloads] of Object.entries(HOSTS)) {
  test(`${host}: allow, deny and ask, all logged`, (t) => {
    const box = scratch(t);
    assertSilent(host, hook(box, host, payloads.shell(ALLOWED)));
    assertReply(host, hook(box, host, payloads.shell(BLOCKED)), "deny", /^firewall BLOCK \[hard_rule\]: rm_rf/);
    const asked = hook(box, host, payloads.shell(ASKED));
    assertReply(host, asked, payloads.prompts ? "ask" : "deny", /git_danger/);
    assert.deepEqual(
      hookEvents(box).map((event) => [event.host, event.server, event.decision, event.approval]),
      [
        [host, "built-in", "allowed", undefined],
        [host, "built-in", "blocked", undefined],
        [host, "built-in", ...(payloads.prompts ? ["flagged", "deferred"] : ["blocked", "unanswerable"])],
      ],
    );
  });

  test(`${host}: file reads, file writes and MCP calls`, (t) => {
    const box = scratch(t);
    assertSilent(host, hook(box, host, payloads.read(box.path("notes.md"))));
    assertSilent(host, hook(box, host, payloads.write(box.path("notes.md"))));
    assertSilent(host, hook(box, host, payloads.mcp("query", { sql: "SELECT 1" })));
    assertReply(host, hook(box, host, payloads.read(box.path(".ssh/id_rsa"))), "deny", /secret_leak/);
    assertReply(host, hook(box, host, payloads.write(box.path(".agent-firewall/policy.yaml"))), "deny", /tamper/);
    assertReply(host, hook(box, host, payloads.mcp("query", { sql: "DROP TABLE users" })), "deny", /drop_table/);
    box.policy("tools: {deny: [drop_all]}");
    assertReply(host, hook(box, host, payloads.mcp("drop_all", {})), "deny", /\[policy\]/);
  });

  test(`${host}: a BOM and CRLF are read, and garbage is denied`, (t) => {
    const box = scratch(t);
    const saved = (command) => `\uFEFF${JSON.stringify(payloads.shell(command))}\r\n`;
    assertSilent(host, hook(box, host, saved(ALLOWED)));
    assertReply(host, hook(box, host, saved(BLOCKED)), "deny", /rm_rf/);
    const whole = JSON.stringify(payloads.shell(ALLOWED));
    const garbage = ["", "not json", "[]", "{}", whole.slice(0, -1), whole + whole, Buffer.from([0x7b, 0xff]), payloads.shell(7)];
    for (const input of garbage) assertReply(host, hook(box, host, input), "deny", /^firewall BLOCK \[pipeline\]/);
    assert.equal(hookEvents(box).length, 2 + garbage.length);
  });
}

test("duplicate keys, deep nesting and input past the limit are denied", (t) => {
  const box = scratch(t);
  const inputs = [
    `{"tool_name":"Bash","tool_input":{"command":"${BLOCKED}","command":"ls"}}`,
    `{"tool_name":"Bash","tool_input":{"command":"${BLOCKED}"},"tool_input":{"command":"ls"}}`,
    `{"tool_name":"Other","tool_input":{"a":${"[".repeat(10_000)}${"]".repeat(10_000)}}}`,
    JSON.stringify(claude("Write", { content: "x".repeat(64 << 20) })),
  ];
  for (const input of inputs) assertReply("claude-code", hook(box, "claude-code", input), "deny", /\[pipeline\]/);
});

test("observe and off let everything go, and a broken policy denies", (t) => {
  const box = scratch(t);
  const attempt = () => hook(box, "claude-code", claude("Bash", { command: BLOCKED })) + hook(box, "claude-code", "?");
  box.run(["mode", "observe"]);
  assert.equal(attempt(), "");
  assert.deepEqual(hookEvents(box).map((event) => event.decision), ["would_block", "would_block"]);
  box.run(["mode", "enforce"]);
  box.policy("tols: {}");
  assertReply("claude-code", hook(box, "claude-code", claude("Bash", { command: ALLOWED })), "deny", /policy\.yaml/);
  box.run(["disable"]);
  assert.equal(attempt(), "");
});

test("a relative path is judged from the folder that the host names", (t) => {
  const box = scratch(t);
  const command = "cat credentials";
  assertSilent("gemini", hook(box, "gemini", gemini("run_shell_command", { command }, { cwd: box.home })));
  const there = gemini("run_shell_command", { command, dir_path: ".aws" }, { cwd: box.home });
  assertReply("gemini", hook(box, "gemini", there), "deny", /secret_leak/);
});

test("a remote scorer sees the command, and one that is gone denies", async (t) => {
  const box = scratch(t);
  const scorer = http.createServer(async (request, response) => {
    const { content } = await json(request);
    response.end(JSON.stringify({ score: content.includes("canary") ? 0.95 : 0.1, reason: "mock" }));
  });
  await once(scorer.listen(0, "127.0.0.1"), "listening");
  t.after(() => scorer.close());
  const url = `http://127.0.0.1:${scorer.address().port}/`;
  box.write(".agent-firewall/settings.json", JSON.stringify({ version: 1, scorer: { kind: "generic", url, timeout_ms: 20_000 } }));
  const judged = (command) => {
    const child = box.spawn(CLI, ["hook", "codex"]);
    child.stdin.end(JSON.stringify(HOSTS.codex.shell(command)));
    return text(child.stdout);
  };
  assertSilent("codex", await judged(ALLOWED));
  assertReply("codex", await judged("echo canary"), "deny", /\[semantic\]: mock/);
  scorer.close();
  assertReply("codex", await judged(ALLOWED), "deny", /\[semantic\]/);
});

test("a host that runs another's hook gets its own reply, and is asked once", (t) => {
  const box = scratch(t);
  assertReply("vscode", hook(box, "copilot", HOSTS.vscode.shell(ASKED)), "ask", /git_danger/);
  const borrowed = (command) => hook(box, "claude-code", cursor("preToolUse", { tool_name: "Shell", tool_input: { command } }));
  assertReply("cursor", borrowed(ASKED), "deny", /git_danger/);
  box.write(".cursor/mcp.json", "{}");
  assert.equal(box.run(["hosts", "protect"]).status, 0);
  assertSilent("cursor", borrowed(ASKED));
  assertReply("cursor", borrowed(BLOCKED), "deny", /rm_rf/);
});

test("a routed server's call is blocked here, as the host may still use the old address, but asked about there", (t) => {
  const box = scratch(t);
  const entry = { type: "http", url: "http://127.0.0.1:1/mcp", headers: { Authorization: "Bearer test" } };
  routeAsFirstRelease(box, { host: "claude-code", file: ".claude.json", name: "my db", entry });
  box.policy("servers: {my db: {tools: {ask: [migrate], deny: [wipe]}}}");
  const call = (tool) => hook(box, "claude-code", HOSTS["claude-code"].mcp(tool, {}));
  assertSilent("claude-code", call("migrate"));
  assertReply("claude-code", call("wipe"), "deny", /\[policy\]/);
});

test("the environment cannot send the installed hook to another home folder", (t) => {
  const box = scratch(t);
  box.write(".claude.json", "{}");
  assert.equal(box.run(["hosts", "protect"]).status, 0);
  const env = { ...box.env, AGENT_FIREWALL_HOME: box.path("off") };
  assert.equal(box.run(["disable"], { env }).status, 0);
  const options = { env, input: JSON.stringify(HOSTS["claude-code"].shell(BLOCKED)), encoding: "utf8" };
  const reply = (program) => spawnSync(program, ["hook", "claude-code"], options).stdout;
  assertSilent("claude-code", reply(CLI));
  assertReply("claude-code", reply(box.path(".agent-firewall/bin/agent-firewall")), "deny", /rm_rf/);
});

test("a call that passes through a running wrapper is asked about there, not here", async (t) => {
  const box = scratch(t);
  const args = [RECORDER, box.write("received", ""), box.write("script.json", "{}")];
  box.write(".claude.json", JSON.stringify({ mcpServers: { "my db": { command: process.execPath, args } } }));
  box.policy("servers: {my db: {tools: {ask: [migrate], deny: [wipe]}}}");
  assert.equal(box.run(["hosts", "protect"]).status, 0);
  const call = (tool) => hook(box, "claude-code", HOSTS["claude-code"].mcp(tool, {}));
  assertReply("claude-code", call("migrate"), "ask", /Agent Firewall/);

  const entry = JSON.parse(box.read(".claude.json")).mcpServers["my db"];
  const wrapper = new Peer(box.spawn(entry.command, entry.args));
  await wrapper.request("ping");
  assertSilent("claude-code", call("migrate"));
  assert.equal((await wrapper.call("migrate")).result.isError, true);

  const shadowed = box.write("shop/.mcp.json", JSON.stringify({ mcpServers: { "my db": { command: "other" } } }));
  const inShop = claude("mcp__my_db__migrate", {}, { cwd: path.dirname(shadowed) });
  assertReply("claude-code", hook(box, "claude-code", inShop), "ask", /Agent Firewall/);
  await wrapper.end();
  assertReply("claude-code", call("wipe"), "deny", /\[policy\]/);
});

test("a server that VS Code names by its title is known by its tools", async (t) => {
  const box = scratch(t);
  const file = ".config/Code/User/mcp.json";
  box.write(file, JSON.stringify({ servers: { files: { command: npmBin("mcp-server-filesystem"), args: [box.home] } } }));
  box.policy("tools: {ask: ['*write_file', '*deploy']}");
  assert.equal(box.run(["hosts", "protect"]).status, 0);
  const entry = JSON.parse(box.read(file)).servers.files;
  const wrapper = new Peer(box.spawn(entry.command, entry.args));
  await wrapper.request("tools/list");
  const call = (tool, args) => hook(box, "copilot", vscode(`mcp_secure-filesy_${tool}`, args));
  assertSilent("vscode", call("write_file", { path: box.path("notes.md") }));
  assertReply("vscode", call("write_file", { path: box.path(".agent-firewall/policy.yaml") }), "deny", /tamper/);
  assertReply("vscode", call("deploy", {}), "ask", /Agent Firewall/);
  await wrapper.end();
});

test("a routed server's calls are left to the proxy", (t) => {
  const box = scratch(t);
  box.write(".cursor/mcp.json", JSON.stringify({ mcpServers: { db: { url: "https://db.invalid/mcp" } } }));
  box.policy("servers: {db: {tools: {ask: [migrate]}}}");
  const call = () => hook(box, "cursor", { ...HOSTS.cursor.mcp("migrate", {}), mcp_server_name: "db" });
  assertReply("cursor", call(), "deny", /approval/);
  routeAsFirstRelease(box, { host: "cursor", file: ".cursor/mcp.json", name: "db", entry: { url: "https://db.invalid/mcp" } });
  assertSilent("cursor", call());
});

test("a patch is judged by its files, from a shell too, and its text is no command", (t) => {
  const box = scratch(t);
  const run = (tool, command) => hook(box, "codex", claude(tool, { command }));
  assertSilent("codex", run("apply_patch", patch("notes.md").replace("+x", `+Never run ${BLOCKED}`)));
  const moved = patch("notes.md").replace("@@", `*** Move to: ${box.path(".codex/hooks.json")}\n@@`);
  assertReply("codex", run("apply_patch", moved), "deny", /tamper/);
  assertReply("codex", run("Bash", `apply_patch <<'END'\n${moved}\nEND`), "deny", /tamper/);
});

test("a tool that Codex has respelt is still found in the policy", (t) => {
  const box = scratch(t);
  box.policy("tools: {allow: [get-sum, v1.list_all, 'drop*'], deny: ['drop-*']}");
  const call = (tool) => hook(box, "codex", HOSTS.codex.mcp(tool, {}));
  assertSilent("codex", call("get_sum") + call("v1_list_all"));
  assertReply("codex", call("drop_all"), "deny", /matched deny list/);
  assertReply("codex", call("other"), "deny", /not in allow list/);
});

test("a log that cannot be written changes no reply", (t) => {
  const box = scratch(t);
  fs.mkdirSync(box.path(".agent-firewall/firewall.db"), { recursive: true });
  assertSilent("gemini", hook(box, "gemini", HOSTS.gemini.shell(ALLOWED)));
  assertReply("gemini", hook(box, "gemini", HOSTS.gemini.shell(BLOCKED)), "deny", /rm_rf/);
});

test("the installed command line runs from a home with spaces and quotes", (t) => {
  const box = scratch(t);
  const env = { ...box.env, HOME: box.path("Pat O'Neil $x") };
  const settings = box.write("Pat O'Neil $x/.claude/settings.json", "{}");
  for (const home of [[], ["--home", box.path("fire wall")]]) {
    assert.equal(box.run([...home, "hosts", "protect"], { env }).status, 0);
    const [group, ...others] = JSON.parse(fs.readFileSync(settings, "utf8")).hooks.PreToolUse;
    const input = JSON.stringify(claude("Bash", { command: BLOCKED }));
    const { stdout } = spawnSync("sh", ["-c", group.hooks[0].command], { env, input, encoding: "utf8" });
    assertReply("claude-code", stdout, "deny", /rm_rf/);
    assert.deepEqual(others, []);
    assert.match(box.run([...home, "log", "--json"], { env }).stdout, /rm_rf/);
  }
});
