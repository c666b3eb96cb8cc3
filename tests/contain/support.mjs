// Runs the CLI as a user who is not root, in a scratch HOME with a project in it.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { fileURLToPath } from "node:url";

import { Peer } from "../support/peer.mjs";
import { CLI, jsonLines, scratch } from "../support/scratch.mjs";

const NOBODY = 65534;
export const USER = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
export const SYSTEM_PYTHON = "/usr/bin/python3";

const lent = fs.mkdtempSync(path.join(os.tmpdir(), "af-lent-"));
fs.chmodSync(lent, 0o755);
process.on("exit", () => fs.rmSync(lent, { recursive: true, force: true }));

/** `source` if the test's user can read it, else a copy. */
export function lend(source, filter) {
  const real = fs.realpathSync(source);
  if (spawnSync("test", ["-r", real], USER).status === 0) return real;
  const copy = path.join(fs.mkdtempSync(path.join(lent, "copy-")), path.basename(real));
  fs.cpSync(real, copy, { recursive: true, verbatimSymlinks: true, filter });
  execFileSync("chmod", ["-R", "a+rX", path.dirname(copy)]);
  return copy;
}

export const here = (name) => lend(fileURLToPath(new URL(name, import.meta.url)));
export const [FIREWALL, PROBE, WITHOUT] = [lend(CLI), here("probe.py"), here("without.py")];

/** `without` names a kernel feature that the started processes must do without. */
export function userBox(t, without) {
  const box = scratch(t);
  const project = box.path("project");
  fs.mkdirSync(project);
  box.env.PATH = "/usr/local/bin:/usr/bin:/bin";

  function start(command, options = {}) {
    if (USER.uid) execFileSync("chown", ["-hR", `${NOBODY}:${NOBODY}`, box.home]);
    const [program, ...args] = without ? [SYSTEM_PYTHON, WITHOUT, without, ...command] : command;
    return new Peer(box.spawn(program, args, { cwd: project, ...USER, ...options }));
  }
  const wrap = (flags, command, options) => start([FIREWALL, "wrap", "--name", "probe", ...flags, "--", ...command], options);

  const probe = (flags, { args = [], ...options } = {}) =>
    asProbe(wrap(flags, [SYSTEM_PYTHON, PROBE, ...args], options), flags);

  /** The probe as an agent under `run`, by the name of `program` if that is given. */
  function agent(flags = [], { program, ...options } = {}) {
    let command = [SYSTEM_PYTHON, PROBE];
    if (program) {
      command = [box.write(`programs/${program}`, `#!/bin/sh\nexec ${command.join(" ")}\n`)];
      fs.chmodSync(command[0], 0o755);
    }
    return asProbe(start([FIREWALL, "run", ...flags, "--", ...command], options), ["run", ...flags]);
  }

  function asProbe(peer, flags) {
    peer.attempt = async (name, ...values) => {
      const reply = await Promise.race([peer.request(`probe/${name}`, { with: values }), peer.exited]);
      assert.ok(reply.result, `the probe ${name} got no answer: ${JSON.stringify(reply)} ${peer.stderr}`);
      return reply.result;
    };
    peer.can = async (...attempt) => {
      const result = await peer.attempt(...attempt);
      assert.ok(result.ok, `${attempt.join(" ")} should work with [${flags}]: ${result.error}`);
      return result.value;
    };
    peer.cannot = async (...attempt) => {
      const result = await peer.attempt(...attempt);
      assert.ok(!result.ok, `${attempt.join(" ")} should fail with [${flags}]`);
      return result.error;
    };
    return peer;
  }

  return Object.assign(box, {
    project,
    start,
    wrap,
    probe,
    agent,
    /** The probe with nothing of ours round it. */
    control: (options) => asProbe(start([SYSTEM_PYTHON, PROBE], options), ["control"]),
    /** Runs a script as the test's user, outside any sandbox. */
    async sh(script) {
      const peer = start(["/bin/sh", "-ec", script]);
      assert.equal(await peer.end(), 0, peer.stderr);
      return peer.lines.join("\n");
    },
    /** Each attempt must fail under `flags`, and work in the same wrapper with no sandbox. Gives the contained probe. */
    async stops(flags, attempts, options) {
      const contained = probe(flags, options);
      for (const attempt of attempts) await contained.cannot(...attempt);
      const control = probe([], options);
      for (const attempt of attempts) await control.can(...attempt);
      await control.end();
      return contained;
    },
    /** The sandbox report that a running wrapper has stored. */
    report(peer) {
      const file = fs.readdirSync(box.path(".agent-firewall/runs")).find((name) => name.startsWith(`${peer.child.pid}-`));
      return JSON.parse(box.read(`.agent-firewall/runs/${file}`)).containment;
    },
    events: () => jsonLines(execFileSync(FIREWALL, ["log", "--json"], { env: box.env, encoding: "utf8", ...USER })),
  });
}

export const CONTAIN = ["--mode", "contain"];

/** Starts a listener that is closed when the test ends. */
export async function listening(t, server, ...address) {
  await once(server.listen(...address), "listening");
  t.after(() => {
    server.closeAllConnections?.();
    server.close();
  });
  return server.address();
}

/** A web server on loopback. `paths` is what it was asked for. */
export async function website(t, answer = (request, response) => response.end(`hello ${request.url}`)) {
  const paths = [];
  const server = http.createServer((request, response) => {
    paths.push(request.url);
    answer(request, response);
  });
  const { port } = await listening(t, server, 0, "127.0.0.1");
  return { port, paths, url: `http://127.0.0.1:${port}` };
}

/** Takes questions as the app does. `decide` gives each its answer, and may take its time. */
export async function approver(t, box, decide) {
  const questions = [];
  fs.mkdirSync(box.path(".agent-firewall"), { recursive: true });
  const server = net.createServer((socket) => {
    socket.on("error", () => {}); // The asker may have gone.
    readline.createInterface({ input: socket }).once("line", async (line) => {
      const { question } = JSON.parse(line);
      questions.push(question);
      socket.end(`${JSON.stringify(await decide(question))}\n`);
    });
  });
  await listening(t, server, box.path(".agent-firewall/app.sock"));
  return questions;
}

/** Makes the project a repository with one commit. */
export function withRepository(box) {
  box.write(".gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
  return box.sh("git init -q; echo first > file; git add file; git commit -qm First");
}

export const KERNELS = [
  { without: undefined, title: "on this kernel" },
  { without: "user-namespaces", title: "without user namespaces" },
];

/** Each attempt must fail in `contained`, and then work with no sandbox. */
export async function stopsOnlyInside(box, contained, attempts) {
  for (const attempt of attempts) await contained.cannot(...attempt);
  const control = box.control();
  for (const attempt of attempts) await control.can(...attempt);
}
