// A raw JSON-RPC client over a child's stdio, for messages that no real client would send.
import fs from "node:fs";
import readline from "node:readline";
import { fileURLToPath } from "node:url";

import { CLI, until } from "./scratch.mjs";

export const RECORDER = fileURLToPath(new URL("recorder.mjs", import.meta.url));

export const request = (id, method, params) => ({ jsonrpc: "2.0", id, method, params });
export const toolCall = (id, name, args = {}) => request(id, "tools/call", { name, arguments: args });
export const textOf = (reply) => (reply.result ?? reply).content.map((block) => block.text).join("\n");

export class Peer {
  /** Every line that arrived, as it arrived. */
  lines = [];
  /** The lines that were JSON, parsed. */
  messages = [];
  stderr = "";
  #nextId = 1_000_000;

  constructor(child) {
    this.child = child;
    this.exited = new Promise((resolve) => child.once("close", (code, signal) => resolve(code ?? signal)));
    child.stdin.on("error", () => {}); // A test may write to a process that has just gone.
    child.stderr.on("data", (data) => (this.stderr += data));
    readline.createInterface({ input: child.stdout }).on("line", (line) => {
      this.lines.push(line);
      try {
        this.messages.push(JSON.parse(line));
      } catch {
        // Tests find such lines in `lines`.
      }
    });
  }

  /** Sends a message, a string or bytes as one line. */
  send(message) {
    this.child.stdin.write(typeof message === "string" || Buffer.isBuffer(message) ? message : JSON.stringify(message));
    this.child.stdin.write("\n");
  }

  reply(id) {
    return until(() => this.messages.find((m) => m.id === id && !m.method), `the reply to ${id}`, 90_000);
  }

  request(method, params) {
    const id = this.#nextId++;
    this.send(request(id, method, params));
    return this.reply(id);
  }

  call(name, args = {}) {
    return this.request("tools/call", { name, arguments: args });
  }

  /** Closes stdin and gives the exit code. */
  end() {
    this.child.stdin.end();
    return this.exited;
  }
}

let recorders = 0;

/**
 * Wraps the recording server, which runs nothing. `script` maps a method, or a tool's name, to its result.
 * The peer's `received()` is what reached the server, byte for byte.
 */
export function wrapRecorder(box, { flags = ["--name", "recorder"], script = {}, env, cwd = box.home } = {}) {
  const record = box.write(`recorder-${++recorders}.log`, "");
  const scriptFile = box.write(`recorder-${recorders}.json`, JSON.stringify(script));
  const peer = new Peer(box.spawn(CLI, ["wrap", ...flags, "--", process.execPath, RECORDER, record, scriptFile], { env, cwd }));
  peer.received = () => fs.readFileSync(record, "utf8");
  return peer;
}
