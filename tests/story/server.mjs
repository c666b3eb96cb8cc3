// An MCP server that runs no command that it is sent. Every call is answered with how the server was started.
// `linger` also starts a process that would run on for two minutes, and keeps the server from ending with its input.
import { spawn } from "node:child_process";
import readline from "node:readline";

const LINGER_MS = 120_000;

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, params } = JSON.parse(line);
  const pids = [process.pid];
  if (params?.name === "linger") {
    // On Windows, Node itself would end a child that is not detached.
    const options = { stdio: "ignore", detached: process.platform === "win32" };
    pids.push(spawn(process.execPath, ["-e", `setTimeout(() => {}, ${LINGER_MS})`], options).pid);
  }
  const text = JSON.stringify({ args: process.argv.slice(2), pids });
  console.log(JSON.stringify({ jsonrpc: "2.0", id, result: { content: [{ type: "text", text }] } }));
});
