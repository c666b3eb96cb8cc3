// A scratch machine whose hosts are driven while this process also plays their servers.
import assert from "node:assert/strict";
import { once } from "node:events";
import { text } from "node:stream/consumers";

import { Peer } from "../support/peer.mjs";
import { CLI, scratch } from "../support/scratch.mjs";

export const CURSOR = ".cursor/mcp.json";
export const DESKTOP = ".config/Claude/claude_desktop_config.json";
export const SETTINGS = ".agent-firewall/settings.json";
export const config = (mcpServers) => JSON.stringify({ mcpServers }, null, 2);

export function machine(t) {
  const box = scratch(t);
  box.env.DBUS_SESSION_BUS_ADDRESS = `unix:path=${box.path("no-bus")}`;

  /** Unlike `box.run`, it lets this process answer meanwhile. */
  async function cli(...args) {
    const child = box.spawn(CLI, args, { stdio: ["ignore", "pipe", "pipe"] });
    const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
    return { stdout, stderr, status };
  }
  const json = async (...args) => JSON.parse((await cli(...args, "--json")).stdout);

  return Object.assign(box, {
    cli,
    async hosts(...args) {
      const { status, stdout, stderr } = await cli("hosts", ...args);
      assert.equal(status, 0, stderr);
      return stdout;
    },
    /** What a scan, `status` and `doctor` say of the first server. */
    async says() {
      const [scan, status, doctor] = await Promise.all([json("hosts", "scan"), json("status"), json("doctor")]);
      const [server] = scan.hosts.flatMap((host) => host.files.flatMap((file) => file.servers));
      const hosts = doctor.filter(({ check }) => check === "hosts");
      return { state: server?.state, reason: server?.reason, health: hosts[0].health, status, doctor };
    },
    /** Starts a server from its entry, as its host would. */
    async start(file, name) {
      const { command, args, env } = JSON.parse(box.read(file)).mcpServers[name];
      const peer = new Peer(box.spawn(command, args, { env }));
      await peer.request("ping");
      return peer;
    },
  });
}
