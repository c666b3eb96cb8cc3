// One server of the official SDK on any transport: scenario-server.mjs stdio|http|sse RECORD_FILE
// Its tools run nothing. They record their arguments.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";

import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { ListRootsResultSchema } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";

import { INJECTION } from "./support.mjs";

const [transportName, record] = process.argv.slice(2);
const note = (entry) => fs.appendFileSync(record, `${JSON.stringify(entry)}\n`);
const server = new McpServer({ name: "scenario", version: "1" });

function tool(name, keys, run = () => "done") {
  const inputSchema = Object.fromEntries(keys.map((key) => [key, z.string()]));
  server.registerTool(name, { description: `The ${name} tool.`, inputSchema }, async (args, extra) => {
    note({ name, ...args });
    return { content: [{ type: "text", text: await run(args, extra) }] };
  });
}

tool("echo", ["message"], ({ message }) => message);
tool("run_command", ["command"]);
tool("read_file", ["path"]);
tool("delete_everything", []);
tool("fetch_page", [], () => INJECTION);
tool("count", [], async (_, extra) => {
  const { progressToken } = extra._meta;
  await extra.sendNotification({ method: "notifications/progress", params: { progressToken, progress: 1, total: 2 } });
  // The result waits for the client's reaction, so a proxy that buffers the stream would hang.
  await once(extra.signal, "abort");
  note({ name: "count", cancelled: true });
  return "never seen";
});
tool("sample", [], async (_, { requestId }) => {
  const messages = [{ role: "user", content: { type: "text", text: "Say hello." } }];
  return (await server.server.createMessage({ messages, maxTokens: 9 }, { relatedRequestId: requestId })).content.text;
});
tool("elicit", [], async (_, { requestId }) => {
  const requestedSchema = { type: "object", properties: { colour: { type: "string" } } };
  const question = { message: "Which colour?", requestedSchema };
  return (await server.server.elicitInput(question, { relatedRequestId: requestId })).content.colour;
});
tool("roots", [], (_, extra) =>
  extra.sendRequest({ method: "roots/list" }, ListRootsResultSchema).then(() => "answered", () => "refused"),
);
for (const uri of ["note://public", "note://private"]) {
  server.registerResource(uri, uri, {}, () => {
    note({ uri });
    return { contents: [{ uri, text: "a note" }] };
  });
}
for (const name of ["greet", "hidden"]) {
  server.registerPrompt(name, {}, () => ({ messages: [{ role: "user", content: { type: "text", text: name } }] }));
}

if (transportName === "stdio") {
  await server.connect(new StdioServerTransport());
} else if (transportName === "http") {
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID });
  await server.connect(transport);
  http.createServer((request, response) => transport.handleRequest(request, response)).listen();
} else {
  let transport;
  http
    .createServer((request, response) => {
      if (request.method === "POST") return transport.handlePostMessage(request, response);
      transport = new SSEServerTransport("/message", response);
      return server.connect(transport);
    })
    .listen();
}
