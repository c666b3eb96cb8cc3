// The TypeSafe key in a real gnome-keyring, on a session bus of the test's own.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { text as readText } from "node:stream/consumers";
import { test } from "node:test";

import { textOf, wrapRecorder } from "../support/peer.mjs";
import { CLI, scratch, until } from "../support/scratch.mjs";
import { KEY, RISKY, saveSettings, typesafe } from "./mocks.mjs";

async function withKeyring(t) {
  const [box, mock] = [scratch(t), await typesafe(t)];
  const address = `unix:path=${box.path("session-bus")}`;
  const config = `<busconfig><type>session</type><listen>${address}</listen><policy context="default">
    <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`;
  const bus = box.spawn("dbus-daemon", ["--config-file", box.write("bus.conf", config), "--print-address"]);
  await once(bus.stdout, "data");
  const session = { DBUS_SESSION_BUS_ADDRESS: address, XDG_RUNTIME_DIR: box.home };
  const login = ["org.freedesktop.secrets", "/org/freedesktop/secrets/collection/login", "org.freedesktop.Secret.Collection"];
  const locked = () => spawnSync("busctl", [`--address=${address}`, "get-property", ...login, "Locked"], { encoding: "utf8" });
  async function startKeyring() {
    const daemon = box.spawn("gnome-keyring-daemon", ["--foreground", "--unlock", "--components=secrets"], { env: session });
    daemon.stdin.end("password");
    await until(() => locked().stdout === "b false\n", "an unlocked keyring");
    return daemon;
  }
  const daemon = await startKeyring();

  // Not `box.run`, which would keep the mock in this process from answering.
  async function key(action, input = "") {
    const child = box.spawn(CLI, ["key", action], { env: { ...session, TYPESAFE_BASE_URL: mock.url } });
    child.stdin.on("error", () => {}).end(input);
    const [stdout, stderr, [status]] = await Promise.all([readText(child.stdout), readText(child.stderr), once(child, "exit")]);
    return `${status} ${stdout}${stderr}`;
  }
  return { box, mock, daemon, key, session, startKeyring };
}

const say = async (peer, text) => textOf(await peer.call("note", { text }));
const patient = (box, mock) => saveSettings(box, { scorer: { kind: "typesafe", url: mock.url, timeout_ms: 60_000 } });

test("set, test and clear", async (t) => {
  const { box, mock, key } = await withKeyring(t);
  const scorer = () => JSON.parse(box.read(".agent-firewall/settings.json")).scorer;
  assert.match(await key("test"), /^1 .*no TypeSafe key is stored/);
  for (const bad of ["", "two words", "x".repeat(20_000)]) assert.match(await key("set", bad), /^1 .*that is not a key/);

  assert.match(await key("set", "mistyped"), /^0 /);
  assert.deepEqual([scorer().kind, scorer().url], ["typesafe", mock.url]);
  patient(box, mock);
  assert.match(await key("test"), /^1 .*rejected the key/);
  assert.match(await key("set", `\ufeff${KEY}\r\n`), /^0 /);
  assert.match(await key("test"), /^0 TypeSafe accepts the key/);
  assert.deepEqual(mock.requests.map(({ line, json }) => [line, json]), Array(2).fill(["GET /v1/models", undefined]));

  assert.match(await key("clear"), /^0 The key is removed/);
  assert.equal(scorer().kind, "offline");
  assert.match(await key("test"), /^1 .*no TypeSafe key is stored/);
  assert.match(await key("clear"), /^0 No key was stored/);
});

test("a wrapper with only HOME and PATH uses the key, follows a change, and leaves it in no file or output", async (t) => {
  const { box, mock, key } = await withKeyring(t);
  patient(box, mock);
  const printed = await key("set", KEY);
  assert.match(printed, /^0 /);
  delete box.env.XDG_RUNTIME_DIR;
  assert.deepEqual(Object.keys(box.env), ["HOME", "PATH"]);
  const peer = wrapRecorder(box);
  assert.equal(await say(peer, "hello"), '{"text":"hello"}');
  assert.match(await say(peer, RISKY), /^firewall BLOCK \[semantic\]: typesafe/);

  const [server] = spawnSync("pgrep", ["-P", String(peer.child.pid), "-f", "recorder"], { encoding: "utf8" }).stdout.split("\n");
  assert.doesNotMatch(fs.readFileSync(`/proc/${server}/environ`, "utf8"), new RegExp(`${KEY}|DBUS`));

  mock.key = `${KEY}-next`;
  await key("set", mock.key);
  assert.equal(await say(peer, "again"), '{"text":"again"}');
  await peer.end();

  const entries = fs.readdirSync(box.home, { recursive: true }).filter((file) => fs.statSync(box.path(file)).isFile());
  assert.ok(entries.includes(".agent-firewall/firewall.db"));
  assert.deepEqual(entries.filter((file) => box.read(file).includes(KEY)), []);
  assert.ok(![printed, peer.stderr, ...peer.lines].join().includes(KEY));
});

test("a keychain that was away at first is used as soon as it is back", async (t) => {
  const { box, mock, daemon, key, session, startKeyring } = await withKeyring(t);
  await key("set", KEY);
  patient(box, mock);
  daemon.kill("SIGKILL");
  await once(daemon, "exit");
  const peer = wrapRecorder(box, { env: session });
  assert.match(await say(peer, "hello"), /the keychain is not available/);
  await startKeyring();
  assert.equal(await say(peer, "hello"), '{"text":"hello"}');
});

test("a wrapper that cannot get the key says so and fails closed", async (t) => {
  const { box, mock, daemon, key } = await withKeyring(t);
  patient(box, mock);
  const blocked = async (reason) => {
    const peer = wrapRecorder(box);
    assert.match(await say(peer, "hello"), reason);
    assert.equal(peer.received(), "");
  };
  await key("set", KEY);
  await key("clear");
  patient(box, mock);
  await blocked(/^firewall BLOCK \[semantic\]: no TypeSafe key is stored/);

  await key("set", KEY);
  daemon.kill("SIGKILL");
  await once(daemon, "exit");
  await blocked(/^firewall BLOCK \[semantic\]: the keychain is not available/);
  assert.match(await key("set", KEY), /^1 .*the keychain is not available/);
  assert.equal(mock.connections, 0);
});
