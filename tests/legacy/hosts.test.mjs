// mcp-firewall (Go)'s --host-* command lines, and their report.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { send, upstream } from "../http/support.mjs";
import { Peer, textOf, toolCall } from "../support/peer.mjs";
import { freePort, until } from "../support/scratch.mjs";
import { goBox } from "./support.mjs";

const [CLAUDE, CURSOR, PROJECT] = [".config/Claude/claude_desktop_config.json", ".cursor/mcp.json", "Projects/app/.vscode/mcp.json"];
const CLAUDE_CODE = ".claude.json";
const ENABLED = ".mcp-firewall/enabled";

async function machine(t) {
  const box = goBox(t);
  const remote = await upstream(t);
  const [command, ...args] = box.words("<server-command>");
  const local = JSON.stringify({ command, args });
  const originals = {
    [CLAUDE]: `{"mcpServers": {"files": ${local}}}`,
    [CURSOR]: `{"mcpServers": {"My Docs": {"url": "${remote.url}"}}}`,
    [PROJECT]: `{\n  // kept\n  "servers": {"tool": ${local}}\n}\n`,
    [CLAUDE_CODE]: `{"mcpServers": {"other": ${local}}}`,
  };
  for (const [file, text] of Object.entries(originals)) box.write(file, text);
  return Object.assign(box, {
    remote,
    entry: (file) => Object.values(JSON.parse(box.read(file)).mcpServers)[0],
    changedFiles: () => Object.keys(originals).filter((file) => box.read(file) !== originals[file]),
    async report(line) {
      const { status, stdout, stderr } = await box.go(line);
      assert.equal(status, 0, stdout + stderr);
      return JSON.parse(stdout).files;
    },
  });
}

const covered = (files) => files.flatMap((file) => file.servers.map((server) => server.wrapped || server.proxied));

test("--host-scan reports each file once, and changes nothing", async (t) => {
  const box = await machine(t);
  for (const line of ["--host-scan --host-root .", "--host-scan --host-root . --host-root ~/Projects", "--host-scan"]) {
    const files = await box.report(line);
    assert.deepEqual(files.map(({ file, changed }) => [file, changed]), [
      [{ host: "claude-desktop", scope: "user", path: box.path(CLAUDE) }, false],
      [{ host: "cursor", scope: "user", path: box.path(CURSOR) }, false],
      [{ host: "vscode", scope: "workspace", path: box.path(PROJECT) }, false],
    ]);
    const [local, remote] = files.map((file) => file.servers[0]);
    const open = { wrapped: false, proxied: false };
    assert.deepEqual(local, { name: "files", transport: "stdio", ...box.entry(CLAUDE), ...open, message: local.message, originPath: box.path(CLAUDE) });
    assert.deepEqual(remote, { name: "My Docs", transport: "http", url: box.remote.url, ...open, message: remote.message, originPath: box.path(CURSOR) });
  }
  assert.equal((await box.go("--host-scan --host-depth 1 --host-output report.json")).stdout, "");
  assert.equal(JSON.parse(box.read("report.json")).files.length, 2);
  assert.deepEqual(box.changedFiles(), []);
});

test("--host-dry-run and --dry-run preview an install", async (t) => {
  const box = await machine(t);
  for (const flag of ["--host-dry-run", "--dry-run"]) {
    const files = await box.report(`--host-install ${flag} --policy policy.example.yaml --host-root .`);
    assert.deepEqual(files.map((file) => file.changed && /^\+.*(wrap|17880\/mcp\/(my-docs-|\[masked\]))/m.test(file.diff)), [true, true, true]);
    assert.deepEqual([box.changedFiles(), box.exists(".mcp-firewall")], [[], false]);
  }
});

test("the easy setup: install, run the proxy, switch off and on, uninstall", async (t) => {
  const box = await machine(t);
  const listen = `127.0.0.1:${await freePort()}`;
  const where = `--host-root . --host-http-listen ${listen} --host-http-path /mcp`;
  const install = `--host-install --policy policy.example.yaml --no-network --allow-bin git ${where}`;
  const files = await box.report(install);
  assert.deepEqual([covered(files), box.changedFiles()], [[true, true, true], [CLAUDE, CURSOR, PROJECT]]);
  assert.ok(files.every(({ backupPath }) => /\.bak-\d{8}-\d{6}$/.test(backupPath) && fs.existsSync(backupPath)));
  assert.deepEqual([box.exists(ENABLED), box.exists(".cursor/hooks.json")], [true, false]);
  assert.ok((await box.report(install)).every((file) => !file.changed));

  const { command, args } = box.entry(CLAUDE);
  assert.match(args.join(" "), / --no-network --allow-bin git -- /);
  const peer = new Peer(box.spawn(command, args, { cwd: box.path("Projects") }));
  const blocks = async () => textOf(await peer.call("web.fetch")).startsWith("firewall BLOCK [policy]");
  assert.ok(await blocks());
  await box.go("--disable");
  await until(async () => !(await blocks()));
  await box.go("--enable");
  await until(blocks);

  await box.server(`--listen ${listen} --routes ~/.mcp-firewall/routes.json --path /mcp --ui 127.0.0.1:0`);
  assert.match(box.entry(CURSOR).url, new RegExp(`^http://${listen}/mcp/my-docs-[0-9a-f]{32}$`));
  assert.equal(textOf((await send(box.entry(CURSOR).url, { body: toolCall(1, "search") })).json), "done");

  assert.deepEqual(covered(await box.report("--host-uninstall --host-root .")), [false, false, false]);
  assert.deepEqual([box.changedFiles(), box.exists(ENABLED)], [[], false]);
  assert.ok(box.events().some((event) => event.reason?.startsWith("Unprotected 3 files")));
  assert.ok(await blocks(), "what still runs stays protected");
});

test("--host-uninstall --host-restore goes back to the backups", async (t) => {
  const box = await machine(t);
  await box.report("--host-install --policy policy.example.yaml --host-root . --no-network --allow-bin git");
  box.write(CLAUDE, "{}");
  const files = await box.report("--host-uninstall --host-restore --host-root .");
  assert.deepEqual([files.map((file) => file.restored), box.changedFiles()], [[true, true, true], []]);
});

test("what mcp-firewall (Go) installed is reported, never wrapped twice, and uninstalled", async (t) => {
  const box = await machine(t);
  const { command, args } = box.entry(CLAUDE);
  const theirs = { command: box.program, args: ["--mode", "enforce", "--enabled-file", box.path(ENABLED), "--", command, ...args] };
  const wrap = () => box.write(CLAUDE, JSON.stringify({ mcpServers: { files: theirs } }));
  wrap();
  box.write(CURSOR, JSON.stringify({ mcpServers: { docs: { url: "http://127.0.0.1:17880/mcp/docs" } } }));
  box.write("elsewhere.json", JSON.stringify({ routes: { docs: box.remote.url } }));
  const flags = "--host-routes elsewhere.json --host-backup=false";
  assert.deepEqual(covered(await box.report(`--host-scan ${flags}`)), [true, true, false]);

  assert.ok((await box.report(`--host-install ${flags}`)).every((file) => !file.backupPath));
  assert.deepEqual(box.entry(CLAUDE).args.filter((word) => word === "--" || word === box.program), ["--"]);
  wrap();
  await box.report(`--host-uninstall ${flags}`);
  assert.deepEqual([box.entry(CLAUDE), box.entry(CURSOR)], [{ command, args }, { url: box.remote.url }]);
});

test("a server that asks for a sign-in is left working", async (t) => {
  const box = await machine(t);
  const { url } = await upstream(t, (_, response) => response.writeHead(401).end());
  box.write(CURSOR, JSON.stringify({ mcpServers: { docs: { url } } }));
  const [server] = (await box.report("--host-install"))[1].servers;
  assert.deepEqual([box.entry(CURSOR), server.proxied], [{ url }, false]);
  assert.match(server.message, /OAuth/);
});

test("a policy that does not load installs nothing, and a broken file exits 1", async (t) => {
  const box = await machine(t);
  const refused = await box.go("--host-install --policy missing.yaml");
  assert.deepEqual([refused.status, box.changedFiles()], [1, []]);
  assert.match(refused.stderr, /cannot read the policy/);

  box.write(CLAUDE, '{"mcpServers": ');
  box.write(ENABLED, "");
  const { status, stdout } = await box.go("--host-uninstall --host-root .,missing");
  const { files, errors } = JSON.parse(stdout);
  assert.deepEqual([status, files[0].errors.length, errors.length, box.exists(ENABLED)], [1, 1, 1, true]);
});
