// `connect` with a raw client in front of it, and servers with sessions behind it.
import { EVENTS, JSON_TYPE, result, sse, upstream } from "../http/support.mjs";
import { Peer, request } from "../support/peer.mjs";
import { CLI, until } from "../support/scratch.mjs";

export const VERSION = "2025-06-18";
export const GREETING = { protocolVersion: VERSION, capabilities: {}, clientInfo: { name: "test", version: "1" } };
export const INITIALIZED = request(undefined, "notifications/initialized");
export const MODERN = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": {},
};

export const connect = (box, args, env) => new Peer(box.spawn(CLI, ["connect", ...args], { env }));

export async function connected(box, args, env) {
  const peer = connect(box, args, env);
  const { error } = await peer.request("initialize", GREETING);
  if (error) throw new Error(error.message);
  peer.send(INITIALIZED);
  return peer;
}

export const notified = (peer, method) => until(() => peer.messages.find((message) => message.method === method), method);
export const json = (response, body, status = 200, headers = {}) =>
  response.writeHead(status, { ...JSON_TYPE, ...headers }).end(JSON.stringify(body));

function answerTo({ id, method, params }) {
  if (method === "tools/call") return result(id, "done");
  const greeting = { protocolVersion: params?.protocolVersion, capabilities: { tools: { listChanged: true } } };
  return { jsonrpc: "2.0", id, result: method === "initialize" ? greeting : {} };
}

const isRequest = (message) => message?.method !== undefined && message.id !== undefined;

/**
 * A streamable HTTP server that records. `tools` maps a tool's name to the handler that answers for it.
 * Clearing `sessions` makes it forget them, and `streams` holds the GET streams.
 */
export async function sessionServer(t, { tools = {}, unknownSession = 404, resume } = {}) {
  let count = 0;
  const sessions = new Set();
  const streams = [];
  const server = await upstream(t, (incoming, response) => {
    const message = incoming.json;
    if (message?.method === "initialize") {
      sessions.add(`s${++count}`);
      return json(response, answerTo(message), 200, { "mcp-session-id": `s${count}` });
    }
    if (!sessions.has(incoming.headers["mcp-session-id"])) {
      return json(response, { jsonrpc: "2.0", id: null, error: { code: -32000, message: "No" } }, unknownSession);
    }
    if (incoming.method === "GET") {
      if (resume && incoming.headers["last-event-id"]) return resume(incoming, response);
      response.writeHead(200, EVENTS).flushHeaders();
      return streams.push(response);
    }
    const tool = tools[message?.params?.name];
    if (tool) return tool(incoming, response);
    return isRequest(message) ? json(response, answerTo(message)) : response.writeHead(202).end();
  });
  return Object.assign(server, { sessions, streams, posted: () => posted(server) });
}

/** An HTTP+SSE server that records. It never answers the tool `hang`. */
export async function channelServer(t, endpoint = (count) => `/message?session=${count}`) {
  const streams = [];
  const server = await upstream(t, (incoming, response) => {
    if (incoming.method === "GET") {
      return response.writeHead(200, EVENTS).write(`event: endpoint\ndata: ${endpoint(streams.push(response))}\n\n`);
    }
    const stream = streams[/session=(\d+)/.exec(incoming.url)?.[1] - 1];
    if (!stream) return response.writeHead(405).end();
    response.writeHead(202).end("Accepted");
    if (isRequest(incoming.json) && incoming.json.params?.name !== "hang") stream.write(sse(answerTo(incoming.json)));
  });
  return Object.assign(server, { streams, posted: () => posted(server) });
}

/** Each message that arrived, as its tool or else its method. */
const posted = (server) => server.requests.flatMap(({ json }) => json?.params?.name ?? json?.method ?? []);
