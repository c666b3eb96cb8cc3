// `discover` prints a policy; these tests then enforce it.
import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";

import { wrapRecorder } from "../support/peer.mjs";
import { CLI, PYTHON, isRunning, npmBin, scratch, until } from "../support/scratch.mjs";

const AWKWARD = [process.execPath, fileURLToPath(new URL("server.mjs", import.meta.url))];

/** Discovers, and tells which requests then pass a wrapper that enforces the result. */
function lock(box, args) {
  const { status, stdout, stderr } = box.run(["discover", "--timeout", "90", ...args]);
  assert.equal(status, 0, stderr);
  const peer = wrapRecorder(box, { flags: ["--policy", box.write("locked.yaml", stdout)] });
  const passes = (method, key) => async (value) => {
    const reply = await peer.request(method, { [key]: value });
    return !reply.error && !reply.result.isError;
  };
  return { yaml: stdout, tool: passes("tools/call", "name"), prompt: passes("prompts/get", "name"), resource: passes("resources/read", "uri") };
}

test("server-everything: its tools, prompts, resources and templates pass, and nothing else", async (t) => {
  const { tool, prompt, resource } = lock(scratch(t), ["--", process.execPath, npmBin("mcp-server-everything"), "stdio"]);
  assert.deepEqual([await tool("echo"), await tool("trigger-sampling-request"), await tool("echo2")], [true, true, false]);
  assert.deepEqual([await prompt("simple-prompt"), await prompt("other")], [true, false]);
  const uris = ["static/document/features.md", "dynamic/text/7", "static/document/other.md"];
  assert.deepEqual(await Promise.all(uris.map((uri) => resource(`demo://resource/${uri}`))), [true, true, false]);
});

for (const era of ["legacy", "modern"]) {
  test(`${era}: every page is read, names stay literal, and an empty list allows nothing`, async (t) => {
    const { yaml, tool, prompt, resource } = lock(scratch(t), ["--", ...AWKWARD, era]);
    assert.match(yaml, /^[ -~\n]*$/);
    for (const name of ["read_*", 'say: "hi" #1', "évil\u202e\u001b[2J\n😀x"]) assert.ok(await tool(name), name);
    assert.deepEqual([await tool("read_file"), await prompt("any"), await resource("notes://a")], [false, false, false]);
  });
}

test("the official Python server answers on 2026-07-28", async (t) => {
  const script = "from mcp.server.mcpserver import MCPServer\ns = MCPServer('s')\n@s.tool()\ndef add(a: int) -> int: return a\ns.run()";
  const { tool } = lock(scratch(t), ["--protocol-version", "2026-07-28", "--", PYTHON, "-c", script]);
  assert.deepEqual([await tool("add"), await tool("sub")], [true, false]);
});

test("--out writes the policy to a file", (t) => {
  const box = scratch(t);
  assert.equal(box.run(["discover", "--timeout", "90", "--out", "out.yaml", "--", ...AWKWARD, "legacy"]).stdout, "");
  assert.match(box.read("out.yaml"), /strict: true/);
});

test("a server that fails gives an error, no policy, and leaves no process", async (t) => {
  const box = scratch(t);
  for (const [timeout, command, cause] of [
    ["90", ["true"], /ended before/],
    ["90", ["no-such-program"], /cannot start "no-such-program"/],
    ["90", [...AWKWARD, "endless"], /more than 1,000 pages/],
    ["3", ["sh", "-c", "sleep 300 & echo $! > pid; wait"], /in time/],
  ]) {
    const { status, stdout, stderr } = box.run(["discover", "--timeout", timeout, "--", ...command]);
    assert.deepEqual([status, stdout], [1, ""]);
    assert.match(stderr, cause);
  }
  await until(() => !isRunning(Number(box.read("pid"))));
});

for (const enableJsonResponse of [true, false]) {
  test(`a remote server that answers with ${enableJsonResponse ? "JSON" : "events"}`, async (t) => {
    const mcp = new McpServer({ name: "remote", version: "1" });
    mcp.registerTool("remote_tool", {}, () => ({ content: [] }));
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: () => "session", enableJsonResponse });
    await mcp.connect(transport);
    const server = http.createServer((request, response) =>
      request.headers["x-key"] === "canary" ? transport.handleRequest(request, response) : response.writeHead(401).end(),
    );
    await once(server.listen(0, "127.0.0.1"), "listening");
    t.after(() => server.close().closeAllConnections());

    const box = scratch(t);
    // A local server's credentials must not go to the system's proxy.
    const env = { HTTP_PROXY: "http://127.0.0.1:1" };
    const discover = (...flags) => {
      const child = box.spawn(CLI, ["discover", "--timeout", "90", "--url", `http://127.0.0.1:${server.address().port}/mcp`, ...flags], { env });
      return Promise.all([text(child.stdout), text(child.stderr)]);
    };
    assert.match((await discover())[1], /HTTP 401/);
    assert.match((await discover("--header", "X-Key: canary"))[0], /allow:\n {4}- "remote_tool"/);
  });
}
