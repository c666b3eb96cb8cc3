// The official client, calling the recording server (which runs nothing) through the wrapper.
import fs from "node:fs";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

import { RECORDER, textOf } from "../../support/peer.mjs";
import { CLI } from "../../support/scratch.mjs";

export async function startClient(t, box, flags = [], cwd = box.home) {
  const record = box.write("terminal.log", "");
  const args = ["wrap", "--host", "cursor", "--name", "terminal", ...flags, "--", process.execPath, RECORDER, record];
  const client = new Client({ name: "window-test", version: "1" });
  await client.connect(new StdioClientTransport({ command: CLI, args, env: box.env, cwd, stderr: "ignore" }));
  t.after(() => client.close());
  return {
    /** Gives "passed", or the first line of the refusal. */
    async run(command, options) {
      const result = await client.callTool({ name: "run_command", arguments: { command } }, options);
      return result.isError ? textOf(result).split("\n")[0] : "passed";
    },
    /** How many times the command reached the server. */
    received: (command) => fs.readFileSync(record, "utf8").split(JSON.stringify(command)).length - 1,
  };
}
