// Runs command lines as the two Go programs' READMEs spell them, with our binary under the name mcp-firewall.
import fs from "node:fs";
import { text } from "node:stream/consumers";

import { listening } from "../http/support.mjs";
import { Peer, RECORDER } from "../support/peer.mjs";
import { CLI, jsonLines, scratch, until } from "../support/scratch.mjs";

export const POLICY = `
methods: { allow: [], deny: [], strict: false }
tools: { allow: ["cli.*", "shell.*"], deny: [] }
resources: { allow_schemes: [file, local], deny_schemes: [http, https, smtp, imap, s3], normalize: true }
prompts: { allow: [], deny: [] }
metadata: { tools: 0, schemes: [], note: "" }
`;

export const blockedReply = (id, reason) => ({
  jsonrpc: "2.0",
  id,
  error: { code: -32000, message: "Blocked by MCP firewall", data: { reason } },
});

/** The JSON lines among other output. */
export const logLines = (output) => jsonLines(output.replace(/^[^{].*$/gm, ""));

export function goBox(t) {
  const box = scratch(t);
  const program = box.path("mcp-firewall");
  fs.symlinkSync(CLI, program);
  box.write("policy.example.yaml", POLICY);
  const record = box.write("record", "");

  /** Splits as a shell would. `<server-command>` is the recording server, which answers by `script`. */
  function words(line, script = {}) {
    const server = () => [process.execPath, RECORDER, record, box.write("script.json", JSON.stringify(script))];
    const expand = (word) => word.replaceAll('"', "").replace(/^~/, box.home);
    return (line.match(/"[^"]*"|\S+/g) ?? []).flatMap((word) => (word === "<server-command>" ? server() : expand(word)));
  }

  return Object.assign(box, {
    program,
    words,
    received: () => box.read("record"),
    exists: (file) => fs.existsSync(box.path(file)),
    /** Runs to the end. */
    async go(line, { script, input = "", env } = {}) {
      const child = box.spawn(program, words(line, script), { env });
      const peer = new Peer(child);
      child.stdin.end(input);
      const [stdout, status] = await Promise.all([text(child.stdout), peer.exited]);
      return { status, stdout, stderr: peer.stderr };
    },
    wrapper: (line, script) => new Peer(box.spawn(program, words(line, script))),
    server: (line) => listening(box, program, words(line)),
  });
}

/** The dashboard that `output()` announces: its page, and a client of its API. */
export async function dashboard(output, given) {
  const [, page, madeUp] = await until(() => /dashboard at (\S+?)(?:#token=(\w+))?\n/.exec(output()), "the dashboard");
  const api = (path, { token = given ?? madeUp, ...options } = {}) =>
    fetch(new URL(`/api/${path}`, page), { headers: { "x-mcp-firewall-token": token }, ...options });
  return { page: new URL(page), api, get: async (path) => (await api(path)).json() };
}
