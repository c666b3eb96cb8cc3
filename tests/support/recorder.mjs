// An MCP server that only records: recorder.mjs RECORD_FILE [SCRIPT_FILE]
// The script maps a method or a tool's name to a result, or to { raw: [lines], delay, exit, silent }.
// In a raw line, $ID stands for the request's id. Any other call is answered with its own arguments.
import fs from "node:fs";
import readline from "node:readline";

const [record, scriptFile] = process.argv.slice(2);
const script = scriptFile ? JSON.parse(fs.readFileSync(scriptFile, "utf8")) : {};

function usual({ method, params }) {
  if (method === "initialize") {
    const serverInfo = { name: "recorder", version: "1" };
    return { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo };
  }
  if (method === "tools/list") return { tools: [] };
  return method === "tools/call" ? { content: [{ type: "text", text: JSON.stringify(params.arguments ?? {}) }] } : {};
}

function answer(message) {
  if (message?.method === undefined || message.id === undefined) return;
  const { raw, delay, exit, silent, ...result } = script[message.params?.name] ?? script[message.method] ?? {};
  const body = Object.keys(result).length > 0 ? result : usual(message);
  const lines = raw?.map((line) => line.replaceAll("$ID", JSON.stringify(message.id)));
  const send = () => {
    if (exit !== undefined) process.exit(exit);
    if (silent) return;
    for (const line of lines ?? [JSON.stringify({ jsonrpc: "2.0", id: message.id, result: body })]) {
      process.stdout.write(`${line}\n`);
    }
  };
  if (delay) setTimeout(send, delay);
  else send();
}

process.stdin.on("data", (bytes) => fs.appendFileSync(record, bytes));
readline.createInterface({ input: process.stdin }).on("line", (line) => {
  let message;
  try {
    message = JSON.parse(line);
  } catch {
    return;
  }
  [message].flat().forEach(answer);
});
