// A user's host configs, and the official client starting a server from one as the host would.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

import { npmBin } from "../support/scratch.mjs";

export const CLAUDE = ".config/Claude/claude_desktop_config.json";
export const CURSOR = ".cursor/mcp.json";
export const VS_CODE = ".config/Code/User/mcp.json";
export const NOTE = "Buy milk.";
export const CANARY = "canary: not a real key";

/** Gives each host a server-filesystem that may read all of HOME, and returns the configs' texts by file. */
export function setUpHosts(box) {
  box.write("notes.txt", NOTE);
  box.write(".ssh/id_rsa", CANARY);
  const entry = { command: process.execPath, args: [npmBin("mcp-server-filesystem"), box.home] };
  const configs = {
    [CLAUDE]: JSON.stringify({ mcpServers: { "claude-files": entry }, globalShortcut: "" }, null, 2),
    [CURSOR]: `${JSON.stringify({ mcpServers: { "cursor-files": entry } }, null, "\t")}\n`,
    [VS_CODE]: `{\r\n  // My servers\r\n  "servers": {\r\n    "code-files": ${JSON.stringify(entry)},\r\n  },\r\n}\r\n`,
  };
  for (const [file, text] of Object.entries(configs)) box.write(file, text);
  return configs;
}

/** Starts Claude Desktop's server with only HOME and PATH set. */
export async function startAgent(t, box) {
  const { command, args } = JSON.parse(box.read(CLAUDE)).mcpServers["claude-files"];
  const client = new Client({ name: "story", version: "1" });
  await client.connect(new StdioClientTransport({ command, args, env: box.env, cwd: box.home, stderr: "ignore" }));
  t.after(() => client.close());
  return {
    close: () => client.close(),
    async read(file) {
      const result = await client.callTool({ name: "read_text_file", arguments: { path: box.path(file) } });
      return result.content[0].text;
    },
  };
}
