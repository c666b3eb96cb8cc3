// A scratch HOME for one test, and the built CLI run inside it.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const WINDOWS = process.platform === "win32";
export const EXE = WINDOWS ? ".exe" : "";
export const CLI = process.env.AGENT_FIREWALL_BIN ?? path.join(ROOT, `target/debug/agent-firewall${EXE}`);
export const PYTHON = path.join(ROOT, ".venv/bin/python");

/** The script that an npm package installs as `name`. */
export const npmBin = (name) => fs.realpathSync(path.join(ROOT, "node_modules/.bin", name));

/** Polls until `probe` gives something truthy, and returns that. */
export async function until(probe, what = String(probe), timeout = 30_000) {
  for (const deadline = Date.now() + timeout; ; await sleep(25)) {
    const value = await probe();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${what}`);
  }
}

/** Long enough for running wrappers to have seen changed settings or policy, which is promised within a second. */
export const reloaded = () => sleep(400);

export const jsonLines = (text) => text.split("\n").filter(Boolean).map((line) => JSON.parse(line));

/** For a program that cannot say which port it was given. */
export async function freePort() {
  const server = net.createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

export function isRunning(pid) {
  if (WINDOWS) {
    try {
      return process.kill(pid, 0);
    } catch {
      return false;
    }
  }
  const state = spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).stdout.trim();
  return state !== "" && !state.startsWith("Z");
}

/** What a host passes on there, with the user's folders in `home`. */
function windowsVariables(home) {
  const TEMP = path.join(home, "AppData/Local/Temp");
  fs.mkdirSync(TEMP, { recursive: true });
  const { SystemRoot, ComSpec, PATHEXT } = process.env;
  const folders = { USERPROFILE: home, APPDATA: path.join(home, "AppData/Roaming"), LOCALAPPDATA: path.dirname(TEMP), TEMP };
  return { ...folders, SystemRoot, ComSpec, PATHEXT, POWERSHELL_TELEMETRY_OPTOUT: "1" };
}

/** Makes a HOME that is removed, with the processes started in it, when the test `t` ends. */
export function scratch(t, prefix = "af-") {
  const home = fs.realpathSync.native(fs.mkdtempSync(path.join(os.tmpdir(), prefix)));
  // With no runtime folder, the keychain would be looked for on the bus of whoever runs the tests.
  const env = { HOME: home, PATH: process.env.PATH, XDG_RUNTIME_DIR: home, ...(WINDOWS && windowsVariables(home)) };
  const children = [];
  t.after(async () => {
    const running = children.filter((child) => child.pid && child.exitCode === null && child.signalCode === null);
    await Promise.all(running.map((child) => new Promise((done) => child.once("exit", done).kill("SIGKILL"))));
    const remove = () => fs.rmSync(home, { recursive: true, force: true, maxRetries: 5 });
    try {
      remove();
    } catch {
      // A client's wrapper still writes here. A later hook closes it, and would be skipped if this one failed.
      process.once("exit", remove);
    }
  });
  const box = {
    home,
    env,
    path: (...parts) => path.join(home, ...parts),
    read: (file) => fs.readFileSync(box.path(file), "utf8"),
    write(file, content) {
      const target = box.path(file);
      fs.mkdirSync(path.dirname(target), { recursive: true });
      fs.writeFileSync(target, content);
      return target;
    },
    policy: (yaml) => box.write(".agent-firewall/policy.yaml", yaml),
    /** Runs the CLI to its end: `{ status, stdout, stderr }`. */
    run: (args, { program = CLI, ...options } = {}) =>
      spawnSync(program, args, {
        cwd: home,
        encoding: "utf8",
        timeout: 120_000,
        maxBuffer: 1 << 28,
        ...options,
        env: { ...env, ...options.env },
      }),
    /** Starts any program. */
    spawn(command, args, options = {}) {
      const child = spawn(command, args, { cwd: home, ...options, env: { ...env, ...options.env } });
      children.push(child);
      return child;
    },
    /** The log, oldest first. */
    events() {
      const { status, stdout, stderr } = box.run(["log", "--json"]);
      if (status !== 0) throw new Error(`log failed: ${stderr}`);
      return jsonLines(stdout);
    },
  };
  return box;
}
