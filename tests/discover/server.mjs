// A server with awkward names, one to a page: server.mjs legacy|modern|endless
import readline from "node:readline";

const era = process.argv[2];
const TOOLS = ["read_*", 'say: "hi" #1', "évil\u202e\u001b[2J\n😀x"];
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));

console.log("starting up");
for await (const line of readline.createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined || !method) continue;
  const isModern = params?._meta?.["io.modelcontextprotocol/protocolVersion"] !== undefined;
  const page = params?.cursor?.length ?? -1;
  if (isModern !== (era === "modern")) {
    send({ id, error: { code: -32602, message: "wrong era" } });
  } else if (method === "tools/list") {
    send({ id, method: "ping" });
    const nextCursor = era === "endless" ? "" : page < 1 ? "x".repeat(page + 1) : undefined;
    send({ id, result: { tools: [{ name: TOOLS[page + 1] }], nextCursor } });
  } else {
    send({ id, result: { capabilities: { tools: {} } } });
  }
}
