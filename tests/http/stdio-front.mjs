// Serves a stdio server over HTTP, for the conformance suite, which has no stdio: stdio-front.mjs COMMAND ARG...
// Each session gets a process of its own. Messages pass as they are.
import { randomUUID } from "node:crypto";
import http from "node:http";

import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";

const [command, ...args] = process.argv.slice(2);
const sessions = new Map();

async function openSession() {
  const back = new StdioClientTransport({ command, args });
  const front = new StreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    onsessioninitialized: (id) => sessions.set(id, front),
  });
  const unanswered = new Set();
  front.onmessage = (message) => {
    if (message.method && message.id !== undefined) unanswered.add(message.id);
    back.send(message);
  };
  back.onmessage = (message) => {
    if (!message.method) unanswered.delete(message.id);
    // Stdio does not say which call a notification belongs to. On another stream it could be overtaken by the result.
    front.send(message, { relatedRequestId: [...unanswered].at(-1) }).catch(console.error);
  };
  await back.start();
  return front;
}

http
  .createServer(async (request, response) => {
    const front = sessions.get(request.headers["mcp-session-id"]) ?? (await openSession());
    await front.handleRequest(request, response);
  })
  .listen();
