// The dashboard API, in front of real wrappers.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import { messagesIn, send, upstream } from "../http/support.mjs";
import { Peer, RECORDER, textOf, toolCall, wrapRecorder } from "../support/peer.mjs";
import { freePort, CLI, scratch, until } from "../support/scratch.mjs";
import { dashboardOf, serveDashboard, UI } from "./support.mjs";

const isBlocked = async (peer, tool) => (await peer.call(tool)).result.isError === true;
const becomes = (peer, tool, blocked) => until(async () => (await isBlocked(peer, tool)) === blocked, `${tool} to change`);

test("wrap --ui: a posted policy, a rollback and the toggle reach that running server", async (t) => {
  const box = scratch(t);
  const file = box.write("own.yaml", "tools: {allow: [read, write]}\n");
  const peer = wrapRecorder(box, { flags: [...UI, "--policy", file, "--policy-write", "--policy-history", "5"] });
  const { api } = await dashboardOf(() => peer.stderr);
  const first = await api("policy");
  assert.deepEqual([first.text, first.headers["content-type"]], [box.read("own.yaml"), "text/yaml; charset=utf-8"]);

  const broken = await api("policy", "tools:\n  alow: []\n");
  assert.deepEqual([broken.status, /line 2, column 3/.test(broken.text)], [400, true]);
  assert.equal((await api("policy", "\ufefftools: {allow: [read]} # é\r\n")).status, 204);
  await becomes(peer, "write", true);

  const { current, history, total, maxItems } = (await api("policy/history")).json;
  assert.deepEqual([current, history.map((entry) => entry.tools), total, maxItems], [history[0].id, [1, 2], 2, 5]);
  assert.deepEqual(Object.keys(history[0]), ["id", "ts", "reason", "tools", "resources", "prompts"]);
  assert.equal((await api("policy/history?limit=1")).json.history.length, 1);
  assert.equal((await api(`policy/history/${history[1].id}`)).text, first.text);
  const refusals = [api("policy/history/99"), api("policy/rollback", { id: 99 }), api("policy/rollback", "{")];
  assert.deepEqual((await Promise.all(refusals)).map((reply) => reply.status), [404, 404, 400]);
  assert.equal((await api("policy/rollback", { id: history[1].id })).status, 204);
  await becomes(peer, "write", false);

  assert.equal(await isBlocked(peer, "wipe"), true);
  assert.equal((await api("toggle", { enabled: false })).status, 204);
  await becomes(peer, "wipe", false);
  assert.equal((await api("toggle")).json.enabled, false);
  assert.equal(await peer.end(), 0);
});

test("status, templates, help and simulate have the shape that scripts expect", async (t) => {
  const box = scratch(t);
  box.policy("tools: {allow: [a, b]}\ninspection: {threshold: 7, thresholds: {tools: 3}}\n");
  const { api } = await serveDashboard(box, ["--mode", "observe"]);
  assert.deepEqual((await api("status")).json, {
    ready: true,
    mode: "ui",
    upstream: "",
    enforcementMode: "observe",
    dryRun: true,
    inspectEnabled: true,
    inspectThreshold: 7,
    inspectToolThreshold: 3,
    inspectResourceThreshold: 0,
    inspectPromptThreshold: 0,
    tools: 2,
    resources: 0,
    prompts: 0,
    policyWritable: false,
    policyVersion: 1,
    noNetwork: false,
    sandboxBestEffort: false,
    allowedBins: [],
    enforcementEnabled: true,
    toggleFile: box.path(".agent-firewall/settings.json"),
  });
  const ids = (await api("policy/templates")).json.templates.map((template) => template.id);
  const promised = "cli-only local-dev read-only no-secrets web-gateway strict-allowlist deny-all observe-only";
  assert.deepEqual(promised.split(" ").filter((id) => !ids.includes(id)), []);
  assert.deepEqual(Object.keys((await api("policy/help")).json), ["schema", "notes"]);

  const policy = "resources: {normalize: true, deny: ['file:///srv/*']}";
  const event = { method: "resources/read", uri: "FILE://localhost/a/../srv/x" };
  const { decision, reason, normalized, policyRule, policyPattern } = (await api("simulate", { policy, event })).json;
  assert.deepEqual(
    [decision, reason, normalized, policyRule, policyPattern],
    ["blocked", "resource denied", "file:///srv/x", "resources.deny", "file:///srv/*"],
  );
  const saved = async (name) => (await api("simulate", { event: { method: "tools/call", name } })).json.decision;
  assert.deepEqual([await saved("a"), await saved("c")], ["allowed", "blocked"]);
  assert.equal((await api("simulate", { policy: "tools: [", event })).status, 400);
});

test("/api/logs/stream sends the recent events and then live ones, from any wrapper", async (t) => {
  const box = scratch(t);
  box.policy("tools: {deny: ['*']}\n");
  const peer = wrapRecorder(box);
  for (const name of ["first", "second", "third"]) await peer.call(name);
  const { stream } = await serveDashboard(box);
  const [log, notices] = [await stream("logs/stream?limit=2"), await stream("notices")];
  t.after(() => [log, notices].forEach((open) => open.close()));
  assert.equal(log.headers["content-type"], "text/event-stream");

  const awkward = "live\n\nevent: log\ndata: {}";
  await peer.call(awkward);
  await until(() => messagesIn(log.text).length === 3);
  assert.deepEqual(messagesIn(log.text).map((event) => event.name), ["second", "third", awkward]);
  assert.equal(log.text.match(/^event: log$/gm).length, 3);
  await until(() => messagesIn(notices.text).some((notice) => notice.events?.[0].name === awkward));
});

test("serve shares its port with the dashboard, and an open stream does not keep it from stopping", async (t) => {
  const [box, server, address] = [scratch(t), await upstream(t), `127.0.0.1:${await freePort()}`];
  const serve = new Peer(box.spawn(CLI, ["serve", "--listen", address, "--ui", address, "--upstream", server.url]));
  const { api, token } = await dashboardOf(() => serve.stderr);
  const { mode, upstream: shown } = (await api("status")).json;
  assert.deepEqual([mode, shown], ["http-proxy", server.url]);
  const response = await fetch(`http://${address}/api/logs/stream?token=${token}`);
  const complete = response.text().then((text) => text.startsWith(": ready"), () => false);
  assert.equal(textOf((await send(`http://${address}/mcp`, { body: toolCall(1, "read") })).json), "done");
  serve.child.kill("SIGTERM");
  assert.equal(await serve.exited, 0);
  assert.equal(await complete, true, "the stream was ended, not cut off");
});

test("protect, the self-test and Lock to current tools work on a real entry", async (t) => {
  const box = scratch(t);
  const script = { "tools/list": { tools: [{ name: "read" }, { name: "search*" }] } };
  const args = [RECORDER, box.write("record", ""), box.write("script.json", JSON.stringify(script))];
  const config = ".config/Claude/claude_desktop_config.json";
  box.write(config, JSON.stringify({ mcpServers: { notes: { command: process.execPath, args } } }));
  const { rpc } = await serveDashboard(box, ["--policy-write"]);
  await rpc("apply_hosts", { operation: { action: "protect", selection: {} } });
  const proof = await rpc("self_test");
  assert.equal(proof.blocked, true, proof.explanation);

  const [id] = Object.keys((await rpc("servers")).states);
  const { yaml, base, summary } = await rpc("lock_to_tools", { id });
  assert.equal(summary, "Limit notes to 2 tools, 0 prompts and 0 resources");
  await rpc("save_policy", { yaml, base, reason: summary });
  assert.deepEqual((await rpc("outline")).servers.map(({ server }) => server), ["notes"]);

  const entry = JSON.parse(box.read(config)).mcpServers.notes;
  const peer = new Peer(box.spawn(entry.command, entry.args));
  assert.deepEqual([await isBlocked(peer, "search*"), await isBlocked(peer, "search_all")], [false, true]);
  const state = async () => (await rpc("servers")).states[id];
  const { running, restart, lastSeen } = await state();
  assert.deepEqual([running.map(({ pid }) => pid), restart, typeof lastSeen], [[peer.child.pid], null, "string"]);
  peer.child.kill("SIGKILL");
  await until(async () => (await state()).running.length === 0);

  await rpc("set_mode", { mode: "observe" });
  assert.equal((await rpc("self_test")).blocked, false);
});

test("a row's exception lets that very call through a running wrapper", async (t) => {
  const box = scratch(t);
  const [{ rpc }, peer] = [await serveDashboard(box, ["--policy-write"]), wrapRecorder(box)];
  const passes = async (path) => !(await peer.call("read_file", { path })).result.isError;
  assert.equal(await passes("shop/.env"), false);
  const [{ seq }] = (await rpc("events", { filter: { decisions: ["blocked"] }, limit: 1 })).events;
  const { yaml, base, summary } = await rpc("edit_policy", { edit: { kind: "allow_event", seq } });
  assert.match((await rpc("impact", { yaml })).sentence, /blocked 0 and allowed 1 of your last 1 call\./);
  await rpc("save_policy", { yaml, base, reason: summary });
  await until(() => passes("shop/.env"));
  assert.equal(await passes("bank/.env"), false);
});

test("a hook's row can be allowed and blocked too", async (t) => {
  const box = scratch(t);
  const { rpc } = await serveDashboard(box, ["--policy-write"]);
  const decision = (command) => {
    const payload = { hook_event_name: "PreToolUse", cwd: box.home, tool_name: "Bash", tool_input: { command } };
    const { stdout } = box.run(["hook", "claude-code"], { input: JSON.stringify(payload) });
    return stdout && JSON.parse(stdout).hookSpecificOutput.permissionDecision;
  };
  for (const [kind, command, before, after] of [
    ["allow_event", "git push origin main", "ask", ""],
    ["block_event", "make deploy", "", "deny"],
  ]) {
    assert.equal(decision(command), before);
    const [{ seq }] = (await rpc("events", { filter: {}, limit: 1 })).events;
    const { yaml, base, summary } = await rpc("edit_policy", { edit: { kind, seq } });
    await rpc("save_policy", { yaml, base, reason: summary });
    assert.equal(decision(command), after);
  }
  assert.deepEqual([decision("git push origin next"), decision("make test")], ["ask", ""]);
});

test("a pause ends by itself after the process that set it is killed", async (t) => {
  const box = scratch(t);
  box.policy("tools: {deny: [wipe]}\n");
  const [{ child, rpc }, peer] = [await serveDashboard(box), wrapRecorder(box)];
  const { pausedUntil } = await rpc("pause", { minutes: 5 });
  await new Promise((done) => child.once("exit", done).kill("SIGKILL"));
  await becomes(peer, "wipe", false);
  assert.ok(box.run(["status"]).stdout.includes(`Protection: paused until ${pausedUntil}`));

  // Brings the end near, in place of waiting five minutes. Nothing is written when it comes.
  const end = Date.now() + 1000;
  const settings = { ...JSON.parse(box.read(".agent-firewall/settings.json")), paused_until: new Date(end) };
  fs.renameSync(box.write("settings.json", JSON.stringify(settings)), box.path(".agent-firewall/settings.json"));
  await becomes(peer, "wipe", true);
  assert.ok(Date.now() >= end);
});
