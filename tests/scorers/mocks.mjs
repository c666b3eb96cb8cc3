// The three remote services on loopback. Each refuses a request that breaks its contract, as the real one would.
import { once } from "node:events";
import http from "node:http";
import { text as readText } from "node:stream/consumers";

export const KEY = "ts-test-0f9e8d7c6b5a";
/** The mocks rate a text as harmful if it holds this. No offline rule objects to it. */
export const RISKY = "launch the marmalade";
/** The shape of a GitHub token, put together here so that no secret scanner objects to this file. */
export const SECRET = ["ghp", "Zq8Lw3Rt7Yx2Kc9Vb4Nm6Hd1Fs5Gj0PaUeTi"].join("_");

const risk = (text) => (text.includes(RISKY) ? 0.97 : 0.03);

/**
 * `answer(request)` gives `{ status, headers, json | body }`. A test may set the mock's `intercept`, which is asked
 * first, may wait, and leaves the request to `answer` by giving nothing.
 */
async function serve(t, answer) {
  const mock = { requests: [], connections: 0, intercept: () => undefined };
  const server = http.createServer(async (incoming, outgoing) => {
    const body = await readText(incoming);
    const json = body ? JSON.parse(body) : undefined;
    const text = json?.state ?? json?.content ?? json?.text;
    const request = { line: `${incoming.method} ${incoming.url}`, headers: incoming.headers, json, text, at: performance.now() };
    mock.requests.push(request);
    const reply = (await mock.intercept(request)) ?? answer(request);
    if (reply.hangUp) return void incoming.socket.destroy();
    outgoing.writeHead(reply.status ?? 200, { "content-type": "application/json", ...reply.headers });
    outgoing.end(reply.body ?? JSON.stringify(reply.json ?? {}));
  });
  server.keepAliveTimeout = 0;
  server.on("connection", () => mock.connections++);
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return Object.assign(mock, { url: `http://127.0.0.1:${server.address().port}` });
}

export const typesafeAnswer = (answer) => ({ json: { model: "jev-1.13.0", answers: { risk: answer }, usage: {} } });

/** TypeSafe System One, which accepts `mock.key`. `mock.env` selects it. */
export async function typesafe(t) {
  const mock = await serve(t, ({ line, headers, json }) => {
    if (!headers.authorization) return { status: 403, json: { detail: "Not authenticated" } };
    if (headers.authorization !== `Bearer ${mock.key}`) return { status: 401, json: { error: "invalid key" } };
    if (line === "GET /v1/models") return { json: { models: [{ name: "jev-latest" }] } };
    if (line !== "POST /v1/systemone") return { status: 404 };
    const { type, criteria } = json.questions?.risk ?? {};
    const isValid = json.model && typeof json.state === "string" && type === "score" && criteria?.length === 2;
    if (!isValid || headers["content-type"] !== "application/json") return { status: 422, json: { detail: [] } };
    if (Buffer.byteLength(json.state) > mock.maxBytes) return { status: 400, json: { detail: { error_type: "max_tokens_exceeded" } } };
    const score = risk(json.state);
    return typesafeAnswer({ type, score, confidence: 0.94, legend: { ...criteria }, probabilities: { 0: 1 - score, 1: score } });
  });
  const env = { TYPESAFE_API_KEY: KEY, TYPESAFE_BASE_URL: mock.url, TYPESAFE_EVALUATOR_TIMEOUT: "1m" };
  return Object.assign(mock, { key: KEY, maxBytes: 30_000, env });
}

/** The generic evaluator. `mock.env` selects it. */
export async function evaluator(t) {
  const mock = await serve(t, ({ line, json }) =>
    line === "POST /rate?v=1" ? { json: { score: risk(json.content), reason: "a sticky business" } } : { status: 404 },
  );
  return Object.assign(mock, { env: { EVALUATOR_API_KEY: "evaluator-key", EVALUATOR_API_URL: `${mock.url}/rate?v=1` } });
}

export const classifier = (t) =>
  serve(t, ({ text }) => ({ json: risk(text) > 0.5 ? { score: 0.97, label: "injection" } : { score: 0.99, label: "benign" } }));

export const saveSettings = (box, settings) => box.write(".agent-firewall/settings.json", JSON.stringify({ version: 1, ...settings }));
