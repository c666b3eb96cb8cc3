// A dashboard on loopback, and calls to its API.
import assert from "node:assert/strict";

import { open, send } from "../http/support.mjs";
import { CLI, until } from "../support/scratch.mjs";

export const UI = ["--ui", "127.0.0.1:0"];

/** Waits until `stderr()` says where the dashboard is. */
export async function dashboardOf(stderr, givenToken) {
  const url = new URL(await until(() => /dashboard at (\S+)\n/.exec(stderr())?.[1], "the dashboard's address"));
  const token = givenToken ?? new URLSearchParams(url.hash.slice(1)).get("token");
  const signed = (options = {}) => ({ ...options, headers: { authorization: `Bearer ${token}`, ...options.headers } });
  const api = (path, body, options) => send(`${url.origin}/api/${path}`, signed({ body, ...options }));
  async function rpc(op, params) {
    const reply = await api("rpc", { op, ...params });
    assert.equal(reply.status, 200, reply.text);
    return reply.json;
  }
  return { url, token, api, rpc, stream: (path) => open(`${url.origin}/api/${path}`, signed()) };
}

export async function serveDashboard(box, flags = [], token = undefined) {
  const child = box.spawn(CLI, ["serve", "--no-proxy", ...UI, ...(token ? ["--api-token", token] : []), ...flags]);
  let stderr = "";
  child.stderr.on("data", (data) => (stderr += data));
  return { child, ...(await dashboardOf(() => stderr, token)) };
}
