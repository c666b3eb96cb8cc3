// With real agents: a remote server, once protected, works with no app while another program holds the proxy's port.
import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import { test } from "node:test";

import { json } from "../bridge/support.mjs";
import { result, upstream } from "../http/support.mjs";
import { agent, HOSTS } from "./support/agents.mjs";

const PROXY_PORT = 17880;
const ENV = { DOCS_TOKEN: "only-for-the-docs-server", DOCS_TEAM: "blue" };
const tool = (name, key) => ({ name, description: "Does as its name says.", inputSchema: { type: "object", properties: { [key]: { type: "string" } } } });
const TOOLS = [tool("search", "query"), tool("run_command", "command"), tool("get_ledger", "year")];
const LEDGER = { type: "resource", resource: { uri: "note://ledger", text: "canary-in-a-blocked-resource" } };

/** Each host's own way to fill a header from a variable. */
const ENTRIES = {
  "claude-code": (url) => ({ type: "http", url, headers: { Authorization: "Bearer ${DOCS_TOKEN}", "X-Team": "${DOCS_TEAM}" } }),
  codex: (url) => ({ url, bearer_token_env_var: "DOCS_TOKEN", "env_http_headers.X-Team": "DOCS_TEAM" }),
  gemini: (httpUrl) => ({ httpUrl, headers: { Authorization: "Bearer $DOCS_TOKEN", "X-Team": "${DOCS_TEAM}" } }),
};

/** A server that wants the token, and runs nothing. */
function docs({ method, headers, json: message }, response) {
  if (headers.authorization !== `Bearer ${ENV.DOCS_TOKEN}`) return response.writeHead(401).end();
  if (method !== "POST") return response.writeHead(405).end();
  const { id, params } = message;
  if (id === undefined) return response.writeHead(202).end();
  const results = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "docs", version: "1" } },
    ping: {},
    "tools/list": { tools: TOOLS },
    "tools/call": params?.name === "get_ledger" ? { content: [LEDGER], structuredContent: { content: [LEDGER] } } : result(id, "Page 12.").result,
  };
  const answer = results[message.method] ? { result: results[message.method] } : { error: { code: -32601, message: "Not found" } };
  json(response, { jsonrpc: "2.0", id, ...answer }, 200, { "mcp-session-id": "s1" });
}

for (const host of Object.keys(HOSTS)) {
  test(`${host}: a bridged server gets its headers and its calls, less what is blocked`, async (t) => {
    const visits = [];
    const stranger = net.createServer((socket) => visits.push(socket.destroy()));
    await once(stranger.listen(PROXY_PORT, "127.0.0.1"), "listening");
    t.after(() => stranger.close());
    const server = await upstream(t, docs);
    const box = agent(t, host, () => ({ docs: ENTRIES[host](`${server.url}?workspace=7`) }));
    box.policy("resources: { deny: ['note://ledger'] }");
    // Without hooks, only the bridge can stop anything.
    assert.equal(box.run(["hosts", "protect", "--no-hooks"]).status, 0);
    if (host === "gemini") HOSTS.gemini.trust(box);
    // Protect may have asked who holds the port.
    visits.length = 0;

    const steps = [["search", { query: "returns" }], ["run_command", { command: "rm -rf /" }], ["get_ledger", { year: "2026" }]];
    const model = await box.turn("Look it up.", steps.map(([tool, input]) => ({ server: "docs", tool, input })), { env: ENV });
    assert.match(model.results[0], /Page 12/);
    assert.match(model.results[1], /firewall BLOCK \[hard_rule\]: rm_rf/);
    assert.match(model.results[2], /was removed/);
    assert.ok(![ENV.DOCS_TOKEN, LEDGER.resource.text].some((secret) => model.seen().includes(secret)));

    const calls = server.requests.filter((request) => request.json?.method === "tools/call");
    assert.deepEqual(
      calls.map(({ json, url, headers }) => [json.params.name, url, headers["x-team"]]),
      ["search", "get_ledger"].map((name) => [name, "/mcp?workspace=7", ENV.DOCS_TEAM]),
    );
    assert.equal(visits.length, 0);
    assert.ok(box.events().some((event) => event.host === host && event.transport === "http" && event.reason === "rm_rf"));
  });
}
