// Real Claude Code, Codex and Gemini CLI, each in a scratch HOME with a dummy key. `npm run test:hosts` starts these tests.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

import { scratch } from "../../support/scratch.mjs";
import { scriptedModel } from "./model.mjs";

assert.deepEqual(Object.keys(os.networkInterfaces()), ["lo"], "real agents run only where there is no network: use npm run test:hosts");

const installed = (file) => path.join(process.env.AGENT_CLIS, "node_modules", file);
const toml = (table) => Object.entries(table).map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`).join("");

/**
 * For each host: `configure` writes its files with these MCP `servers`, `trust` does what its user must do once the
 * hooks are installed, and `start` gives its command line and environment.
 */
export const HOSTS = {
  "claude-code": {
    configure(box, servers) {
      box.write(".claude.json", JSON.stringify({ hasCompletedOnboarding: true, mcpServers: servers }));
      box.write(".claude/settings.json", "{}");
    },
    start: (origin, prompt) => ({
      command: [process.execPath, installed("@anthropic-ai/claude-code/cli-wrapper.cjs"), "-p", prompt, "--permission-mode", "bypassPermissions"],
      env: { ANTHROPIC_BASE_URL: origin, ANTHROPIC_API_KEY: "dummy", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1", IS_SANDBOX: "1" },
    }),
  },
  codex: {
    configure(box, servers) {
      const tables = Object.entries(servers).map(([name, entry]) => `[mcp_servers.${name}]\n${toml({ ...entry, required: true, startup_timeout_sec: 120 })}`);
      box.write(".codex/config.toml", [toml({ model: "scripted", model_provider: "scripted" }), ...tables].join("\n"));
    },
    /** As `/hooks` does. */
    trust(box) {
      const file = box.path(".codex/hooks.json");
      for (const [event, [{ matcher, hooks }]] of Object.entries(JSON.parse(fs.readFileSync(file, "utf8")).hooks)) {
        const event_name = event.replace(/(?<=.)[A-Z]/g, "_$&").toLowerCase();
        const handler = { async: false, command: hooks[0].command, timeout: hooks[0].timeout, type: "command" };
        const hash = createHash("sha256").update(JSON.stringify({ event_name, hooks: [handler], matcher })).digest("hex");
        fs.appendFileSync(box.path(".codex/config.toml"), `\n[hooks.state."${file}:${event_name}:0:0"]\ntrusted_hash = "sha256:${hash}"\n`);
      }
    },
    start: (origin, prompt) => ({
      command: [
        ...[process.execPath, installed("@openai/codex/bin/codex.js"), "exec", "--dangerously-bypass-approvals-and-sandbox"],
        ...["-c", `model_providers.scripted={name="scripted",base_url="${origin}/v1",env_key="SCRIPTED_KEY"}`, prompt],
      ],
      env: { SCRIPTED_KEY: "dummy" },
    }),
  },
  gemini: {
    configure(box, mcpServers) {
      const settings = { security: { auth: { selectedType: "gemini-api-key" } }, privacy: { usageStatisticsEnabled: false }, mcpServers };
      box.write(".gemini/settings.json", JSON.stringify(settings));
    },
    trust: (box) => box.write(".gemini/trustedFolders.json", JSON.stringify({ [box.project]: "TRUST_FOLDER" })),
    start: (origin, prompt) => ({
      command: [process.execPath, installed("@google/gemini-cli/bundle/gemini.js"), "--model", "gemini-2.5-pro", "--yolo", "-p", prompt],
      env: { GOOGLE_GEMINI_BASE_URL: origin, GEMINI_API_KEY: "dummy" },
    }),
  },
};

/** A scratch HOME with the Git project `shop`, in which `host` is set up with these MCP `servers`, and not yet protected. */
export function agent(t, host, servers = () => ({})) {
  const box = scratch(t);
  box.project = path.dirname(box.write("shop/README.md", "# Shop\n"));
  assert.equal(spawnSync("git", ["init", "-q"], { cwd: box.project, env: box.env }).status, 0);
  HOSTS[host].configure(box, servers(box));
  return Object.assign(box, {
    protect({ trust = true } = {}) {
      const { status, stderr } = box.run(["hosts", "protect"]);
      assert.equal(status, 0, stderr);
      if (trust) HOSTS[host].trust?.(box);
    },
    /** Runs one turn in which the model takes `steps`, and gives that model. `before` goes before the host's command. */
    async turn(prompt, steps, { before = [], flags = [], env = {} } = {}) {
      const model = await scriptedModel(t, steps);
      const start = HOSTS[host].start(model.origin, prompt);
      const [program, ...args] = [...before, ...start.command, ...flags];
      const options = { cwd: box.project, env: { SHELL: "/bin/bash", ...start.env, ...env }, stdio: ["ignore", "pipe", "pipe"], timeout: 300_000 };
      const child = box.spawn(program, args, options);
      model.output = "";
      for (const stream of [child.stdout, child.stderr]) stream.on("data", (data) => (model.output += data));
      const [status] = await once(child, "close");
      assert.deepEqual([status, model.results.length], [0, steps.length], model.output);
      return model;
    },
  });
}
