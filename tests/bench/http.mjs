// @ts-check
// What the bridge and each listener add to a loopback call, and what open event streams cost.
import { spawn } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import readline from "node:readline";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

import { BIN, median, memory, rounded, scratchHome } from "./lib/bench.mjs";

const SELF = fileURLToPath(import.meta.url);
const [WARM_UP, CALLS, STREAMS] = [300, 3000, 200];
const STARTS = 11;
const [MAX_ADDED_MS, MAX_STREAMS_MIB] = [0.5, 50];

/** The upstream, which runs in a process of its own so that it does not share the client's thread. */
function runUpstream() {
  const server = http.createServer(async (request, response) => {
    if (request.method === "GET") {
      const log = { jsonrpc: "2.0", method: "notifications/message", params: { level: "info", data: "open" } };
      response.writeHead(200, { "content-type": "text/event-stream" }).write(`data: ${JSON.stringify(log)}\n\n`);
      return;
    }
    const { id } = JSON.parse(await text(request));
    const reply = JSON.stringify({ jsonrpc: "2.0", id, result: { content: [{ type: "text", text: "It is sunny." }] } });
    const asEvents = request.url?.endsWith("?events");
    response.setHeader("content-type", asEvents ? "text/event-stream" : "application/json");
    response.end(asEvents ? `event: message\ndata: ${reply}\n\n` : reply);
  });
  server.listen(0, "127.0.0.1", () => {
    console.error(`listening on http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`);
  });
}

/** @type {import("node:child_process").ChildProcess[]} */
const children = [];

/** @param {NodeJS.ProcessEnv} env @param {string} command @param {string[]} args
 * @returns {Promise<{ origin: string, pid: number | undefined }>} */
function start(env, command, args) {
  const child = spawn(command, args, { env, stdio: ["ignore", "ignore", "pipe"] });
  children.push(child);
  return new Promise((resolve, reject) => {
    child.on("error", reject).on("exit", () => reject(new Error(`${command} did not start`)));
    readline.createInterface({ input: child.stderr }).on("line", (line) => {
      const origin = /listening on (http:\/\/[\d.:]+)/.exec(line)?.[1];
      if (origin) resolve({ origin, pid: child.pid });
    });
  });
}

const agent = new http.Agent({ keepAlive: true });

/** @param {string} url @param {object} message @returns {Promise<number>} milliseconds */
async function time(url, message) {
  const body = JSON.stringify(message);
  const headers = { "content-type": "application/json", "mcp-session-id": "bench" };
  const started = performance.now();
  const [response] = await once(http.request(url, { method: "POST", headers, agent }).end(body), "response");
  const reply = await text(response);
  const elapsed = performance.now() - started;
  if (!reply.includes("sunny")) throw new Error(`unexpected reply: ${reply}`);
  return elapsed;
}

/** @param {NodeJS.ProcessEnv} env @param {string} url */
function bridgeTo(env, url) {
  const child = spawn(BIN, ["connect", url], { env, stdio: ["pipe", "pipe", "inherit"] });
  children.push(child);
  const lines = readline.createInterface({ input: child.stdout });
  /** @param {object} message */
  async function timeCall(message) {
    const line = `${JSON.stringify(message)}\n`;
    const started = performance.now();
    child.stdin.write(line);
    const [reply] = await once(lines, "line");
    const elapsed = performance.now() - started;
    if (!reply.includes("sunny")) throw new Error(`unexpected reply: ${reply}`);
    return elapsed;
  }
  return { pid: child.pid, timeCall };
}

/** Alternates the two, so that a change in the machine's load falls on both.
 * @param {string} direct @param {string | ((message: object) => Promise<number>)} through @param {(id: number) => object} message */
async function compare(direct, through, message) {
  const [near, far] = [[0], [0]];
  for (let id = 1; id < WARM_UP + CALLS; id++) {
    near.push(await time(direct, message(id)));
    far.push(await (typeof through === "string" ? time(through, message(id)) : through(message(id))));
  }
  const [base, ours] = [median(near.slice(WARM_UP)), median(far.slice(WARM_UP))];
  return { "direct p50 ms": rounded(base), "through p50 ms": rounded(ours), "added ms": rounded(ours - base), target: MAX_ADDED_MS };
}

async function measure() {
  const { env } = scratchHome();
  const upstream = await start(env, process.execPath, [SELF, "upstream"]);
  const listen = ["--listen", "127.0.0.1:0"];
  const proxy = await start(env, BIN, ["serve", ...listen, "--upstream", `${upstream.origin}/mcp`]);
  const gateway = await start(env, BIN, ["gateway", ...listen, "--target", upstream.origin]);
  /** @param {number} id */
  const call = (id) => ({ jsonrpc: "2.0", id, method: "tools/call", params: { name: "weather", arguments: { city: "Oslo" } } });
  /** @param {number} id */
  const post = (id) => ({ id, title: "Weekly notes", text: "The release went out on time, and nobody was paged." });
  const bridges = { json: bridgeTo(env, `${upstream.origin}/mcp`), events: bridgeTo(env, `${upstream.origin}/mcp?events`) };
  console.table({
    "Bridge, JSON reply": await compare(`${upstream.origin}/mcp`, bridges.json.timeCall, call),
    "Bridge, SSE reply": await compare(`${upstream.origin}/mcp?events`, bridges.events.timeCall, call),
    "MCP proxy, JSON reply": await compare(`${upstream.origin}/mcp`, `${proxy.origin}/mcp`, call),
    "MCP proxy, SSE reply": await compare(`${upstream.origin}/mcp?events`, `${proxy.origin}/mcp?events`, call),
    "REST gateway": await compare(`${upstream.origin}/posts`, `${gateway.origin}/posts`, post),
  });

  const starts = [];
  for (let id = 1; id <= STARTS; id++) {
    const started = performance.now();
    await bridgeTo(env, `${upstream.origin}/mcp`).timeCall(call(id));
    starts.push(performance.now() - started);
  }
  const resident = rounded(memory(bridges.json.pid, "VmRSS"));
  console.table({ Bridge: { "start to first reply p50 ms": rounded(median(starts)), "RSS after the calls MiB": resident } });

  const before = rounded(memory(proxy.pid, "VmRSS"));
  for (let index = 0; index < STREAMS; index++) {
    const request = http.get(`${proxy.origin}/mcp`, { agent, headers: { "mcp-session-id": `s${index}` } });
    const [response] = await once(request, "response");
    await once(response.on("error", () => {}), "data");
  }
  const row = { "RSS before MiB": before, "RSS with them MiB": rounded(memory(proxy.pid, "VmRSS")), target: MAX_STREAMS_MIB };
  console.table({ [`${STREAMS} open SSE streams`]: row });
}

if (process.argv[2] === "upstream") {
  runUpstream();
} else {
  try {
    await measure();
  } finally {
    agent.destroy();
    await Promise.all(children.filter((child) => child.kill("SIGKILL")).map((child) => once(child, "exit")));
  }
}
