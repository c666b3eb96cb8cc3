// `agent-firewall hosts`, with real clients and servers started from the files that it writes.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { test } from "node:test";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

import { textOf } from "../support/peer.mjs";
import { CLI, npmBin, PYTHON, scratch } from "../support/scratch.mjs";

const CURSOR = ".cursor/mcp.json";
const DESKTOP = ".config/Claude/claude_desktop_config.json";
const config = (mcpServers) => JSON.stringify({ mcpServers }, null, 2);

function hosts(box, ...args) {
  const { status, stdout, stderr } = box.run(["hosts", ...args]);
  assert.equal(status, 0, stderr);
  return stdout;
}

const servers = (box, ...args) =>
  JSON.parse(hosts(box, "scan", "--json", ...args)).hosts.flatMap((host) => host.files.flatMap((file) => file.servers));

async function connect(t, box, file, name) {
  const entry = JSON.parse(box.read(file)).mcpServers[name];
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ ...entry, env: { ...box.env, ...entry.env }, stderr: "ignore" }));
  t.after(() => client.close());
  const call = async (tool, args) => textOf(await client.callTool({ name: tool, arguments: args }));
  // A test closes it before it ends, or the server still writes its log while the scratch folder is removed.
  return { call, close: () => client.close() };
}

test("a protected server works, survives an upgrade of the binary, and gets its config back", async (t) => {
  const box = scratch(t);
  const notes = box.write("notes.txt", "hello");
  fs.symlinkSync(npmBin("mcp-server-filesystem"), box.path("server"));
  const original = config({ "-files": { command: "./server", args: ["."], cwd: box.home } });
  box.write(CURSOR, original);
  assert.match(hosts(box, "scan"), /unprotected +-files/);
  assert.match(hosts(box, "protect", "--dry-run"), /^\+.*"wrap"/m);
  assert.equal(box.read(CURSOR), original);
  assert.match(hosts(box, "protect"), /wrap -files\n +Backup: /);
  assert.match(hosts(box, "protect"), /Nothing to change/);

  const stable = box.path(".agent-firewall/bin/agent-firewall");
  fs.appendFileSync(stable, "an older version");
  const { call, close } = await connect(t, box, CURSOR, "-files");
  assert.match(await call("read_text_file", { path: box.write(".ssh/id_rsa", "canary") }), /^firewall BLOCK/);
  hosts(box, "protect");
  assert.ok(fs.readFileSync(stable).equals(fs.readFileSync(CLI)));
  assert.equal(await call("read_text_file", { path: notes }), "hello");
  await close();

  hosts(box, "unprotect");
  assert.equal(box.read(CURSOR), original);
});

test("the registered shell server runs a command", async (t) => {
  const box = scratch(t);
  box.write(DESKTOP, "{}");
  hosts(box, "protect", "--shell");
  const { call, close } = await connect(t, box, DESKTOP, "agent-firewall-shell");
  assert.match(await call("execute_bash_command", { command: "echo $((6 * 7))" }), /42/);
  await close();
});

test("a broken file is named with its position, the others proceed, and the exit code is 1", (t) => {
  const box = scratch(t);
  box.write(DESKTOP, '{\n  "mcpServers": oops\n}');
  box.write(CURSOR, config({ "a\u001b[2J": { command: "a" } }));
  for (const action of ["protect", "scan"]) {
    const { status, stdout, stderr } = box.run(["hosts", action]);
    assert.equal(status, 1);
    assert.match(stderr, /claude_desktop_config\.json:2:17: not valid JSON/);
    assert.ok(!stdout.includes("\u001b"));
  }
  assert.match(box.read(CURSOR), /"wrap"/);
});

test("a home folder that cannot be written stops protect, but not unprotect", (t) => {
  const box = scratch(t);
  const original = config({ a: { command: "a" } });
  box.write(DESKTOP, original);
  hosts(box, "protect");
  fs.rmSync(box.path(".agent-firewall"), { recursive: true });
  box.write(".agent-firewall", "a file in the folder's place");
  box.run(["hosts", "unprotect"]);
  assert.equal(box.read(DESKTOP), original);
  assert.equal(box.run(["hosts", "protect"]).status, 1);
  assert.equal(box.read(DESKTOP), original);
});

test("any listed backup can be restored", (t) => {
  const box = scratch(t);
  const [first, second] = [config({ a: { command: "a" } }), config({ b: { command: "b" } })];
  for (const text of [first, second]) {
    box.write(DESKTOP, text);
    hosts(box, "protect");
  }
  const [, older] = JSON.parse(hosts(box, "backups", "--json"));
  hosts(box, "restore");
  assert.equal(box.read(DESKTOP), second);
  hosts(box, "restore", "--backup", older.path);
  assert.equal(box.read(DESKTOP), first);
});

test("restore first names the servers that it brings back and removes, and reaches a deleted file", (t) => {
  const box = scratch(t);
  const original = config({ old: { command: "a" } });
  box.write(DESKTOP, original);
  hosts(box, "protect");
  box.write(DESKTOP, config({ newer: { command: "b" } }));
  assert.match(box.run(["hosts", "restore"]).stderr, /brings back old\n +removes newer/);
  fs.rmSync(box.path(DESKTOP));
  const backup = JSON.parse(hosts(box, "backups", "--json")).find(({ beforeProtection }) => beforeProtection);
  hosts(box, "restore", "--backup", backup.path);
  assert.equal(box.read(DESKTOP), original);
});

test("in a terminal, a restore that removes a server waits for a yes", (t) => {
  const box = scratch(t);
  const original = config({ old: { command: "a" } });
  box.write(DESKTOP, original);
  hosts(box, "protect");
  const newer = config({ newer: { command: "b" } });
  box.write(DESKTOP, newer);
  const inTerminal = ["-c", "import pty, sys; pty.spawn(sys.argv[1:])", CLI, "hosts", "restore"];
  for (const [input, expected] of [["\n", newer], ["y\n", original]]) {
    const { stdout } = spawnSync(PYTHON, inTerminal, { input, env: box.env, cwd: box.home, encoding: "utf8" });
    assert.match(stdout, /removes newer[^]*\[y\/N\]/);
    assert.equal(box.read(DESKTOP), expected);
  }
});

test("project files change only under a root, with a warning", (t) => {
  const box = scratch(t);
  const original = config({ a: { command: "a" }, b: { command: "b" } });
  box.write("shop/.mcp.json", original);
  assert.match(hosts(box, "protect"), /Nothing to change/);
  assert.match(hosts(box, "protect", "--root", "shop", "--server", "b"), /may be committed or synced/);
  assert.deepEqual(servers(box).map((server) => server.status), ["unprotected", "protected"]);
  hosts(box, "restore");
  assert.equal(box.read("shop/.mcp.json"), original);
  assert.equal(box.run(["hosts", "protect", "--root", "missing"]).status, 1);
  assert.equal(box.run(["hosts", "protect", "--server", "missing"]).status, 1);
  assert.equal(box.run(["hosts", "protect", "--host", "missing"]).status, 2);
});

test("a remote server that answers 401 keeps its address", async (t) => {
  const box = scratch(t);
  const remote = http.createServer((request, response) => response.writeHead(request.url === "/oauth" ? 401 : 200).end());
  await once(remote.listen(0, "127.0.0.1"), "listening");
  t.after(() => remote.close());
  const url = (name) => ({ url: `http://127.0.0.1:${remote.address().port}/${name}` });
  box.write(CURSOR, config({ oauth: url("oauth"), open: url("open") }));
  assert.deepEqual(await once(box.spawn(CLI, ["hosts", "protect"], { stdio: "ignore" }), "exit"), [0, null]);
  const { oauth, open } = JSON.parse(box.read(CURSOR)).mcpServers;
  assert.deepEqual([oauth, open.args[0]], [url("oauth"), "connect"]);
  assert.match(servers(box)[0].reason, /OAuth/);
});

test("kill -9 half-way leaves every file whole and working, and the next run finishes", async (t) => {
  const box = scratch(t);
  const original = config({ local: { command: "a" }, remote: { url: "https://a.invalid/mcp" } });
  const files = Array.from({ length: 60 }, (_, index) => `projects/${String(index).padStart(2, "0")}/.mcp.json`);
  files.forEach((file) => box.write(file, original));
  const changed = () => files.filter((file) => box.read(file) !== original).length;

  for (let round = 0; round < 4; round++) {
    const next = path.dirname(box.path(files[changed() + 2]));
    const child = box.spawn(CLI, ["hosts", "protect", "--root", "projects"], { stdio: "ignore" });
    const watcher = fs.watch(next, () => child.kill("SIGKILL"));
    const [, signal] = await once(child, "exit");
    watcher.close();
    assert.equal(signal, "SIGKILL");
    const statuses = servers(box, "--root", "projects").map((server) => server.status);
    assert.deepEqual(statuses, statuses.map((_, index) => (index < 2 * changed() ? "protected" : "unprotected")));
    assert.equal(statuses.length, 2 * files.length);
    if (changed() > files.length / 2) break;
  }

  hosts(box, "protect", "--root", "projects");
  assert.equal(files.filter((file) => box.read(file).includes('"connect"')).length, files.length);
  assert.deepEqual(fs.readdirSync(box.path("projects"), { recursive: true }).filter((name) => name.endsWith(".tmp")), []);
  hosts(box, "unprotect");
  assert.equal(changed(), 0);
});
