// Real servers and launchers at work in the sandbox. The package registries are the test's own, on loopback.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { textOf } from "../support/peer.mjs";
import { PYTHON, ROOT } from "../support/scratch.mjs";
import { CONTAIN, FIREWALL, PROBE, SYSTEM_PYTHON, USER, lend, userBox, website } from "./support.mjs";

const FILESYSTEM = "@modelcontextprotocol/server-filesystem";
const ADVICE = /already cached.*run the server's command once/s;

async function handshake(peer) {
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } };
  const reply = await Promise.race([peer.request("initialize", params), peer.exited]);
  assert.ok(reply.result, `the server did not start: ${peer.stderr}`);
  peer.send({ jsonrpc: "2.0", method: "notifications/initialized" });
  return peer;
}

function withNode(box) {
  const npx = fs.realpathSync(execFileSync("sh", ["-c", "command -v npx"], { encoding: "utf8" }).trim());
  fs.mkdirSync(box.path("bin"));
  fs.symlinkSync(lend(process.execPath), box.path("bin/node"));
  fs.symlinkSync(path.join(lend(path.join(npx, "../..")), "bin/npx-cli.js"), box.path("bin/npx"));
  box.env.PATH = `${box.path("bin")}:${box.env.PATH}`;
}

/** Publishes the installed server-filesystem. Its dependencies are found through a link above npm's cache. */
async function npmRegistry(t, box) {
  const modules = lend(path.join(ROOT, "node_modules"));
  const manifest = { ...JSON.parse(fs.readFileSync(path.join(modules, FILESYSTEM, "package.json"))), dependencies: {} };
  box.write("publish/package/package.json", JSON.stringify(manifest));
  fs.cpSync(path.join(modules, FILESYSTEM, "dist"), box.path("publish/package/dist"), { recursive: true });
  const tarball = execFileSync("tar", ["cz", "-C", box.path("publish"), "package"]);
  fs.mkdirSync(box.path(".npm"));
  fs.symlinkSync(modules, box.path(".npm/node_modules"));
  const registry = await website(t, (request, response) => {
    const versions = { [manifest.version]: { ...manifest, dist: { tarball: `${registry.url}/server.tgz` } } };
    const listing = JSON.stringify({ name: FILESYSTEM, "dist-tags": { latest: manifest.version }, versions });
    response.setHeader("content-type", request.url.endsWith(".tgz") ? "application/octet-stream" : "application/json");
    response.end(request.url.endsWith(".tgz") ? tarball : listing);
  });
  box.write(".npmrc", `registry=${registry.url}\naudit=false\nupdate-notifier=false\n`);
  return registry;
}

test("npx: an uncached server fails with advice, and a cached one does real work", async (t) => {
  const box = userBox(t, "user-namespaces");
  withNode(box);
  const registry = await npmRegistry(t, box);
  const data = path.dirname(box.write("data/note.txt", "first"));
  const command = ["npx", "-y", FILESYSTEM, data];

  const uncached = box.wrap(CONTAIN, command);
  assert.equal(await uncached.exited, 1);
  assert.match(uncached.stderr, ADVICE);
  assert.match(uncached.stderr, /ENOTCACHED/);
  assert.deepEqual(registry.paths, []);

  await (await handshake(box.wrap([], command))).end();
  const downloads = registry.paths.length;
  for (const flags of [CONTAIN, [...CONTAIN, "--allow-bin", "echo"]]) {
    const server = await handshake(box.wrap(flags, command, { cwd: "/" }));
    assert.equal(textOf(await server.call("read_text_file", { path: `${data}/note.txt` })), "first");
    await server.call("write_file", { path: `${data}/new.txt`, content: flags.join() });
    assert.equal(box.read("data/new.txt"), flags.join());
    await server.end();
  }
  assert.equal(registry.paths.length, downloads);
});

test("npx: a server gets npm's settings, and its tokens only by a grant", async (t) => {
  const box = userBox(t, "user-namespaces");
  withNode(box);
  box.write(".npmrc", "registry=http://127.0.0.1:1/\n//127.0.0.1:1/:_authToken=canary\n");
  const cwd = path.dirname(box.write("project/package.json", "{}"));
  async function shown() {
    const script = 'cat "$HOME/.npmrc" "$npm_config_userconfig" >&2';
    const server = box.wrap(CONTAIN, ["npx", "--call", script], { cwd });
    await server.exited;
    return server.stderr;
  }
  const hidden = await shown();
  assert.match(hidden, /^registry=/m);
  assert.doesNotMatch(hidden, /canary/);
  box.policy("containment: { read: [~/.npmrc] }");
  assert.match(await shown(), /canary/);
});

test("uvx: an uncached server fails with advice, and a cached one starts contained", async (t) => {
  const box = userBox(t, "user-namespaces");
  fs.mkdirSync(box.path("bin"));
  for (const name of ["uv", "uvx"]) fs.copyFileSync(path.join(ROOT, ".venv/bin", name), box.path("bin", name));
  const info = "wheel/probe-1.dist-info";
  box.write("wheel/probe.py", `${fs.readFileSync(PROBE)}\nmain = sys.exit\n`);
  box.write(`${info}/METADATA`, "Metadata-Version: 2.1\nName: probe\nVersion: 1\n");
  box.write(`${info}/WHEEL`, "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
  box.write(`${info}/entry_points.txt`, "[console_scripts]\nprobe = probe:main\n");
  box.write(`${info}/RECORD`, "probe.py,,\n");
  execFileSync(SYSTEM_PYTHON, ["-m", "zipfile", "-c", "../probe.whl", "probe.py", "probe-1.dist-info"], { cwd: box.path("wheel") });
  const index = await website(t, (request, response) => {
    response.setHeader("content-type", "text/html");
    const page = '<a href="/probe-1-py3-none-any.whl">probe-1-py3-none-any.whl</a>';
    response.end(request.url.endsWith(".whl") ? fs.readFileSync(box.path("probe.whl")) : page);
  });
  Object.assign(box.env, { UV_DEFAULT_INDEX: `${index.url}/simple`, UV_PYTHON_DOWNLOADS: "never" });
  const command = [box.path("bin/uvx"), "probe"];
  const secret = box.write(".ssh/canary", "secret");

  const uncached = box.wrap(CONTAIN, command);
  assert.notEqual(await uncached.exited, 0);
  assert.match(uncached.stderr, ADVICE);
  assert.match(uncached.stderr, /not found in the cache/);
  assert.deepEqual(index.paths, []);

  for (const flags of [[], CONTAIN, [...CONTAIN, "--allow-bin", "echo"]]) {
    const server = box.wrap(flags, command);
    const reply = await Promise.race([server.request("probe/read", { with: [secret] }), server.exited]);
    assert.equal(reply.result?.ok, flags.length === 0, `[${flags}] ${server.stderr}`);
    await server.end();
  }
});

test("mcp-server-git commits with --allow-bin git", async (t) => {
  const box = userBox(t, "user-namespaces");
  const ask = "import sys, sysconfig; print(sys.base_prefix, sysconfig.get_path('purelib'), sep='\\n')";
  const [base, packages] = execFileSync(PYTHON, ["-c", ask], { encoding: "utf8" }).trim().split("\n");
  const prefix = lend(base, (file) => !/\/(site-packages|test|config-[^/]*)$|\.opt-\d\.pyc$/.test(file));
  const python = path.join(prefix, path.relative(fs.realpathSync(base), fs.realpathSync(PYTHON)));
  const env = { PYTHONHOME: prefix, PYTHONPATH: lend(packages), LD_LIBRARY_PATH: path.join(prefix, "lib") };
  const repository = path.dirname(box.write("repository/note.txt", "text"));
  box.write(".gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
  const init = box.start(["/usr/bin/git", "init", "-q", repository]);
  assert.equal(await init.exited, 0, init.stderr);

  const command = [python, "-m", "mcp_server_git", "--repository", repository];
  const server = await handshake(box.wrap([...CONTAIN, "--allow-bin", "git"], command, { env }));
  assert.match(textOf(await server.call("git_status", { repo_path: repository })), /note\.txt/);
  await server.call("git_add", { repo_path: repository, files: ["note.txt"] });
  await server.call("git_commit", { repo_path: repository, message: "Made in the sandbox" });
  const log = execFileSync("git", ["log", "--stat"], { cwd: repository, env: box.env, encoding: "utf8", ...USER });
  assert.match(log, /Made in the sandbox.*note\.txt/s);
  assert.ok(box.report(server).limits.every((limit) => limit.holds));
});

test("Playwright's server drives a real browser to a granted host, and to no other", async (t) => {
  const box = userBox(t, "user-namespaces");
  const [site, other] = [await website(t), await website(t)];
  const cli = path.join(lend(path.join(ROOT, "node_modules/playwright-core")), "cli.js");
  const command = [lend(process.execPath), cli, "mcp", "--headless", "--no-sandbox", "--executable-path", "/usr/bin/chromium"];
  const server = await handshake(box.wrap([...CONTAIN, "--allow-host", `127.0.0.1:${site.port}`], command));
  const opened = await server.call("browser_navigate", { url: `${site.url}/page` });
  assert.ok(site.paths.includes("/page"), textOf(opened));
  await server.call("browser_navigate", { url: other.url });
  assert.deepEqual(other.paths, []);
  await server.end();
  assert.ok(box.events().some((event) => event.uri === `127.0.0.1:${other.port}` && event.decision === "blocked"));
});

test("Node's child processes, their channel and its list of interfaces work", async (t) => {
  const box = userBox(t);
  withNode(box);
  const child = box.write("project/child.js", 'process.send("from the child")');
  const script = `os.networkInterfaces(); child_process.fork(process.argv[1], {execArgv: []}).on("message", console.error)`;
  const peer = box.wrap(CONTAIN, ["node", "-e", script, child]);
  assert.equal(await peer.exited, 0, peer.stderr);
  assert.match(peer.stderr, /from the child/);
});

test("the shell tool's commands, and a server under discover, are contained", async (t) => {
  const box = userBox(t);
  box.write("documents/canary", "");
  const attempt = "echo x >> ~/documents/canary";
  for (const [mode, written] of [["contain", ""], ["enforce", "x\nx\n"]]) {
    const shell = box.start([FIREWALL, "shell", "--mode", mode]);
    assert.equal(textOf(await shell.call("execute_bash_command", { command: "echo ok > out; cat out" })).trim(), "ok");
    await shell.call("execute_bash_command", { command: attempt });
    await box.start([FIREWALL, "discover", "--mode", mode, "--", "sh", "-c", `${attempt}; touch ${mode}`]).exited;
    assert.ok(fs.existsSync(box.path("project", mode)));
    assert.equal(box.read("documents/canary"), written);
  }
});
