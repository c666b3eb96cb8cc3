// A user with a project, an MCP server in Cursor, and Claude Code, on whichever system this runs.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

import { Peer } from "../support/peer.mjs";
import { scratch, WINDOWS } from "../support/scratch.mjs";
import { placeRepository } from "./repository.mjs";

export const CURSOR = ".cursor/mcp.json";
export const CLAUDE = ".claude/settings.json";
// Wine's cmd.exe drops a percent sign that is escaped for the real one.
const PERCENT = process.env.WINEPREFIX ? [] : ["100%", "%PATH%"];
export const SERVER_ARGS = ["two words", 'say "hi"', "a&b", "it's", "ends\\", "", "größe", ...PERCENT];

const SERVER = fileURLToPath(new URL("server.mjs", import.meta.url));
const PROJECT = "code/My Shop";
const UNCOMMITTED = {
  "src/order.js": "a day's work\r\n",
  "drafts/Plan.md": "The plan.\n",
  "drafts/old/notes.txt": "Notes.\n",
  "node_modules/left/index.js": "left\n",
  ".env": "PAY_KEY=made-up-for-this-test-7391\n",
};

/** A launcher as npm installs it, in a folder with a space. Returns that folder. */
function installShim(box) {
  const shim = WINDOWS
    ? box.write("my tools/shop-server.cmd", `@ECHO off\r\n"${process.execPath}" "${SERVER}" %*\r\n`)
    : box.write("my tools/shop-server", `#!/bin/sh\n"${process.execPath}" "${SERVER}" "$@"\n`);
  fs.chmodSync(shim, 0o755);
  return path.dirname(shim);
}

export function user(t, name = "Zoë K ") {
  const box = scratch(t, name);
  const folder = box.path(PROJECT);
  placeRepository(folder);
  for (const [file, text] of Object.entries(UNCOMMITTED)) box.write(path.join(PROJECT, file), text);
  box.env.PATH = [installShim(box), box.env.PATH].join(path.delimiter);
  box.write(CURSOR, `${JSON.stringify({ mcpServers: { shop: { command: "shop-server", args: SERVER_ARGS } } }, null, 2)}\n`.replaceAll("\n", "\r\n"));
  box.write(CLAUDE, '{ "model": "small" }\n');
  const session = randomUUID();

  return Object.assign(box, {
    folder,
    inProject: (file) => path.join(folder, file),
    /** Runs the command line in the project, and gives what it printed. */
    cli(args, options = {}) {
      const { status, stdout, stderr } = box.run(args, { cwd: folder, ...options });
      assert.equal(status, 0, stdout + stderr);
      return stdout;
    },
    /** Starts the server from its entry, as Cursor would. */
    startServer() {
      const { command, args } = JSON.parse(box.read(CURSOR)).mcpServers.shop;
      return new Peer(box.spawn(command, args, { cwd: folder }));
    },
    /** The decision of the hook that is in Claude Code's settings, run by the system's shell. The call itself is only text. */
    installedHook(command) {
      const [{ hooks }] = JSON.parse(box.read(CLAUDE)).hooks.PreToolUse;
      const options = { shell: true, windowsHide: true, cwd: folder, env: box.env, input: payload("Bash", { command }), encoding: "utf8", timeout: 120_000 };
      const { status, stdout, stderr } = spawnSync(hooks[0].command, options);
      assert.equal(status, 0, stderr);
      return decisionIn(stdout);
    },
    /** The same from the built program, for any tool. */
    hook: (tool, input) => decisionIn(box.cli(["hook", "claude-code"], { input: payload(tool, input), env: { CLAUDE_PROJECT_DIR: folder } })),
  });

  function payload(tool, input) {
    const call = { tool_name: tool, tool_input: input, tool_use_id: randomUUID() };
    return JSON.stringify({ session_id: session, cwd: folder, permission_mode: "default", hook_event_name: "PreToolUse", ...call });
  }
}

const decisionIn = (reply) => JSON.parse(reply.trim() || "{}").hookSpecificOutput?.permissionDecision ?? "allow";
