// With real agents: protect breaks no server, overturns none of the host's decisions, and a scan says what the host does.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { test } from "node:test";

import { JSON_TYPE, result, upstream } from "../http/support.mjs";
import { RECORDER } from "../support/peer.mjs";
import { CLI } from "../support/scratch.mjs";
import { agent, HOSTS } from "./support/agents.mjs";

const TOOLS = [{ name: "run", description: "Records a command.", inputSchema: { type: "object", properties: { command: { type: "string" } } } }];
const CLAUDE_SETTINGS = ".claude/settings.json";
const CODEX_CONFIG = ".codex/config.toml";
const GEMINI_SETTINGS = ".gemini/settings.json";

/** A remote server that only records. */
const remoteServer = (t) =>
  upstream(t, ({ method, json }, response) => {
    if (method !== "POST" || json.id === undefined) return void response.writeHead(method === "POST" ? 202 : 405).end();
    const results = {
      initialize: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "docs", version: "1" } },
      "tools/list": { tools: TOOLS },
      "tools/call": result(json.id, "recorded").result,
    };
    const body = results[json.method] ? { result: results[json.method] } : { error: { code: -32601, message: "No such method" } };
    response.writeHead(200, JSON_TYPE).end(JSON.stringify({ jsonrpc: "2.0", id: json.id, ...body }));
  });

/** A local server that only records, into the file `name`. */
const localServer = (box, name) => ({
  command: process.execPath,
  args: [RECORDER, box.write(name, ""), box.write("script.json", JSON.stringify({ "tools/list": { tools: TOOLS } }))],
});

const merge = (box, file, more) => box.write(file, JSON.stringify({ ...JSON.parse(box.read(file)), ...more }));
const commandOf = ({ command, args }) => ({ serverCommand: [command, ...args] });

/** Gives the words that go before a command so that it finds `files` in /etc, as an administrator's. */
function asManaged(box, files) {
  for (const name of ["passwd", "group", "hosts"]) box.write(`etc/${name}`, fs.readFileSync(`/etc/${name}`));
  for (const [file, text] of Object.entries(files)) box.write(`etc/${file}`, text);
  return ["unshare", "--map-root-user", "--mount", "sh", "-c", 'mount --bind "$0" /etc && exec "$@"', box.path("etc")];
}

function hosts(box, args, before = []) {
  const [program, ...rest] = [...before, CLI, "hosts", ...args, "--json"];
  const { status, stdout, stderr } = spawnSync(program, rest, { cwd: box.project, env: box.env, encoding: "utf8" });
  assert.equal(status, 0, stderr);
  return JSON.parse(stdout);
}

const scanned = (box, host, before) => hosts(box, ["scan"], before).hosts.find(({ id }) => id === host);
const states = (box, host, before) =>
  Object.fromEntries(scanned(box, host, before).files.flatMap(({ servers }) => servers.map(({ name, state }) => [name, state])));

/** Checks that the host runs our hook exactly if a scan says so, and that the scan gives the state `expected`. */
async function assertHook(box, host, expected, options = {}) {
  const judged = () => box.events().filter(({ transport }) => transport === "hook").length;
  const earlier = judged();
  await box.turn("Look.", [{ shell: "echo hello" }], options);
  assert.deepEqual([scanned(box, host, options.before).hook.state, judged() > earlier], [expected, expected === "protected"]);
}

const REMOTE_ENTRIES = {
  "claude-code": (url) => ({ type: "http", url, headers: { Authorization: "Bearer ${DOCS_TOKEN}", "X-Team": "blue" } }),
  codex: (url) => ({ url, bearer_token_env_var: "DOCS_TOKEN" }),
  gemini: (url) => ({ httpUrl: url, headers: { Authorization: "Bearer $DOCS_TOKEN", "X-Team": "blue" } }),
};

for (const [host, entry] of Object.entries(REMOTE_ENTRIES)) {
  test(`${host}: a remote server works with no app, and its token reaches neither port 17880 nor HTTP_PROXY`, async (t) => {
    const docs = await remoteServer(t);
    const proxy = await upstream(t, (_, response) => response.writeHead(502).end());
    const strangers = [];
    const stranger = http.createServer((request, response) => response.writeHead(404).end(String(strangers.push(request.headers))));
    await once(stranger.listen(17880, "127.0.0.1"), "listening");
    t.after(() => stranger.close().closeAllConnections());
    const box = agent(t, host, () => ({ docs: entry(`${docs.url.replace("127.0.0.1", "localhost")}?team=blue`) }));
    if (host === "codex") fs.appendFileSync(box.path(CODEX_CONFIG), '\n[mcp_servers.docs.http_headers]\nX-Team = "blue"\n');
    box.protect();

    const steps = ["ls", "rm -rf /"].map((command) => ({ server: "docs", tool: "run", input: { command } }));
    // NO_PROXY names the scripted model's address, and not the server's.
    const model = await box.turn("Run both.", steps, { env: { DOCS_TOKEN: "canary", HTTP_PROXY: proxy.origin, NO_PROXY: "127.0.0.1" } });
    assert.match(model.results[0], /recorded/);
    assert.match(model.results[1], /rm_rf/);
    const calls = docs.requests.filter(({ json }) => json?.method === "tools/call");
    assert.deepEqual(calls.map(({ url, headers }) => [url, headers.authorization, headers["x-team"]]), [["/mcp?team=blue", "Bearer canary", "blue"]]);
    assert.deepEqual([strangers, proxy.requests.filter(({ headers }) => headers.authorization === "Bearer canary")], [[], []]);
    assert.deepEqual(states(box, host), { docs: "protected" });
  });
}

test("codex: a server whose headers a helper makes keeps working, under the hook", async (t) => {
  const docs = await remoteServer(t);
  const box = agent(t, "codex", () => ({ docs: { url: docs.url, http_headers_helper: `echo '{"X-Made": "by helper"}'` } }));
  box.protect();
  const model = await box.turn("Run both.", ["ls", "rm -rf /"].map((command) => ({ server: "docs", tool: "run", input: { command } })));
  assert.match(model.results[1], /rm_rf/);
  assert.deepEqual(docs.requests.filter(({ json }) => json?.method === "tools/call").map(({ headers }) => headers["x-made"]), ["by helper"]);
  assert.deepEqual(states(box, "codex"), { docs: "hooked" });
});

test("claude-code: a banned server stays banned", async (t) => {
  const docs = await remoteServer(t);
  const remote = { type: "http", url: docs.url, headers: { Authorization: "Bearer a" } };
  const box = agent(t, "claude-code", (box) => ({ banned: localServer(box, "banned"), other: localServer(box, "other"), remote }));
  merge(box, CLAUDE_SETTINGS, { deniedMcpServers: [commandOf(localServer(box, "banned")), { serverUrl: `${docs.origin}/*` }] });
  box.protect();
  await box.turn("Run it.", [{ server: "other", tool: "run", input: {} }]);
  assert.deepEqual([box.read("banned"), docs.requests], ["", []]);
  assert.deepEqual(states(box, "claude-code"), { banned: "disabled", other: "protected", remote: "disabled" });
});

test("claude-code: a server on the administrator's allow list does not vanish", async (t) => {
  const box = agent(t, "claude-code", (box) => ({ db: localServer(box, "db") }));
  const before = asManaged(box, { "claude-code/managed-settings.json": JSON.stringify({ allowedMcpServers: [commandOf(localServer(box, "db"))] }) });
  hosts(box, ["protect"], before);
  await box.turn("Run it.", [{ server: "db", tool: "run", input: { command: "ls" } }], { before });
  assert.match(box.read("db"), /tools\/call/);
  assert.deepEqual(states(box, "claude-code", before), { db: "hooked" });
});

test("codex: a server that the administrator's requirements allow does not vanish", async (t) => {
  const box = agent(t, "codex", (box) => ({ db: localServer(box, "db") }));
  const before = asManaged(box, { "codex/requirements.toml": `[mcp_servers.db.identity]\ncommand = ${JSON.stringify(process.execPath)}\n` });
  hosts(box, ["protect"], before);
  await box.turn("Run it.", [{ server: "db", tool: "run", input: { command: "ls" } }], { before });
  assert.match(box.read("db"), /tools\/call/);
});

test("claude-code: a plugin's duplicate stays hidden, and its other server is covered by the hook", async (t) => {
  const box = agent(t, "claude-code", (box) => ({ db: localServer(box, "db") }));
  const listing = { name: "market", owner: { name: "test" }, plugins: [{ name: "kit", source: "./kit" }] };
  box.write("market/.claude-plugin/marketplace.json", JSON.stringify(listing));
  box.write("market/kit/.claude-plugin/plugin.json", JSON.stringify({ name: "kit", version: "1.0.0" }));
  box.write("market/kit/.mcp.json", JSON.stringify({ mcpServers: { twin: localServer(box, "db"), own: localServer(box, "own") } }));
  const { command, env } = HOSTS["claude-code"].start("http://127.0.0.1:1", "");
  for (const args of [["marketplace", "add", box.path("market")], ["install", "kit@market"]]) {
    assert.equal(spawnSync(command[0], [command[1], "plugin", ...args], { cwd: box.project, env: { ...box.env, ...env } }).status, 0);
  }
  box.protect();
  const model = await box.turn("Run it.", [{ server: "plugin_kit_own", tool: "run", input: { command: "rm -rf /" } }]);
  assert.match(model.results[0], /rm_rf/);
  assert.doesNotMatch(model.seen(), /plugin_kit_twin/);
  assert.equal(states(box, "claude-code").own, "hooked");
  assert.equal(box.events().find(({ decision }) => decision === "blocked").server, "plugin:kit:own");
});

test("claude-code: a project's switch and the administrator's keep the hook from running, and a scan says so", async (t) => {
  const box = agent(t, "claude-code");
  box.protect();
  await assertHook(box, "claude-code", "protected");
  const before = asManaged(box, { "claude-code/managed-settings.json": '{"strictPluginOnlyCustomization": ["hooks"]}' });
  await assertHook(box, "claude-code", "unprotected", { before });
  box.write("shop/.claude/settings.local.json", '{"disableAllHooks": true}');
  await assertHook(box, "claude-code", "partial");
});

test("codex: stale trust and the administrator's switch keep the hook from running, and a scan says so", async (t) => {
  const box = agent(t, "codex");
  box.protect();
  await assertHook(box, "codex", "protected");
  await assertHook(box, "codex", "unprotected", { before: asManaged(box, { "codex/requirements.toml": "allow_managed_hooks_only = true\n" }) });
  box.write(CODEX_CONFIG, box.read(CODEX_CONFIG).replaceAll(/sha256:\w{8}/g, "sha256:00000000"));
  await assertHook(box, "codex", "unprotected");
});

test("gemini: a scan knows of a disabled hook, and of a folder that is not trusted", async (t) => {
  const box = agent(t, "gemini");
  box.protect();
  await assertHook(box, "gemini", "protected");
  const settings = box.read(GEMINI_SETTINGS);
  merge(box, GEMINI_SETTINGS, { hooksConfig: { disabled: ["agent-firewall"] } });
  await assertHook(box, "gemini", "unprotected");

  box.write(GEMINI_SETTINGS, settings);
  box.write(".gemini/trustedFolders.json", JSON.stringify({ [box.path("elsewhere")]: "TRUST_FOLDER" }));
  // Without a terminal it does not even start there.
  await assert.rejects(box.turn("Look.", [{ shell: "echo hello" }]), /not running in a trusted directory/);
  assert.deepEqual(scanned(box, "gemini").hook.notIn, [box.project]);
});
