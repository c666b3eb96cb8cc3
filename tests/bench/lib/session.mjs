// @ts-check
// `wrap` round a server that costs next to nothing, so that the wrapper is what gets measured.
import { spawn } from "node:child_process";
import { once } from "node:events";

import { BIN } from "./bench.mjs";

/** Answers a call with its own params: `{"id":1,"method":"tools/call","params":P}` becomes `{"id":1,"result":P}`. */
const MIRROR = ["stdbuf", "-oL", "sed", 's/"method":"tools.call","params"/"result"/'];

/** @param {number} id @param {string} text */
export const call = (id, text) =>
  `${JSON.stringify({ jsonrpc: "2.0", id, method: "tools/call", params: { name: "echo", arguments: { text } } })}\n`;

/** @param {NodeJS.ProcessEnv} env @param {string[]} [flags] */
export function session(env, flags = []) {
  const child = spawn(BIN, ["wrap", ...flags, "--", ...MIRROR], { env: { ...env, LC_ALL: "C" }, stdio: ["pipe", "pipe", "inherit"] });
  return {
    pid: child.pid,
    /** Sends the calls at once and gives the milliseconds until each has come back unaltered in length.
     * @param {string[]} calls */
    async exchange(calls) {
      const input = Buffer.from(calls.join(""));
      let due = input.length - calls.length * ('"method":"tools/call","params"'.length - '"result"'.length);
      const started = performance.now();
      child.stdin.write(input);
      await new Promise((resolve, reject) => {
        const timer = setTimeout(() => reject(new Error("a reply is missing or was altered")), 60_000);
        child.stdout.removeAllListeners("data").on("data", (data) => {
          if ((due -= data.length) === 0) resolve(clearTimeout(timer));
        });
      });
      return performance.now() - started;
    },
    async close() {
      child.stdin.end();
      await once(child, "exit");
    },
  };
}
