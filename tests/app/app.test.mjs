// The app around the page: its life cycle, tray, notifications and permissions.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { json } from "node:stream/consumers";
import test from "node:test";

import { textOf, toolCall, wrapRecorder } from "../support/peer.mjs";
import { routeAsFirstRelease } from "../support/routed.mjs";
import { CLI, isRunning, until } from "../support/scratch.mjs";
import { APP, desktop } from "../support/window.mjs";
import { CURSOR, NOTE, setUpHosts, startAgent } from "./agent.mjs";

const exitCode = async (app) => (await until(() => app.exitCode !== null && [app.exitCode], "the app to exit"))[0];
const settingsOf = (box) => JSON.parse(box.read(".agent-firewall/settings.json"));
const protect = (box) => assert.equal(box.run(["hosts", "protect"]).status, 0);

/** Puts both programs side by side in a folder, as an installer does. */
function installCopy(box, folder) {
  const [app, cli] = [APP, CLI].map((program) => {
    fs.cpSync(program, box.path(folder, path.basename(program)));
    return box.path(folder, path.basename(program));
  });
  return { app, cli };
}

/** Calls a Tauri command as the page would, and gives `{ value }` or `{ error }`. */
const invoke = (page, command, args = {}) =>
  page.evaluate(
    (...call) => window.__TAURI_INTERNALS__.invoke(...call).then((value) => ({ value }), (error) => ({ error })),
    command,
    args,
  );

test("closing the window releases the webview and keeps the tray; a second launch raises the first", async (t) => {
  const desk = await desktop(t);
  const app = desk.launch();
  const hasWebview = async () => (await desk.processesOf(app)).some(({ name }) => name.startsWith("WebKitWebProc"));
  await until(hasWebview);
  await desk.close();
  await until(async () => !(await hasWebview()), "the webview to end");

  await desk.tray.click("Open Agent Firewall");
  await desk.close();

  assert.equal(await exitCode(desk.launch()), 0);
  await until(() => desk.window(), "the first app's window");
  assert.equal(await desk.tray.pid(), app.pid);

  await desk.tray.click("Quit");
  assert.equal(await exitCode(app), 0);
});

test("the tray pauses and resumes, and follows the command line", async (t) => {
  const desk = await desktop(t);
  const { box, tray } = desk;
  desk.launch(["--hidden"]);
  for (const minutes of [5, 60]) {
    await tray.click(`For ${minutes} minutes`);
    await tray.showsIcon("paused");
    const left = (Date.parse(settingsOf(box).paused_until) - Date.now()) / 60_000;
    assert.ok(left > minutes - 2 && left <= minutes, `${left} minutes left`);
    await tray.click("Resume now");
    await tray.showsIcon("attention");
    assert.equal(settingsOf(box).paused_until, null);
  }
  const soon = new Date(Date.now() + 3000).toISOString();
  await tray.click("For 5 minutes");
  await tray.showsIcon("paused");
  box.write(".agent-firewall/settings.json", JSON.stringify({ ...settingsOf(box), paused_until: soon }));
  await tray.showsIcon("attention");

  box.run(["disable"]);
  await tray.item("Protection", { checked: false });
  await tray.showsIcon("off");
  assert.equal(await desk.window(), undefined);
});

test("with no window, a prompt and a new server are announced, and the tray approves nothing", async (t) => {
  const desk = await desktop(t);
  const { box, tray } = desk;
  setUpHosts(box);
  protect(box);
  box.policy("tools: {ask: ['<b>*']}");
  const notifications = await desk.notifications();
  const announced = (text) => until(() => notifications.find(({ body }) => body.includes(text)), `"${text}" announced`);
  const showing = (count) => until(async () => Number(await desk.run("dunstctl", ["count", "displayed"])) === count);
  desk.launch(["--hidden"]);
  await tray.showsIcon("enforcing");

  const config = JSON.parse(box.read(CURSOR));
  config.mcpServers.latecomer = { command: "latecomer-server" };
  box.write(CURSOR, JSON.stringify(config));
  assert.equal((await announced("latecomer")).title, "Not protected");
  await showing(1);
  await desk.run("dunstctl", ["action"]);
  await desk.close();
  await desk.run("dunstctl", ["close-all"]);

  const peer = wrapRecorder(box);
  peer.send(toolCall(1, "<b>deploy\u202e"));
  assert.doesNotMatch((await announced("deploy")).body, /[<>\u202e]/);
  await tray.showsIcon("asking");
  assert.doesNotMatch((await tray.item(/^<b>deploy/)).label, /\u202e/);
  await tray.click(/^<b>deploy/);
  await until(() => desk.window(), "the window");
  await tray.item("Waiting for approval", { enabled: true });
  assert.equal(peer.received(), "");

  await showing(1);
  peer.send({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 1 } });
  await tray.item("Waiting for approval", { enabled: false });
  await showing(0);
});

test("kill -9 of the app denies the held call, leaves enforcement on, and the app starts again", async (t) => {
  const desk = await desktop(t);
  const { box, tray } = desk;
  setUpHosts(box);
  protect(box);
  box.policy("tools: {ask: [deploy]}");
  const app = desk.launch(["--hidden"]);
  await tray.showsIcon("enforcing");
  const agent = await startAgent(t, box);
  const peer = wrapRecorder(box);
  const held = peer.call("deploy");
  await tray.item("Waiting for approval", { enabled: true });

  app.kill("SIGKILL");
  await once(app, "exit");
  assert.match(textOf(await held), /^firewall BLOCK/);
  assert.equal(peer.received(), "");
  box.policy("tools: {ask: [deploy]}\narguments: [{id: later, match: '*later*'}]");
  await until(async () => /^firewall BLOCK/.test(await agent.read("later.txt")), "the wrapper to reread its files");
  assert.equal(await agent.read("notes.txt"), NOTE);
  assert.match(await agent.read(".ssh/id_rsa"), /^firewall BLOCK/);
  await agent.close();

  desk.launch(["--hidden"]);
  await tray.item("read_text_file on claude-files: secret_leak");
  peer.send(toolCall(2, "deploy"));
  await tray.item("Waiting for approval", { enabled: true });
});

test("the app carries routed servers, so Quit warns", async (t) => {
  const desk = await desktop(t);
  const { box, tray } = desk;
  const upstream = http.createServer(async (request, response) => {
    const reply = { jsonrpc: "2.0", id: (await json(request)).id, result: { content: [{ type: "text", text: NOTE }] } };
    response.setHeader("content-type", "application/json").end(JSON.stringify(reply));
  });
  await once(upstream.listen(0, "127.0.0.1"), "listening");
  t.after(() => upstream.close().closeAllConnections());
  const entry = { url: `http://127.0.0.1:${upstream.address().port}/mcp` };
  routeAsFirstRelease(box, { host: "cursor", file: CURSOR, name: "remote", entry, listen: desk.proxy });
  const app = desk.launch(["--hidden"]);
  await tray.showsIcon("enforcing");
  const read = async (file) => {
    const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
    const body = JSON.stringify(toolCall(1, "read_file", { path: box.path(file) }));
    return textOf(await (await fetch(JSON.parse(box.read(CURSOR)).mcpServers.remote.url, { method: "POST", headers, body })).json());
  };
  assert.equal(await read("notes.txt"), NOTE);
  assert.match(await read(".ssh/id_rsa"), /^firewall BLOCK/);

  await tray.click("Quit");
  await desk.close("Quit Agent Firewall?");
  await tray.click("Quit");
  await until(() => desk.window("Quit Agent Firewall?"), "the warning, a second time");
  assert.equal(app.exitCode, null);
  await desk.input("Quit Agent Firewall?", "key", "Return");
  assert.equal(await exitCode(app), 0);
});

test("an upgraded app refreshes the stable binary under a running server, and ends cleanly on SIGTERM", async (t) => {
  const desk = await desktop(t);
  const { box } = desk;
  setUpHosts(box);
  protect(box);
  const before = await startAgent(t, box);

  const { app, cli } = installCopy(box, "upgrade");
  fs.appendFileSync(cli, "the next version");
  const running = desk.launch(["--hidden"], app);
  await desk.tray.showsIcon("enforcing");
  assert.ok(fs.readFileSync(box.path(".agent-firewall/bin/agent-firewall")).equals(fs.readFileSync(cli)));
  for (const agent of [before, await startAgent(t, box)]) {
    assert.equal(await agent.read("notes.txt"), NOTE);
    await agent.close();
  }

  running.kill("SIGTERM");
  assert.equal(await exitCode(running), 0);
  assert.ok(!fs.existsSync(box.path(".agent-firewall/app.sock")));
});

test("start at login brings the app back in the tray with the same home folder, whatever the paths hold", async (t) => {
  const desk = await desktop(t);
  const { box, tray } = desk;
  const home = box.path('a "moved" home\\ 100%');
  fs.renameSync(box.path(".agent-firewall"), home);
  const page = await desk.open({ AGENT_FIREWALL_HOME: home }, installCopy(box, "my $apps").app);
  const entry = box.path(".config/autostart/agent-firewall.desktop");
  for (const enabled of [true, false, false, true]) {
    assert.deepEqual(await invoke(page, "set_autostart", { enabled }), { value: null });
    assert.deepEqual(await invoke(page, "autostart"), { value: enabled });
    assert.equal(fs.existsSync(entry), enabled);
  }
  await tray.click("Observe");
  await tray.item("Enforce", { checked: false });
  const first = await tray.pid();
  await tray.click("Quit");
  await until(() => !isRunning(first), "the app to exit");

  desk.launch(["launch", entry], "gio");
  await tray.item("Observe", { checked: true });
  assert.equal(await desk.window(), undefined);
});

test("the page's commands work, and it can reach no plugin, inline script or other page", async (t) => {
  const desk = await desktop(t);
  const { box } = desk;
  const page = await desk.open();

  assert.equal((await invoke(page, "self_test")).value?.blocked, true);

  const canary = box.path("canary");
  const { error } = await invoke(page, "plugin:shell|execute", { program: "touch", args: [canary], options: {} });
  assert.match(error, /not allowed/);
  assert.ok(!fs.existsSync(canary));
  assert.match((await invoke(page, "plugin:event|emit", { event: "notice" })).error, /not allowed/);

  const inlineScriptRan = await page.evaluate(() => {
    document.body.append(Object.assign(document.createElement("script"), { text: "window.ran = true" }));
    return "ran" in window;
  });
  assert.equal(inlineScriptRan, false);

  await page.evaluate((url) => location.assign(url), `http://${desk.proxy}/`);
  await until(() => page.errors().includes(`refused to open http://${desk.proxy}`), "the refusal");
  assert.equal(await page.evaluate(() => location.protocol), "tauri:");
});
