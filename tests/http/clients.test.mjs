// The official clients and the official Python server, in both protocol eras, through the proxy and the bridge.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { promisify } from "node:util";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

import { textOf } from "../support/peer.mjs";
import { CLI, PYTHON, scratch } from "../support/scratch.mjs";
import { here, listening, serve } from "./support.mjs";

const MODERN = "2026-07-28";
const LEGACY = "2025-11-25";
const EXPECTED = {
  allowed: "recorded ls",
  blocked: "firewall BLOCK [hard_rule]: rm_rf",
  sampled: "Hello.",
  elicited: "teal",
  count: "cancelled",
};

const WAYS = ["proxy", "bridge"];
const eachWay = (cases) => WAYS.flatMap((way) => cases.map((rest) => [way, ...rest]));

/** The address for the client: the proxy's, or for the bridge the server's own. */
async function startPython(box, way, isSse) {
  const { origin } = await listening(box, PYTHON, [here("server.py"), isSse ? "sse" : "streamable-http"]);
  const url = `${origin}/${isSse ? "sse" : "mcp"}`;
  return way === "proxy" ? (await serve(box, ["--upstream", url])).url : url;
}

for (const [way, mode, version] of eachWay([["auto", MODERN], ["legacy", LEGACY], ["sse", LEGACY]])) {
  test(`the Python client gets progress, cancellation, sampling and elicitation (${way}, ${mode})`, async (t) => {
    const box = scratch(t);
    const args = [here("client.py"), await startPython(box, way, mode === "sse"), mode, ...(way === "bridge" ? [CLI] : [])];
    const { stdout } = await promisify(execFile)(PYTHON, args, { env: box.env });
    assert.deepEqual(JSON.parse(stdout), { version, ...EXPECTED });
  });
}

for (const [way, mode, version] of eachWay([["auto", MODERN], ["legacy", LEGACY]])) {
  test(`the TypeScript client gets progress, cancellation, sampling and elicitation (${way}, ${mode})`, async (t) => {
    const box = scratch(t);
    const url = await startPython(box, way, false);
    const options = { capabilities: { sampling: {}, elicitation: { form: {} } }, versionNegotiation: { mode } };
    const client = new Client({ name: "test", version: "1" }, options);
    const hello = { role: "assistant", model: "none", content: { type: "text", text: "Hello." } };
    client.setRequestHandler("sampling/createMessage", () => hello);
    client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { colour: "teal" } }));
    const bridge = { command: CLI, args: ["connect", url], env: box.env, cwd: box.home };
    await client.connect(way === "proxy" ? new StreamableHTTPClientTransport(new URL(url)) : new StdioClientTransport(bridge));
    t.after(() => client.close());

    const abort = new AbortController();
    const counting = client.callTool({ name: "count", arguments: {} }, { signal: abort.signal, onprogress: () => abort.abort() });
    await assert.rejects(counting, /abort/i);
    const call = async (name, args = {}) => textOf(await client.callTool({ name, arguments: args })).split("\n")[0];
    const seen = {
      version: client.getNegotiatedProtocolVersion(),
      allowed: await call("run_command", { command: "ls" }),
      blocked: await call("run_command", { command: "rm -rf /" }),
      sampled: await call("sample"),
      elicited: await call("elicit"),
      count: await call("await_cancellation"),
    };
    await client.close();
    assert.deepEqual(seen, { version, ...EXPECTED });
  });
}
